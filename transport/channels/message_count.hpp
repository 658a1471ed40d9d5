#pragma once

#include "iwarp/work.hpp"
#include "trace/message_counts.hpp"

namespace iwarp::channels {

inline void count_message(trace::MessageCounts& counts, Operation operation) {
  switch (operation) {
    case Operation::send:
    case Operation::send_with_invalidate:
    case Operation::send_with_immediate: ++counts.send; break;
    case Operation::write:
    case Operation::write_with_immediate: ++counts.write; break;
    case Operation::read: ++counts.read_request; break;
    default: break;
  }
}

}  // namespace iwarp::channels
