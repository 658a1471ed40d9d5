// The side of a link that does TCP. It tells its link what the peer did, and does what the node
// commands. It never changes the node itself.
#pragma once

#include <memory>
#include <optional>

#include "cm/node.hpp"
#include "cm/tcp_endpoint.hpp"
#include "trace/trace_id.hpp"
#include "transport/link/byte_stream.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

class Flow;

enum class Evidence : bool { seen, inferred };

class Tcp {
 public:
  // The link. Feeding it calls back into the Tcp, and is true if a row took the input.
  class User {
   public:
    virtual const cm::Node& node() const = 0;
    virtual const trace::TraceId& trace_id() const = 0;
    virtual bool feed(cm::Input input, Evidence evidence) = 0;
    virtual bool feed_error(int error) = 0;
    // As Link::Owner's.
    virtual void watch(int fd) = 0;
    virtual std::unique_ptr<Flow> open_flow() = 0;
    // How often to send a segment: once, unless a fault drops or duplicates it.
    virtual unsigned copies_of(cm::SegmentKind kind) = 0;

   protected:
    ~User() = default;
  };

  virtual ~Tcp() = default;

  // Before the node's first input, one of these two.
  virtual void open_actively(const SocketOptions& options) = 0;
  virtual void open_passively(const std::optional<cm::TcpSegment>& syn) = 0;
  // Calls User::watch(). If that throws, the connection fails.
  virtual void watch_socket() = 0;

  // Does the next thing that is due. False if there was none.
  virtual bool advance() = 0;
  // When to call advance() even if the socket is quiet.
  virtual std::optional<cm::Time> deadline() const = 0;
  // Throws away what has arrived, and feeds in the FIN, reset or error behind it, if there is one.
  virtual bool skip_to_end() = 0;
  virtual bool peer_has_hung_up() const = 0;
  // Whether the peer still has data to take, and has taken some since the last call.
  virtual bool is_draining() = 0;

  virtual ByteStream& stream() = 0;
  // Gives back bytes that came behind an MPA frame.
  virtual void unread(Bytes bytes) = 0;

  virtual void send_syn() = 0;
  virtual void send_syn_ack() = 0;
  virtual void send_ack() = 0;
  virtual void send_frame(Bytes frame) = 0;
  virtual void send_fin() = 0;
  virtual void send_rst() = 0;
  // The node has changed state, and the step's commands are done. CLOSED frees every descriptor.
  virtual void follow(const cm::Step& step) = 0;
};

}  // namespace iwarp::link
