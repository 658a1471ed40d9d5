#include "transport/faults/plan.hpp"

#include <algorithm>
#include <iterator>

#include "transport/faults/spec.hpp"

namespace iwarp::faults {
namespace {

// One step of SplitMix64. A draw depends only on what is mixed in, so a run repeats whatever its
// threads do, and on any machine.
std::uint64_t mix(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

bool is_for(const Fault& fault, Verb verb) {
  const Verb* failing = std::get_if<Verb>(&fault.trigger);
  return failing != nullptr && *failing == verb;
}

}  // namespace

Plan::Plan(std::span<const std::string> specs) {
  for (const std::string& spec : specs) {
    std::ranges::move(parse_specs(spec), std::back_inserter(faults_));
  }
}

bool Plan::fails(Verb verb) const {
  return std::ranges::any_of(faults_, [verb](const Fault& fault) { return is_for(fault, verb); });
}

bool Plan::has_outages() const { return std::ranges::any_of(faults_, &Fault::hits_the_device); }

std::vector<const Fault*> Plan::for_next_connection() {
  const std::uint64_t number = ++connections_;
  std::vector<const Fault*> chosen;
  for (const Fault& fault : faults_) {
    if (fault.belongs_to_a_connection() && chooses(fault, number)) chosen.push_back(&fault);
  }
  return chosen;
}

const Fault* Plan::for_next_call(Verb verb) {
  const std::uint64_t number = ++calls_.at(static_cast<std::size_t>(verb));
  const auto chosen = std::ranges::find_if(
      faults_, [&](const Fault& fault) { return is_for(fault, verb) && chooses(fault, number); });
  return chosen == faults_.end() ? nullptr : &*chosen;
}

std::vector<const Fault*> Plan::for_the_device() const {
  std::vector<const Fault*> chosen;
  for (const Fault& fault : faults_) {
    if (fault.hits_the_device() && !fault.belongs_to_a_connection() && chooses(fault, 1)) {
      chosen.push_back(&fault);
    }
  }
  return chosen;
}

bool Plan::chooses(const Fault& fault, std::uint64_t number) const {
  if (fault.only && *fault.only != number) return false;
  const auto position = static_cast<std::uint64_t>(&fault - faults_.data());
  const std::uint64_t draw = mix(mix(mix(fault.seed) + position) + number);
  return static_cast<double>(draw >> 11) * 0x1p-53 < fault.probability;
}

}  // namespace iwarp::faults
