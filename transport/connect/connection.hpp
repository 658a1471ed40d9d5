// Joins a link, which runs the connection manager, to what uses its stream.
// Any thread may call it. It lives on, closing, after its owner has let go.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "transport/channels/iwarp/channel.hpp"
#include "transport/connect/settings.hpp"
#include "transport/link/link.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::connect {

// With the queue pair's lock held.
faults::Target target_of(const core::Context& context);

struct ConnectionEvent {
  enum class Kind : std::uint8_t { established, failed, ended };

  Kind kind;
  const cm::Node&
      node;  // for its end status, parameters and the peer's frame; valid during the call
};

class Connection final : public progress::EventHandler,
                         private link::Link::Owner,
                         public std::enable_shared_from_this<Connection> {
 public:
  // Told of `established` and then `ended`, or of `failed`. Called with the connection's lock held.
  using Observer = std::function<void(const ConnectionEvent&)>;
  // Told, with the lock held, that the request has come or never will.
  using RequestObserver = std::function<void(Connection&, bool has_request)>;

  Connection(const Settings& settings, link::Socket socket, const Address& remote,
             std::uint64_t node = trace::next_node_number());

  const trace::TraceId& trace_id() const { return link_.trace_id(); }

  // For a bound socket. Throws if the offer or the queue pair is unfit.
  void connect(core::QueuePair& queue_pair, const cm::ConnParam& offer,
               const link::SocketOptions& options, Observer observer);
  // By hand the queue pair has its channel already. With none, the connection closes once it opens.
  void connect(std::shared_ptr<channels::StreamUser> channel, const cm::ConnParam& offer,
               Observer observer, const link::SocketOptions& options = {});

  // Before connect(). If `is_intended` does not pass the reply, no FPDU is exchanged.
  void check_responder(std::function<bool(const cm::MpaFrame& reply)> is_intended) {
    is_intended_ = std::move(is_intended);
  }

  // Before connect(). The responder then hears that it is established only after establish().
  void hold_rtr() { holds_rtr_ = true; }
  void establish();

  // For a socket from a listener, before the first service().
  void await_request(const std::optional<cm::TcpSegment>& syn, RequestObserver observer);
  // Does not change once the request has come.
  const cm::MpaFrame& request() const { return *link_.node().peer_frame(); }
  // Throws if the offer or the queue pair is unfit. Returns the end status if the peer has gone.
  std::optional<cm::EndStatus> accept(core::QueuePair& queue_pair, const cm::ConnParam& offer,
                                      Observer observer);
  std::optional<cm::EndStatus> accept(std::shared_ptr<channels::StreamUser> channel,
                                      const cm::ConnParam& offer);
  void reject(const cm::ConnParam& offer);
  // Ends a connection that the application has not taken, with listener_closed or abort.
  void refuse_request(cm::Input why);

  // An orderly close. While the connection is opening, it waits for the result.
  void disconnect();
  // The same, but it gives up a connection that is opening.
  void cancel();
  // The owner lets go: the observer is not called again, and an unanswered request is rejected.
  void close();
  bool has_ended();
  bool awaits_answer();

  const faults::Plan* plan() const { return link_.plan(); }
  bool is_by_hand() const { return is_by_hand_; }
  // With the lock held. After a change, call service().
  void with_link(const std::function<void(link::Link&)>& use) {
    const std::scoped_lock lock{mutex_};
    use(link_);
  }

  void service(bool hung_up) override;
  void close_at_exit(bool is_final) override;

 private:
  void watch(int fd) override;
  std::unique_ptr<link::Flow> open_flow() override;
  void connected() override;
  void start_stream(link::ByteStream& stream, const cm::MpaParameters& mpa_parameters) override;
  void stop_stream() override;
  void report(cm::IwEvent event) override;
  std::function<void()> waker() override;
  faults::Target queue_pair_as_target() override;

  void start_watching();
  void advance();
  bool run_data_path();
  void open(const cm::ConnParam& offer, const link::SocketOptions& options, Observer observer);
  // Empty if the request can be accepted.
  std::optional<cm::EndStatus> end_status_if_gone(const cm::ConnParam& offer);
  void attach(core::QueuePair& queue_pair, const cm::ConnParam& offer, cm::Input call);
  channels::StreamUser::Opening opening_for(const cm::MpaParameters& mpa_parameters) const;
  bool is_within_host() const;
  void drop_queued_sends();
  void check_private_data(const cm::ConnParam& offer, cm::Input call) const;
  void end_locally();
  bool awaits_peers_fin() const;
  cm::State state() const { return link_.node().state(); }

  Mutex mutex_;
  bool offers_enhancement_;
  bool is_by_hand_;
  bool allows_shared_memory_;
  bool end_awaits_peer_;
  Recognition recognition_;
  unsigned progress_threads_;
  cm::Duration peer_timeout_;
  std::shared_ptr<Demultiplexers> demultiplexers_;
  link::Link link_;
  progress::Registration registration_;
  std::shared_ptr<channels::StreamUser> channel_;
  Observer observer_;
  RequestObserver request_observer_;
  std::function<bool(const cm::MpaFrame&)> is_intended_;

  std::optional<bool> listener_is_ours_;  // known only within the host
  bool has_stopped_stream_ = false;       // the channel may still have Sends to deliver
  bool holds_rtr_ = false;
  bool holds_end_ = false;  // until the peer's FIN, a reset or the timeout
  link::ByteStream* held_stream_ = nullptr;
  bool hung_up_ = false;
  bool disconnect_is_due_ = false;
  bool exiting_ = false;
  std::optional<cm::Time> data_path_deadline_;
};

}  // namespace iwarp::connect
