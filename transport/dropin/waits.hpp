// What the program's threads are blocked in, and which of rdma_cm's events it has yet to
// acknowledge, for `iwarp status`. No message passes through here. Its lock is taken last.
#pragma once

#include <cstdint>

#include "transport/status/snapshot.hpp"

namespace iwarp::dropin {

// Notes the call while it lives.
class Blocked {
 public:
  using For = status::BlockedCall::For;

  Blocked(const char* call, For what, const void* id = nullptr);
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked();
};

// `id` is the one that cannot be destroyed until the event is acknowledged.
void note_event_taken(const void* event, std::uint32_t type, const void* id);
void note_event_acknowledged(const void* event);

void describe_waits(status::Snapshot& snapshot);

}  // namespace iwarp::dropin
