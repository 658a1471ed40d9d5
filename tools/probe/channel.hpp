// One TCP connection, on which every wait has a deadline. It does not use link::Socket, which would
// make every run of the command load LTTng-UST.
#pragma once

#include <chrono>
#include <vector>

#include "cm/bytes.hpp"
#include "tools/common/target.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::probe {

using Buffer = std::vector<std::byte>;
using Clock = std::chrono::steady_clock;

class Channel {
 public:
  // Throws std::system_error.
  Channel(const Target& target, std::chrono::milliseconds timeout);

  // For small frames, which fit the socket's buffer. A failure shows in the next receive().
  void send(Bytes bytes) const;
  void send_fin() const;

  enum class Arrival { bytes, end, nothing };
  // Appends to unread(). A FIN and a reset are both the end.
  Arrival receive(Clock::time_point deadline);
  MutableBytes unread() { return unread_; }
  void consume(std::size_t size);
  void discard_until_end(Clock::time_point deadline);

 private:
  bool wait_for(short events, Clock::time_point deadline) const;

  Descriptor socket_;
  Buffer unread_;
};

}  // namespace iwarp::tools::probe
