// Drives a CM node: gives it what the application, TCP and the clock have to say, and traces and
// carries out each step. The owner does the locking and the waiting.
#pragma once

#include <memory>
#include <optional>

#include "transport/link/injector.hpp"
#include "transport/link/segment/demultiplexer.hpp"
#include "transport/link/settings.hpp"
#include "transport/link/tcp.hpp"

namespace iwarp::link {

class Link final : private Tcp::User {
 public:
  // These are called from within the link, and must not call back into it.
  class Owner {
   public:
    // From now on, call advance() whenever this descriptor changes. It replaces any earlier one;
    // -1 says that the earlier one is about to be closed.
    virtual void watch(int fd) = 0;
    // For the segment link: a flow for the connection's addresses, which has advance() called.
    virtual std::unique_ptr<Flow> open_flow() = 0;
    // TCP has connected, and the MPA request is about to leave.
    virtual void connected() = 0;
    // Between these two the stream is the owner's, and the link does not touch it.
    virtual void start_stream(ByteStream& stream, const cm::MpaParameters& mpa_parameters) = 0;
    virtual void stop_stream() = 0;
    virtual void report(cm::IwEvent event) = 0;
    // What has advance() called soon. It may be used under any lock.
    virtual std::function<void()> waker() = 0;
    // What a fault's selection is to know of the queue pair, if there is one.
    virtual faults::Target queue_pair_as_target() { return {}; }

   protected:
    ~Owner() = default;
  };

  Link(Owner& owner, const Settings& settings, Socket socket, const Address& remote,
       std::uint64_t node = trace::next_node_number());
  ~Link();

  const cm::Node& node() const override { return node_; }
  const trace::TraceId& trace_id() const override { return trace_id_; }

  // For a bound socket. False if the node refused.
  bool connect(const cm::ConnParam& offer, const SocketOptions& options);
  // For a connection that came from a listener.
  void take_accepted(const std::optional<cm::TcpSegment>& syn = {});
  // Calls Owner::watch(). If that throws, the connection fails.
  void watch_socket() { tcp_->watch_socket(); }
  // Accepts or rejects. False if the node refused.
  bool answer(cm::Input answer, const cm::ConnParam& offer);
  // Any other input from the application or the data path.
  void handle(cm::Input input);
  // The data path has read to the end, or gave up on getting there.
  void stream_ended();

  // Feeds the node all that TCP and the clock have to say.
  void advance();
  // When to call advance() even if the descriptor is quiet.
  std::optional<cm::Time> deadline() const;
  // If so, it has work after each turn of the data path.
  bool has_faults() const { return injector_ != nullptr; }
  // For a fault that has just been added to the plan. True if it is for this connection, and can
  // still act on it. Call advance() next.
  bool take_fault(const faults::Fault& fault);
  const faults::Plan* plan() const { return plan_.get(); }
  // Among the device's connections, from 1.
  std::uint64_t number() const { return number_; }
  cm::Time state_since() const { return state_since_; }
  bool uses_shared_memory() const {
    return node_.state() == cm::State::offloaded && lent_ != nullptr &&
           lent_->injected_faults.is_bypassed();
  }
  bool is_muted() const { return injector_ && injector_->mutes(); }
  // True if the peer's FIN or reset has arrived, perhaps behind data that is still to be read.
  bool peer_has_hung_up() const { return tcp_->peer_has_hung_up(); }

 private:
  friend class Injector;

  bool feed(cm::Input input, Evidence evidence) override;
  bool feed_error(int error) override;
  void watch(int fd) override { owner_.watch(fd); }
  std::unique_ptr<Flow> open_flow() override { return owner_.open_flow(); }
  unsigned copies_of(cm::SegmentKind kind) override {
    return injector_ ? injector_->copies_of(kind) : 1;
  }

  bool advance_once();
  bool read_frame();
  // Every step passes through here, and every command through execute().
  bool apply(const cm::Step& step, Evidence evidence = Evidence::seen);
  void execute(cm::Command command);
  void stop_stream();
  // `offset` is how much of the stream has been sent.
  void send_terminate(wire::Violation violation, std::uint64_t offset);
  faults::Target as_target() const;
  // At each step, since the plan may have grown and the queue pair become known.
  void follow_plan();
  Injector& injector();
  std::optional<cm::Time> node_deadline() const;

  Owner& owner_;
  cm::Node node_;
  trace::TraceId trace_id_;
  std::unique_ptr<Tcp> tcp_;
  std::shared_ptr<faults::Plan> plan_;
  std::uint64_t number_;
  cm::Time state_since_;
  ByteStream* lent_ = nullptr;  // to the owner, if it has been
  std::unique_ptr<Injector> injector_;
};

}  // namespace iwarp::link
