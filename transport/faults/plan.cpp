#include "transport/faults/plan.hpp"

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

template <typename Kind>
bool is_for(const Fault& fault, Kind kind) {
  const Kind* trigger = std::get_if<Kind>(&fault.trigger);
  return trigger != nullptr && *trigger == kind;
}

}  // namespace

bool Fault::chooses(std::uint64_t number) const {
  if (only && *only != number) return false;
  const std::uint64_t draw = mix(mix(mix(seed) + position) + number);
  return static_cast<double>(draw >> 11) * 0x1p-53 < probability;
}

Plan::Plan(std::span<const std::string> specs) {
  for (const std::string& spec : specs) {
    for (Fault& fault : parse_specs(spec)) add(std::move(fault));
  }
}

const Fault& Plan::add(Fault fault) {
  fault.position = added_++;
  Entry& entry = entries_.emplace_front(std::move(fault));
  if (entry.fault.hits_the_device()) has_outages_ = true;
  if (entry.fault.is_for_now() && entry.fault.belongs_to_a_connection()) return entry.fault;
  (last_ != nullptr ? last_->next : first_).store(&entry, std::memory_order_release);
  last_ = &entry;
  return entry.fault;
}

template <typename Visit>
void Plan::for_each(Visit visit) const {
  for (Entry* entry = first_.load(std::memory_order_acquire); entry != nullptr;
       entry = entry->next.load(std::memory_order_acquire)) {
    visit(*entry);
  }
}

bool Plan::fails(Verb verb) const {
  bool found = false;
  for_each([&](const Entry& entry) { found |= is_for(entry.fault, verb); });
  return found;
}

bool Plan::chooses_statuses() const {
  bool found = false;
  for_each([&](const Entry& entry) { found |= entry.fault.action == Action::complete; });
  return found;
}

std::vector<const Fault*> Plan::for_connection(std::uint64_t number, const Target& target) const {
  std::vector<const Fault*> chosen;
  for_each([&](const Entry& entry) {
    const Fault& fault = entry.fault;
    if (fault.belongs_to_a_connection() && fault.selection.has(target) && fault.chooses(number))
      chosen.push_back(&fault);
  });
  return chosen;
}

// Each fault counts for itself, also what an earlier one takes.
template <typename Kind>
const Fault* Plan::for_next(Kind kind, const Target& target) {
  const Fault* chosen = nullptr;
  for_each([&](Entry& entry) {
    const Fault& fault = entry.fault;
    if (!is_for(fault, kind) || !fault.selection.has(target)) return;
    if (fault.chooses(++entry.selected) && chosen == nullptr) chosen = &fault;
  });
  return chosen;
}

const Fault* Plan::for_next_call(Verb verb, const Target& target) { return for_next(verb, target); }

const Fault* Plan::for_next_request(WorkQueue queue, const Target& target) {
  return for_next(queue, target);
}

std::vector<const Fault*> Plan::for_the_device() const {
  std::vector<const Fault*> chosen;
  for_each([&](const Entry& entry) {
    const Fault& fault = entry.fault;
    if (fault.hits_the_device() && !fault.belongs_to_a_connection() && fault.chooses(1))
      chosen.push_back(&fault);
  });
  return chosen;
}

}  // namespace iwarp::faults
