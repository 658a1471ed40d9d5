// The messages of a flow, which runs from one task to another. Each begins with its number. Its
// size and its other bytes follow from that number and the flow, so the receiver knows what was
// sent.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cm/bytes.hpp"
#include "tools/rds/stress/plan.hpp"
#include "tools/rds/stress/tally.hpp"

namespace iwarp::tools::rds {

enum class Purpose : std::uint8_t { request, answer };

struct Flow {
  const Plan* plan;
  std::uint64_t id;  // unique in the run

  // Writes the message at the start of `room`, which must hold the plan's largest.
  Bytes compose(std::uint64_t number, Purpose purpose, MutableBytes room) const;
};

// Judges what arrives on a flow, by the payloads alone.
class Checker {
 public:
  explicit Checker(Flow flow) : flow_{flow} {}

  // Counts the message. Returns its purpose if it is intact and new.
  std::optional<Purpose> check(Bytes message, Tally& tally);

 private:
  // Returns false if the number was not missing.
  bool fill_gap(std::uint64_t number);

  Flow flow_;
  std::uint64_t next_ = 0;
  std::map<std::uint64_t, std::uint64_t>
      gaps_;  // from the first missing number to one past the last
};

}  // namespace iwarp::tools::rds
