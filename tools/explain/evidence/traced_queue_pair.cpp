#include "tools/explain/evidence/traced_queue_pair.hpp"

#include <fmt/format.h>

namespace iwarp::tools {

std::optional<TracedQueuePair::Closing> TracedQueuePair::closing() const {
  if (closed || !process->exited_at) return closed;
  return Closing{*process->exited_at, Closing::How::process_exited};
}

std::string TracedQueuePair::label() const {
  return fmt::format("queue pair {:#x}{}", number, process->id ? " of " + process->label() : "");
}

std::optional<bool> is_addressed_to(const TracedQueuePair& one, const TracedQueuePair& other) {
  const PortAddress& named = one.destination;
  const PortAddress& actual = other.address;
  if ((named.lid != 0 && named.lid == actual.lid) ||
      (!named.gid.empty() && named.gid == actual.gid))
    return true;
  // A RoCE port has no LID, and many GIDs.
  const bool has_one_address = actual.lid != 0;
  if (named.gid.empty() ? named.lid != 0 && has_one_address
                        : has_one_address || other.has_chosen_gid)
    return false;
  return std::nullopt;
}

std::chrono::nanoseconds lead_of_peer(const TracedQueuePair& one, const TracedQueuePair& other) {
  if (one.clock == other.clock || !one.ready_at || !other.ready_at) return {};
  const auto ended_before = [](const TracedQueuePair& early, const TracedQueuePair& late) {
    const auto closing = early.closing();
    return (closing ? closing->time : early.observed_until) < late.created_at;
  };
  if (!ended_before(one, other) && !ended_before(other, one)) return {};
  return *other.ready_at - *one.ready_at;
}

std::string host_of(const PortAddress& address) {
  constexpr std::string_view mapped = "::ffff:";
  if (address.gid.starts_with(mapped) && address.gid.find('.') != std::string::npos)
    return address.gid.substr(mapped.size());
  if (address.gid.empty() && address.lid != 0) return fmt::format("LID {}", address.lid);
  return address.gid;
}

}  // namespace iwarp::tools
