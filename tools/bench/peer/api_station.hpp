// What a Station does, on the C++ API and for one connection at a time.
#pragma once

#include <array>
#include <iwarp/iwarp.hpp>
#include <optional>

#include "tools/bench/peer/messages.hpp"

namespace iwarp::tools::bench {

class ApiStation {
 public:
  explicit ApiStation(const Part& part, Waiting waiting = Waiting::polling);

  // Connects or accepts, with a new queue pair.
  void open();
  // The client disconnects, and the server waits for that.
  void close();
  // For the server: accepts connections, one at a time, until so many have ended since the start.
  void await_closed(int total);

  void open_for_messages();
  void post_sends(int count);
  void post_receives(int count);
  Completed next_completion();

 private:
  void connect_or_accept();

  Address address_;
  Waiting waiting_;
  Device device_;
  ProtectionDomain domain_{device_};
  CompletionQueue completions_{device_, std::size_t{2} * kQueueDepth};
  std::array<std::byte, 2 * kMessageSize> buffers_{};  // to receive into, then to send from
  MemoryRegion region_{domain_, buffers_, {.local_write = true}};
  Slice room_ = region_.slice(0, kMessageSize);
  Slice message_ = region_.slice(kMessageSize, kMessageSize);
  std::array<SendRequest, kLongestBatch> sends_;
  std::array<ReceiveRequest, kLongestBatch> receives_;
  Epoll epoll_;
  std::optional<Listener> listener_;
  std::optional<QueuePair> queue_pair_;
  std::optional<Connection> connection_;
  int closed_ = 0;
};

}  // namespace iwarp::tools::bench
