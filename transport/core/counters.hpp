#pragma once

#include "iwarp/work.hpp"

namespace iwarp::core {

// For each request that ends, whether or not it gets a completion.
inline void count_request(QueuePairCounters& counters, Operation operation, Status status,
                          std::uint32_t length) {
  if (status != Status::success) [[unlikely]] {
    if (status != Status::flushed) ++counters.errors;
    return;
  }
  const auto add = [length](std::uint64_t& requests, std::uint64_t& bytes) {
    ++requests;
    bytes += length;
  };
  switch (operation) {
    case Operation::send:
    case Operation::send_with_invalidate:
    case Operation::send_with_immediate: add(counters.sends, counters.bytes_sent); break;
    case Operation::write:
    case Operation::write_with_immediate:
    case Operation::atomic_write: add(counters.writes, counters.bytes_written); break;
    case Operation::read: add(counters.reads, counters.bytes_read); break;
    case Operation::fetch_add:
    case Operation::compare_swap: ++counters.atomics; break;
    case Operation::receive: add(counters.receives, counters.bytes_received); break;
    case Operation::receive_after_write: ++counters.receives; break;
    case Operation::bind_window:
    case Operation::invalidate_window: break;
  }
}

}  // namespace iwarp::core
