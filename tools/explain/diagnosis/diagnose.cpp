#include "tools/explain/diagnosis/diagnose.hpp"

#include <algorithm>

#include "tools/explain/diagnosis/program_notes.hpp"
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools {
namespace {

struct Rule {
  const char* cause;  // a promise to scripts, and listed in docs/causes.md
  Verdict (*apply)(const Case&);
};

// The first that applies is the cause, so the particular stand before the general.
constexpr Rule kRules[] = {
    {"injected_fault", rules::injected_fault},
    {"adapter_rule", rules::adapter_rule},
    {"device_removed", rules::device_removed},
    {"port_down", rules::port_down},
    {"resource_limit", rules::resource_limit},
    {"resource_limit", rules::listener_out_of_resources},
    {"no_device", rules::no_device},
    {"address_in_use", rules::address_in_use},
    {"address_not_local", rules::address_not_local},
    {"no_route", rules::no_route},
    {"nothing_listening", rules::nothing_listening},
    {"backlog_full", rules::backlog_full},
    {"listener_closed", rules::listener_closed},
    {"not_iwarp", rules::not_iwarp},
    {"mpa_revision", rules::mpa_revision},
    {"private_data_too_long", rules::private_data_too_long},
    {"mpa_malformed", rules::mpa_malformed},
    {"ird_ord", rules::ird_ord},
    {"peer_to_peer", rules::peer_to_peer},
    {"rtr_type", rules::rtr_type},
    {"markers_refused", rules::markers_refused},
    {"verb_failed", rules::verb_failed},
    {"call_failed", rules::call_failed},
    {"never_accepted", rules::never_accepted},
    {"rejected", rules::rejected},
    {"bad_crc", rules::bad_crc},
    {"bad_marker", rules::bad_marker},
    {"bad_fpdu", rules::bad_fpdu},
    {"wrong_rtr", rules::wrong_rtr},
    {"rtr_stag_zero", rules::rtr_stag_zero},
    {"responder_sent_first", rules::responder_sent_first},
    {"cq_overrun", rules::cq_overrun},
    {"qp_access_flags", rules::qp_access_flags},
    {"mtu_mismatch", rules::mtus_disagree},
    {"remote_access_error", rules::access_denied},
    {"invalid_request", rules::request_invalid},
    {"remote_operation_error", rules::responder_failed},
    {"work_failed", rules::local_work_error},
    {"terminated", rules::terminated},
    {"receiver_not_ready", rules::no_receive},
    {"stale_qpn", rules::stale_qpn},
    {"wrong_gid", rules::wrong_gid},
    {"peer_not_ready", rules::peer_not_ready},
    {"mtu_black_hole", rules::mtu_black_hole},
    {"peer_destroyed", rules::peer_destroyed},
    {"psn_mismatch", rules::psns_disagree},
    {"peer_died", rules::peer_died},
    {"work_cut_off", rules::work_cut_off},
    {"peer_silent", rules::peer_silent},
    {"no_answer", rules::request_not_answered},
    {"work_failed", rules::work_failed},
    {"gave_up", rules::gave_up},
    {"set_up_cut_off", rules::set_up_cut_off},
    {"reset", rules::reset},
    {"closed", rules::closed},
    {"stalled", rules::stalled},
    {"open", rules::open},
};

// For RoCE and InfiniBand, where the wire was seen.
constexpr Rule kQueuePairFailures[] = {
    {"nothing_listening", rules::no_such_service},
    {"never_accepted", rules::cm_never_accepted},
    {"peer_silent", rules::cm_silent},
    {"gave_up", rules::cm_gave_up},
    {"rejected", rules::cm_rejected},
    {"remote_access_error", rules::remote_access_error},
    {"invalid_request", rules::invalid_request},
    {"remote_operation_error", rules::remote_operation_error},
    {"receiver_not_ready", rules::receiver_not_ready},
    {"psn_mismatch", rules::psn_mismatch},
    {"path_mtu", rules::path_mtu},
    {"answers_lost", rules::answers_lost},
    {"packet_lost", rules::packet_lost},
    {"peer_stopped_answering", rules::peer_stopped_answering},
    {"no_answer", rules::no_answer},
};
constexpr Rule kQueuePairEndings[] = {
    {"closed", rules::cm_closed},
    {"stalled", rules::cm_stalled},
    {"open", rules::queue_pairs_open},
};

// A hang is the cause only if the connection itself did not fail.
constexpr Rule kHangs[] = {
    {"event_not_acknowledged", rules::event_not_acknowledged},
    {"never_accepted", rules::not_accepted_yet},
    {"receiver_not_ready", rules::waiting_for_receive},
    {"wait_after_end", rules::wait_after_end},
};

// A verb keeps its spelling.
std::string as_sentence(std::string text) {
  return (text.starts_with("ibv_") ? std::move(text) : capitalised(std::move(text))) + '.';
}

std::string text_of(const Named<Outcome>& outcome) {
  return std::string{outcome ? outcome.name() : kUnknown};
}

std::optional<Diagnosis> first_that_applies(std::span<const Rule> candidates, const Case& c) {
  for (const auto [cause, apply] : candidates) {
    if (Verdict finding = apply(c)) {
      const Named<Outcome>& outcome = finding->outcome ? finding->outcome : c.outcome;
      return Diagnosis{cause, text_of(outcome), finding->fails || is_failure(outcome),
                       as_sentence(std::move(finding->summary)), std::move(finding->advice)};
    }
  }
  return std::nullopt;
}

Diagnosis unexplained(const Case& c) {
  std::string seen = "the input does not show what became of it";
  if (c.witness != nullptr && c.witness->end_status) {
    seen = fmt::format("at {}, {}", c.who(*c.witness), c.witness->end_status->reason);
  } else if (c.witness != nullptr && !c.witness->application.events.empty()) {
    const ProgramEvent& last = c.witness->application.events.back();
    seen = fmt::format("{} got {} with status {}", c.who(*c.witness), last.name, last.status);
  }
  return {.outcome = text_of(c.outcome),
          .failed = is_failure(c.outcome),
          .summary = as_sentence("the cause is unknown: " + seen),
          .advice = "Give explain a trace of both ends, or a packet capture."};
}

// A trace may show a failure that left no mark on the wire.
std::optional<Diagnosis> cause_of(const Case& c) {
  if (c.connection.has_queue_pairs()) {
    if (auto found = first_that_applies(kQueuePairFailures, c)) return found;
    if (!is_failure(c.outcome)) return first_that_applies(kQueuePairEndings, c);
  }
  return first_that_applies(kRules, c);
}

// People search for the status that their program printed.
void name_status(const Case& c, Diagnosis& diagnosis) {
  for (const auto& [end, event] : c.failures) {
    if (event->is_completion() && diagnosis.summary.find(event->name) == std::string::npos)
      diagnosis.summary += ' ' + as_sentence(fmt::format("{} got {}", c.who(*end), event->name));
  }
}

void diagnose_one(Connection& connection, const Surroundings& surroundings) {
  const Case c{connection, surroundings};
  std::optional<Diagnosis> found = cause_of(c);
  Diagnosis diagnosis = found ? std::move(*found) : unexplained(c);
  name_status(c, diagnosis);
  for (const auto remarks_on : {rules::remarks_on_queue_pairs, rules::remarks_on}) {
    for (std::string& remark : remarks_on(c)) {
      connection.remarks.push_back(as_sentence(std::move(remark)));
    }
  }
  if (std::optional<Diagnosis> hang = first_that_applies(kHangs, c); hang && diagnosis.failed) {
    connection.remarks.push_back(std::move(hang->summary));
  } else if (hang) {
    diagnosis = std::move(*hang);
    diagnosis.failed = true;
  }
  connection.diagnosis = std::move(diagnosis);
}

// Programs try addresses and ports until one works.
bool is_a_probe(const Connection& connection, const Surroundings& surroundings) {
  const End& end = *connection.ends().front();
  if (end.shows_protocol() || end.connected_at || !end.process || !end.faults.empty()) return false;
  const FailedCall* failed = failed_set_up_call(end);
  if (failed == nullptr)
    return end.application.events.empty() && !end.application.offered_private_data;
  return end.role == Role::responder &&
         surroundings.activity_of(*end.process).last_success > failed->time;
}

}  // namespace

void diagnose(Report& report, std::span<const Listener> listeners) {
  const Surroundings surroundings{report.connections, listeners};
  for (Connection& connection : report.connections) {
    if (!is_a_probe(connection, surroundings)) diagnose_one(connection, surroundings);
  }
  std::erase_if(report.connections,
                [](const Connection& connection) { return connection.diagnosis.summary.empty(); });
}

bool is_cause(std::string_view name) {
  const auto has_it = [name](std::span<const Rule> table) {
    return std::ranges::any_of(table, [name](const Rule& rule) { return rule.cause == name; });
  };
  return has_it(kRules) || has_it(kQueuePairFailures) || has_it(kHangs) || name == kUnknown ||
         is_cause_of_notes(name);
}

}  // namespace iwarp::tools
