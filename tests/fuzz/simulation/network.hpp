// A simulated network and its clock. It delays, and so reorders, and it loses and repeats.
#pragma once

#include <map>

#include "cm/context.hpp"
#include "cm/segment.hpp"
#include "tests/cm/hex.hpp"
#include "tests/fuzz/choices.hpp"

namespace iwarp::fuzz {

class Network {
 public:
  explicit Network(Choices& choices) : choices_{choices} {}

  cm::Time now() const { return now_; }
  void set_time(cm::Time time) { now_ = std::max(now_, time); }
  // Out of 16 segments.
  void set_loss(std::size_t loss) { loss_ = loss; }

  void send(const cm::TcpSegment& segment) {
    const Address nowhere;  // the ports say where it goes
    std::size_t copies = choices_.one_in(16) ? 2 : 1;
    if (choices_.up_to(15) < loss_) copies = 0;
    for (; copies != 0; --copies) {
      const std::chrono::milliseconds delay{choices_.among({1, 1, 1, 1, 2, 3, 5, 40})};
      in_flight_.emplace(now_ + delay, segment.emit(nowhere, nowhere));
    }
  }

  std::optional<cm::Time> next_arrival() const {
    return in_flight_.empty() ? std::nullopt : std::optional{in_flight_.begin()->first};
  }

  std::optional<test::Buffer> take_arrived() {
    if (next_arrival().value_or(cm::Time::max()) > now_) return std::nullopt;
    return std::move(in_flight_.extract(in_flight_.begin()).mapped());
  }

 private:
  Choices& choices_;
  cm::Time now_{};
  std::size_t loss_ = 0;
  std::multimap<cm::Time, test::Buffer> in_flight_;
};

}  // namespace iwarp::fuzz
