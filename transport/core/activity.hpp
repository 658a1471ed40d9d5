// What a queue pair's two halves have outstanding, and what holds it up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "iwarp/work.hpp"
#include "transport/progress/clock.hpp"

namespace iwarp::core {

struct SendActivity {
  std::size_t outstanding = 0;
  std::size_t unpolled = 0;

  // Of the oldest, if there is one.
  std::uint64_t position = 0;
  std::uint64_t id = 0;
  Operation operation = Operation::send;
  bool is_released = false;
  bool has_lost_peer = false;
  bool peer_lacks_receive = false;
  std::optional<progress::Time> since;  // if the time of that was taken
};

struct ReceiveActivity {
  std::size_t posted = 0;
  std::size_t unpolled = 0;
  std::optional<progress::Time> message_waits_since;
};

}  // namespace iwarp::core
