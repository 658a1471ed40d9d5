// The faults of one device, and which connection or call gets which. Any thread may call it.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "transport/faults/outage.hpp"

namespace iwarp::faults {

class Plan {
 public:
  // Throws std::invalid_argument.
  explicit Plan(std::span<const std::string> specs);

  bool fails(Verb verb) const;
  bool has_outages() const;
  Outage& outage() { return outage_; }

  // These two count the connection or the call.
  std::vector<const Fault*> for_next_connection();
  // Null if the call is to go ahead.
  const Fault* for_next_call(Verb verb);
  // Those that the device's own clock triggers.
  std::vector<const Fault*> for_the_device() const;

 private:
  bool chooses(const Fault& fault, std::uint64_t number) const;

  std::vector<Fault> faults_;
  Outage outage_;
  std::atomic<std::uint64_t> connections_{0};
  std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(Verb::disconnect) + 1> calls_{};
};

}  // namespace iwarp::faults
