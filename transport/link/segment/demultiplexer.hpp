// Shares one raw socket among the listeners and opening connections of an address family: the
// kernel offers every TCP packet to every raw socket, so one for each would cost the square.
// Any thread may call it. Its lock is taken after a connection's or a listener's.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "transport/link/segment/filters.hpp"
#include "transport/link/segment/raw_socket.hpp"

namespace iwarp::link {

class Flow;

class Demultiplexer {
 public:
  explicit Demultiplexer(Address::Family family) : family_{family}, socket_{family} {}

  int fd() const { return socket_.fd(); }
  // Sorts what has arrived into the flows. False if more may be waiting.
  bool dispatch_arrivals();

 private:
  friend class Flow;

  void add_flow(Flow& flow);
  void remove_flow(Flow& flow);
  Flow* flow_for(const Packet& packet) const;

  Address::Family family_;
  std::mutex mutex_;
  RawSocket socket_;
  WantedSegments wanted_;
  std::unordered_multimap<PortPair, Flow*> flows_;  // a listener's has the source port 0
};

// One connection's packets or, without a remote address, the SYNs for a listener.
class Flow {
 public:
  // `wake` is called, under the demultiplexer's lock, when there is something to take.
  Flow(std::shared_ptr<Demultiplexer> demultiplexer, const Address& local, const Address& remote,
       std::function<void()> wake);
  ~Flow() { demultiplexer_->remove_flow(*this); }
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  std::optional<Packet> take();
  // Everything up to this moment, also what the demultiplexer has yet to read.
  std::deque<Packet> take_all();
  void wake() const { wake_(); }

  void send(const cm::TcpSegment& segment, std::uint8_t tos) const;
  // Gives one of the peer's segments to this host's kernel, through the loopback device.
  void pass_to_kernel(const cm::TcpSegment& segment) const;

 private:
  friend class Demultiplexer;

  PortPair ports() const { return port_pair(remote_.port, local_.port); }
  bool is_listener() const { return remote_.family == Address::Family::unspecified; }
  bool matches(const Packet& packet) const;

  std::shared_ptr<Demultiplexer> demultiplexer_;
  Address local_;
  Address remote_;
  std::function<void()> wake_;
  std::deque<Packet> inbox_;  // under the demultiplexer's lock
  std::size_t inbox_bytes_ = 0;
};

}  // namespace iwarp::link
