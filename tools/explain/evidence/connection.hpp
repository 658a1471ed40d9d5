// A connection as its one or two recorded ends saw it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// The outcome, or the cause, that the input does not show.
inline constexpr std::string_view kUnknown = "unknown";

const char* name_of(Role role);
Role other_than(Role role);
bool is_failure(const Named<Outcome>& outcome);
bool is_failure(std::string_view outcome);  // as a Diagnosis has it

struct Diagnosis {
  std::string cause{kUnknown};  // the name of the rule that applied
  std::string outcome{kUnknown};
  bool failed = false;   // as the outcome says, or because a program hangs
  std::string summary;   // one sentence: who did what, and why
  std::string advice;    // what to try, or empty
  bool allowed = false;  // it failed, and --allow names its cause

  bool fails_the_job() const { return failed && !allowed; }
};

// At least one end is there. Whatever neither end shows is empty.
struct Connection {
  std::optional<End> initiator;
  std::optional<End> responder;
  // How far the responder's clock is ahead of the initiator's. Subtract it to compare their times.
  std::chrono::nanoseconds clock_offset{};
  bool offset_is_remarked = false;
  std::vector<std::string> remarks;  // notes that belong to neither end
  Diagnosis diagnosis;

  std::vector<const End*> ends() const;
  const End* end(Role role) const;
  // A time of one of the ends, by the initiator's clock.
  Timestamp aligned(const End& end, Timestamp time) const;
  Timestamp start() const;
  std::optional<std::string> address_of(Role role) const;

  // The end whose status is believed, or null if neither has one.
  const End* witness() const;
  // Whether there are both ends, each with its `queue_pair`.
  bool has_queue_pairs() const;
  // Whether a trace shows that no rdma_cm id connected its queue pairs.
  bool is_by_hand() const;
  std::optional<Transport> transport() const;
  bool used_shared_memory() const;
  std::optional<MessageCounts> messages() const;
  // Of both send queues, or nothing without them.
  std::optional<std::uint64_t> total(std::uint64_t SendQueueFacts::* count) const;
  std::optional<Role> terminated_by() const;
  std::vector<std::string> notes() const;

  // From the first end that has it: `connection.find(&End::terms)`.
  template <typename Fact>
  const Fact* find(std::optional<Fact> End::* fact) const {
    for (const End* end : ends()) {
      if (end->*fact) return &*(end->*fact);
    }
    return nullptr;
  }
};

// Keeps the order of those that began together.
void sort_by_start(std::vector<Connection>& connections);

}  // namespace iwarp::tools
