// What a stress run counts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace iwarp::tools::rds {

// Of a task, a side or both sides.
struct Tally {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t duplicated = 0;  // of those received: its number had come before
  std::uint64_t reordered = 0;   // a higher number had
  std::uint64_t altered = 0;     // it is not what was sent under any number
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t round_trips = 0;
  std::uint64_t round_trip_ns = 0;  // of them all
  std::uint64_t reconnects = 0;

  std::uint64_t distinct() const { return received - duplicated - altered; }
  std::optional<double> mean_round_trip_us() const {
    if (round_trips == 0) return std::nullopt;
    return static_cast<double>(round_trip_ns) / 1e3 / static_cast<double>(round_trips);
  }
};

inline constexpr std::array kTallyFields{
    &Tally::sent,          &Tally::received,   &Tally::duplicated,     &Tally::reordered,
    &Tally::altered,       &Tally::bytes_sent, &Tally::bytes_received, &Tally::round_trips,
    &Tally::round_trip_ns, &Tally::reconnects};

inline Tally operator+(Tally sum, const Tally& more) {
  for (const auto field : kTallyFields) sum.*field += more.*field;
  return sum;
}

inline Tally operator-(Tally later, const Tally& earlier) {
  for (const auto field : kTallyFields) later.*field -= earlier.*field;
  return later;
}

struct StressResult {
  Tally active;
  Tally passive;
  bool finished = false;  // else it was given up, since nothing arrived any more
  bool verified = false;
  double seconds = 0;
  std::string device;  // this side's

  Tally total() const { return active + passive; }
  std::uint64_t lost() const {
    const auto missing = [](const Tally& from, const Tally& to) {
      return from.sent - std::min(from.sent, to.distinct());
    };
    return missing(active, passive) + missing(passive, active);
  }
  bool has_passed() const {
    const Tally all = total();
    return finished && all.received == all.sent &&
           lost() + all.duplicated + all.reordered + all.altered == 0;
  }
};

}  // namespace iwarp::tools::rds
