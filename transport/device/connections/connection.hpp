// Joins a link, which runs the connection manager, to a queue pair, which runs the data path.
// Any thread may call it. It lives on, closing, after its owner has let go.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "transport/device/mutex.hpp"
#include "transport/device/queue_pair.hpp"
#include "transport/link/link.hpp"

namespace iwarp::device {

struct ConnectionEvent {
  enum class Kind : std::uint8_t { established, failed, ended };

  Kind kind;
  const cm::Node& node;  // for its fate, terms and the peer's frame; valid during the call
};

class Connection final : public Watcher,
                         private link::Link::Owner,
                         public std::enable_shared_from_this<Connection> {
 public:
  // Told of `established` and then `ended`, or of `failed`. Called with the connection's lock held.
  using Observer = std::function<void(const ConnectionEvent&)>;
  // Told, with the lock held, that the request has come or never will.
  using RequestObserver = std::function<void(Connection&, bool has_request)>;

  Connection(const link::Settings& settings, link::Socket socket, const Address& remote,
             std::uint64_t node = trace::next_node_number());

  const trace::Subject& subject() const { return link_.subject(); }

  // For a bound socket. Throws if the offer or the queue pair is unfit.
  void connect(QueuePair& queue_pair, const cm::Offer& offer, const link::SocketOptions& options,
               Observer observer);

  // Before connect(). If `is_intended` does not pass the reply, no FPDU is exchanged.
  void check_responder(std::function<bool(const cm::MpaFrame& reply)> is_intended) {
    is_intended_ = std::move(is_intended);
  }

  // For a socket from a listener, before the first service().
  void await_request(const std::optional<cm::TcpSegment>& syn, RequestObserver observer);
  // Does not change once the request has come.
  const cm::MpaFrame& request() const { return *link_.node().peer_frame(); }
  // Throws if the offer or the queue pair is unfit. Returns the fate if the peer has gone.
  std::optional<cm::Fate> accept(QueuePair& queue_pair, const cm::Offer& offer, Observer observer);
  void reject(const cm::Offer& offer);
  // Ends a connection that the application has not taken, with listener_closed or abort.
  void turn_away(cm::Input why);

  // An orderly close. While the connection is opening, it waits for the result.
  void disconnect();
  // The owner lets go: the observer is not called again, and an unanswered request is rejected.
  void close();

  void service(bool hung_up) override;
  void wind_down(bool last_call) override;

 private:
  void watch(int fd) override;
  std::unique_ptr<link::Line> open_line() override;
  void start_stream(link::ByteStream& stream, const cm::Terms& terms) override;
  void stop_stream() override;
  void report(cm::IwEvent event) override;
  std::function<void()> waker() override;

  void start_watching();
  void advance();
  bool run_data_path();
  bool stall_has_lasted(std::optional<std::uint64_t> stalled_at);
  void attach(QueuePair& queue_pair, const cm::Offer& offer, cm::Input call);
  void check_private_data(const cm::Offer& offer, cm::Input call) const;
  void end_locally();
  cm::State state() const { return link_.node().state(); }

  Mutex mutex_;
  bool offers_enhancement_;
  unsigned progress_threads_;
  link::Link link_;
  Watch watch_;
  std::shared_ptr<QueuePair> queue_pair_;
  Observer observer_;
  RequestObserver request_observer_;
  std::function<bool(const cm::MpaFrame&)> is_intended_;

  bool hung_up_ = false;
  bool disconnect_is_due_ = false;
  bool exiting_ = false;
  std::optional<cm::Time> data_path_deadline_;
  std::optional<std::uint64_t> stalled_at_;
  std::optional<cm::Time> stall_deadline_;
};

}  // namespace iwarp::device
