// Drives a CM node from a kernel socket. The steps of TCP that the kernel hides are fed in when
// they become known, and traced as inferred. The owner does the locking and the waiting.
#pragma once

#include <optional>

#include "cm/node.hpp"
#include "trace/subject.hpp"
#include "transport/link/tcp_stream.hpp"

namespace iwarp::link {

class KernelLink {
 public:
  // These are called from within the link, and must not call back into it.
  class Owner {
   public:
    // From now on, call advance() whenever this descriptor changes. It replaces any earlier one;
    // -1 says that the earlier one is about to be closed.
    virtual void watch(int fd) = 0;
    // Between these two the stream is the owner's, and the link does not touch it.
    virtual void start_stream(ByteStream& stream, const cm::Terms& terms) = 0;
    virtual void stop_stream() = 0;
    virtual void report(cm::IwEvent event) = 0;

   protected:
    ~Owner() = default;
  };

  KernelLink(Owner& owner, const cm::Settings& settings, Socket socket, const Address& remote,
             std::uint64_t node = trace::next_node_number());
  ~KernelLink();

  const cm::Node& node() const { return node_; }
  const trace::Subject& subject() const { return subject_; }

  // For a bound socket. False if the node refused.
  bool connect(const cm::Offer& offer, const SocketOptions& options);
  // For a socket that came from a listener.
  void take_accepted();
  // Calls Owner::watch(). If that throws, the connection fails.
  void watch_socket();
  // Accepts or rejects. False if the node refused.
  bool answer(cm::Input answer, const cm::Offer& offer);
  // Any other input from the application or the data path.
  void handle(cm::Input input);
  // The data path has read to the end, or gave up on getting there.
  void stream_ended();

  // Feeds the node all that the socket and the clock have to say.
  void advance();
  // True if the peer's FIN or reset has arrived, perhaps behind data that is still to be read.
  bool peer_has_hung_up() const;

 private:
  enum class Evidence : bool { seen, inferred };

  bool advance_once();
  bool advance_connecting();
  bool read_frame();
  bool advance_closing();
  bool feed_end();
  bool feed(cm::Input input, Evidence evidence = Evidence::seen);
  bool feed_error(int error);
  bool apply(const cm::Step& step, Evidence evidence = Evidence::seen);
  void execute(cm::Command command);
  void start_attempt();
  void hold_port();
  void renew_socket();
  void send(Bytes bytes);

  Owner& owner_;
  cm::Node node_;
  trace::Subject subject_;
  SocketOptions options_;
  std::optional<TcpStream> stream_;  // empty once CLOSED
  bool attempted_ = false;           // the socket has been used for a connect
  bool fin_is_due_ = false;          // it waits for the bytes before it
};

}  // namespace iwarp::link
