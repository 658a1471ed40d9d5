// Causes on one side's own machine: devices, addresses, routes and limits.
#include <algorithm>
#include <cerrno>
#include <initializer_list>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

// A call that failed, or the link's own error.
struct LocalError {
  const End* end;
  std::string call;
  int error;

  std::string text(const Case& c) const {
    return fmt::format("{} got {} from {}", c.who(*end), error_text(error), call);
  }
};

std::optional<LocalError> local_error_of(const End& end) {
  if (const FailedCall* failed = failed_set_up_call(end)) {
    // Answering a peer that has gone fails too, but as a consequence.
    const bool came_first = !end.end_status || failed->time <= end.end_status->time;
    if (came_first) return LocalError{&end, failed->call, failed->error};
  }
  if (end.end_status && end.end_status->outcome == Outcome::local_error &&
      end.end_status->input == Input::link_error) {
    return LocalError{&end, "a socket call", end.end_status->error};
  }
  return std::nullopt;
}

// With no `errors`, any will do.
std::optional<LocalError> local_error_among(const Case& c, std::initializer_list<int> errors) {
  if (c.was_established()) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    auto found = local_error_of(*end);
    if (found && (errors.size() == 0 || std::ranges::count(errors, found->error) > 0)) return found;
  }
  return std::nullopt;
}

std::string local_address_of(const End& end) { return end.local.value_or("its address"); }

// One that came while the connection was there, and so can have ended it.
bool device_failed_under(const End& end, std::string_view event) {
  if (!end.process || end.timeline.empty()) return false;
  const std::optional<Timestamp> ended = ended_at(end);
  return ended && std::ranges::any_of(end.process->device_failures, [&](const auto& failure) {
           return failure.event == event && failure.time >= end.timeline.front().time &&
                  failure.time <= *ended;
         });
}

// The last verb that failed while the program had the set-up in hand, unless it got past that.
const FailedVerb* verb_that_stopped(const End& end) {
  const ProgramEvent* request = end.event("RDMA_CM_EVENT_CONNECT_REQUEST");
  const ProgramEvent* turn =
      request != nullptr ? request : end.event("RDMA_CM_EVENT_CONNECT_RESPONSE");
  if (!end.process || turn == nullptr) return nullptr;
  const Timestamp ended = ended_at(end).value_or(end.observed_until);
  const std::vector<FailedVerb>& verbs = end.process->failed_verbs;
  const auto later = std::ranges::upper_bound(verbs, ended, {}, &FailedVerb::time);
  if (later == verbs.begin()) return nullptr;
  const FailedVerb& verb = later[-1];
  return verb.time >= turn->time && verb.passed_at.value_or(ended) >= ended ? &verb : nullptr;
}

}  // namespace

Verdict device_removed(const Case& c) {
  for (const End* end : c.connection.ends()) {
    if (end->event("RDMA_CM_EVENT_DEVICE_REMOVAL") == nullptr &&
        !device_failed_under(*end, "IBV_EVENT_DEVICE_FATAL")) {
      continue;
    }
    return Finding{fmt::format("the RDMA device of {} was removed or failed", c.who(*end)),
                   "Look for the reason in that machine's kernel log. The program must destroy all "
                   "it has on the device, and open it again when it is back.",
                   Outcome::local_error};
  }
  return std::nullopt;
}

Verdict port_down(const Case& c) {
  if (!is_failure(c.outcome)) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    if (!device_failed_under(*end, "IBV_EVENT_PORT_ERR")) continue;
    return Finding{fmt::format("the device's port went down at {}", c.who(*end)),
                   "Check the link there with `rdma link` and `ip link`.", Outcome::unreachable};
  }
  return std::nullopt;
}

Verdict resource_limit(const Case& c) {
  const auto found = local_error_among(c, {EMFILE, ENFILE, ENOMEM, ENOBUFS, ENOSPC});
  if (!found) return std::nullopt;
  const bool descriptors = found->error == EMFILE || found->error == ENFILE;
  return Finding{"a limit was reached: " + found->text(c),
                 descriptors ? "Raise `ulimit -n`, or look for descriptors that are never closed."
                             : "Raise `ulimit -l`, or compare the queues asked for with the limits "
                               "in `ibv_devinfo -v`.",
                 Outcome::local_error};
}

Verdict no_device(const Case& c) {
  const auto found = local_error_among(c, {ENODEV});
  if (!found) return std::nullopt;
  return Finding{"there is no RDMA device to use: " + found->text(c),
                 "See `rdma link` for the interfaces that have one, or run the program on the "
                 "software device with `iwarp run`.",
                 Outcome::local_error};
}

Verdict address_in_use(const Case& c) {
  const auto found = local_error_among(c, {EADDRINUSE});
  if (!found) return std::nullopt;
  return Finding{fmt::format("{} is taken: {}", local_address_of(*found->end), found->text(c)),
                 "iWARP shares its ports with TCP: `ss -tanp` shows who has this one.",
                 Outcome::local_error};
}

Verdict address_not_local(const Case& c) {
  const auto found = local_error_among(c, {EADDRNOTAVAIL});
  if (!found || !found->end->visits.empty()) return std::nullopt;
  return Finding{fmt::format("{} is not an address of its machine: {}",
                             local_address_of(*found->end), found->text(c)),
                 "Bind to one that `ip address` shows there, or to the wildcard.",
                 Outcome::local_error};
}

Verdict no_route(const Case& c) {
  if (c.outcome != Outcome::unreachable) return std::nullopt;
  const End& end = *c.witness;
  std::string how;
  if (end.end_status) {
    how = error_text(end.end_status->error);
  } else if (const ProgramEvent* event = failure_event(end)) {
    how = fmt::format("{} with {}", event->name, error_text(event->status));
  } else if (const FailedCall* failed = failed_set_up_call(end)) {
    how = fmt::format("{} from {}", error_text(failed->error), failed->call);
  }
  return Finding{
      fmt::format("{} cannot reach {}: {}", c.who(end), end.remote.value_or("its peer"), how),
      "Check the address, then `ip route get` and `ping` it from that machine."};
}

Verdict verb_failed(const Case& c) {
  if (c.was_established() || !is_failure(c.outcome)) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    const FailedVerb* verb = verb_that_stopped(*end);
    if (verb == nullptr) continue;
    return Finding{fmt::format("{}, so {} {}", verb->text(), c.who(*end),
                               c.outcome == Outcome::rejected ? "rejected the request"
                                                              : "did not finish the set-up"),
                   "Compare what it asks for with the limits in `ibv_devinfo -v`, and with `ulimit "
                   "-l`."};
  }
  return std::nullopt;
}

Verdict call_failed(const Case& c) {
  const auto found = local_error_among(c, {});
  // A synchronous call only repeats what became of the connection.
  if (!found || (found->end->end_status && found->end->end_status->error == found->error &&
                 found->end->end_status->outcome != Outcome::local_error)) {
    return std::nullopt;
  }
  if (!found->end->shows_protocol() && outcome_told_to(*found->end) != Outcome::local_error) {
    return std::nullopt;
  }
  return Finding{found->text(c),
                 found->error == EACCES
                     ? "A port below 1024 needs CAP_NET_BIND_SERVICE."
                     : "Check the call's arguments, and that it comes in its turn.",
                 Outcome::local_error};
}

Verdict gave_up(const Case& c) {
  if (c.outcome != Outcome::local_error || !c.witness->end_status) return std::nullopt;
  const EndStatus& end_status = *c.witness->end_status;
  if (end_status.input == Input::link_error) return std::nullopt;
  return Finding{
      fmt::format("{} {} in {}, {} after it began", c.who(*c.witness),
                  end_status.input == Input::exit ? "exited" : "gave up on the connection",
                  end_status.state.name(),
                  duration_text(end_status.time - c.witness->timeline.front().time)),
      "Its own output should say why. If it has a time limit, the peer may just have been slow."};
}

}  // namespace iwarp::tools::rules
