// Flow control on one connection. A credit is a receive that the other side has posted: iWARP ends
// a connection whose Send finds none.
#pragma once

#include <algorithm>
#include <cstdint>

namespace iwarp::rds {

class Credits {
 public:
  // With fewer, frames that only grant would answer each other for ever.
  static constexpr std::uint32_t kFewest = 8;

  // The receives that each side posted at first.
  Credits(std::uint32_t ours, std::uint32_t theirs)
      : held_{theirs}, most_held_{theirs}, worth_a_frame_{ours / 4} {}

  // The last credit goes only with a grant, or both sides could be left with none.
  bool allow_a_frame() const { return held_ > (ungranted_ == 0 ? 1U : 0U); }
  bool should_be_granted() const { return ungranted_ >= worth_a_frame_; }

  // Pays for a frame, and returns the credits that it grants.
  std::uint8_t spend() {
    const auto granted = static_cast<std::uint8_t>(std::min(ungranted_, kMostInAFrame));
    ungranted_ -= granted;
    --held_;
    return granted;
  }

  // False if the peer grants what was never spent.
  [[nodiscard]] bool earn(std::uint8_t granted) {
    if (granted > most_held_ - held_) return false;
    held_ += granted;
    return true;
  }

  void reposted(std::uint32_t receives) { ungranted_ += receives; }

 private:
  static constexpr std::uint32_t kMostInAFrame = 255;

  std::uint32_t held_;
  std::uint32_t most_held_;
  std::uint32_t worth_a_frame_;
  std::uint32_t ungranted_ = 0;
};

}  // namespace iwarp::rds
