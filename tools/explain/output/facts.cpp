#include "tools/explain/output/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/common/words.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

std::string mpa_parameters_text(const Connection& connection,
                                const ObservedMpaParameters& mpa_parameters) {
  std::string text =
      fmt::format("revision {}, CRC {}, markers {}, RTR {}", mpa_parameters.revision,
                  mpa_parameters.crc ? "on" : "off", mpa_parameters.markers ? "on" : "off",
                  mpa_parameters.rtr.empty() ? trace::kNone : mpa_parameters.rtr);
  for (const End* end : connection.ends()) {
    if (!end->mpa_parameters || !end->mpa_parameters->ird || !end->mpa_parameters->ord) continue;
    text += fmt::format("; {} IRD {}, ORD {}", name_of(*end->role), *end->mpa_parameters->ird,
                        *end->mpa_parameters->ord);
  }
  return text;
}

// In full, and as text too if it begins as text.
std::string private_data_text(Bytes data) {
  const std::string size = counted(data.size(), "byte");
  const std::string start = quoted(data);
  if (start.ends_with('"')) return fmt::format("{}: {}", size, start);
  if (start.starts_with('"')) return fmt::format("{}: {} 0x{}", size, start, hex_of(data));
  return fmt::format("{}: 0x{}", size, hex_of(data));
}

std::string messages_text(const MessageCounts& counts) {
  return fmt::format("{}, {}, {}, {}", counted(counts.send, "Send"), counted(counts.write, "Write"),
                     counted(counts.read_request, "Read Request"),
                     counted(counts.read_response, "Read Response"));
}

std::string queue_pairs_text(const Connection& connection) {
  const QueuePairFacts& first = *connection.initiator->queue_pair;
  std::string text = fmt::format("{} on {}", name_of(first.service),
                                 connection.transport() == Transport::roce ? "RoCE" : "InfiniBand");
  if (first.path_mtu) text += fmt::format(", path_mtu {}", *first.path_mtu);
  if (first.retry_cnt) text += fmt::format(", retry_cnt {}", *first.retry_cnt);
  for (const End* end : connection.ends()) {
    const QueuePairFacts& queue_pair = *end->queue_pair;
    text += fmt::format("; {} {}", name_of(*end->role), address_of(queue_pair));
    if (queue_pair.rnr_retry) text += fmt::format(", rnr_retry {}", *queue_pair.rnr_retry);
  }
  return text;
}

void add_facts_of_queue_pairs(std::vector<Fact>& facts, const Connection& connection) {
  facts.push_back({"Queue pairs", queue_pairs_text(connection)});
  for (const End* end : connection.ends()) {
    if (!end->cm || end->cm->private_data.empty()) continue;
    facts.push_back({end->role == Role::initiator ? "Request data" : "Reply data",
                     private_data_text(end->cm->private_data)});
  }
}

std::string attributes_text(const TracedQueuePair& queue_pair) {
  std::string text = fmt::format("{} {:#x} on {}", name_of(queue_pair.service), queue_pair.number,
                                 queue_pair.device);
  const auto add = [&](const char* name, const std::optional<std::uint32_t>& value,
                       bool in_hex = false) {
    if (!value) return;
    text += in_hex ? fmt::format(", {} {:#x}", name, *value) : fmt::format(", {} {}", name, *value);
  };
  add("dest_qp_num", queue_pair.dest_qp_num, true);
  if (const std::string host = host_of(queue_pair.destination); !host.empty())
    text += " at " + host;
  add("sq_psn", queue_pair.sq_psn);
  add("rq_psn", queue_pair.rq_psn);
  add("path_mtu", queue_pair.path_mtu);
  add("qp_access_flags", queue_pair.qp_access_flags, true);
  add("timeout", queue_pair.timeout);
  add("retry_cnt", queue_pair.retry_cnt);
  add("rnr_retry", queue_pair.rnr_retry);
  return text;
}

const char* layer_name(std::uint8_t layer) {
  if (layer == wire::Violation::rdmap) return "RDMAP";
  if (layer == wire::Violation::ddp) return "DDP";
  return layer == wire::Violation::mpa ? "MPA" : "undefined";
}

std::string terminate_text(const Terminate& terminate, Role sender) {
  const wire::Violation violation = terminate.violation;
  std::string text = fmt::format("from the {}: {}; layer {} ({}), type {}, code {}",
                                 name_of(sender), wire::describe(violation), violation.layer,
                                 layer_name(violation.layer), violation.type, violation.code);
  if (terminate.siw_layout) text += ", sent in siw's bit layout";
  if (!terminate.offender.empty()) text += "; it quotes " + terminate.offender;
  return text;
}

std::string clocks_text(std::chrono::nanoseconds offset) {
  return fmt::format("the responder's is about {} {}; times are by the initiator's",
                     duration_text(std::chrono::abs(offset)),
                     offset.count() > 0 ? "ahead" : "behind");
}

}  // namespace

std::vector<Fact> facts_of(const Connection& connection) {
  std::vector<Fact> facts;
  if (connection.has_queue_pairs()) add_facts_of_queue_pairs(facts, connection);
  for (const End* end : connection.ends()) {
    if (!end->own_queue_pair || !end->own_queue_pair->dest_qp_num) continue;
    facts.push_back({end->role == Role::initiator ? "Initiator QP" : "Responder QP",
                     attributes_text(*end->own_queue_pair)});
  }
  if (const ObservedMpaParameters* mpa_parameters = connection.find(&End::mpa_parameters)) {
    facts.push_back({"MPA terms", mpa_parameters_text(connection, *mpa_parameters)});
  }
  for (const auto& [label, part] :
       {std::pair{"Request data", &End::request}, std::pair{"Reply data", &End::reply}}) {
    const cm::MpaFrame* frame = connection.find(part);
    if (frame == nullptr || frame->private_data.empty()) continue;
    facts.push_back({label, private_data_text(frame->private_data)});
  }
  if (const auto counts = connection.messages()) {
    facts.push_back({"Messages", messages_text(*counts)});
    const std::uint64_t atomics = connection.total(&SendQueueFacts::atomics).value_or(0);
    if (atomics != 0) facts.back().text += ", " + counted(atomics, "Atomic");
  }
  if (connection.used_shared_memory()) facts.push_back({"Channel", "shared memory"});
  if (const Terminate* terminate = connection.find(&End::terminate)) {
    facts.push_back({"Terminate", terminate_text(*terminate, *connection.terminated_by())});
  }
  if (connection.clock_offset.count() != 0 && !connection.offset_is_remarked) {
    facts.push_back({"Clocks", clocks_text(connection.clock_offset)});
  }
  return facts;
}

std::vector<std::string> gap_sentences(const Gaps& gaps) {
  std::vector<std::string> sentences;
  for (const auto& [lost, noun] :
       {std::pair{gaps.lost_events, "event"}, std::pair{gaps.lost_packets, "whole buffer"}}) {
    if (lost == 0) continue;
    sentences.push_back(
        fmt::format("The tracer lost {}, so steps may be missing.", counted(lost, noun)));
  }
  sentences.insert(sentences.end(), gaps.flaws.begin(), gaps.flaws.end());
  if (gaps.unrelated_tcp != 0) {
    sentences.push_back(fmt::format("Not listed: {}. --port lists those on one port.",
                                    counted(gaps.unrelated_tcp, "unrelated TCP connection")));
  }
  return sentences;
}

std::vector<std::string> note_sentences(std::span<const ProgramNote> notes) {
  std::vector<std::string> sentences;
  std::set<std::pair<std::string_view, bool>> told;
  for (const ProgramNote& note : notes) {
    if (!told.emplace(note.text, note.failed).second) continue;
    const auto in_all = std::ranges::count_if(notes, [&](const ProgramNote& other) {
      return other.text == note.text && other.failed == note.failed;
    });
    std::string who = note.process->id ? note.process->label() : "a program";
    if (in_all > 1) who += fmt::format(" and {} more", in_all - 1);
    const char* lead = note.allowed ? "Failed, but allowed, in" : "Failed in";
    sentences.push_back(fmt::format("{} {}: {}", note.failed ? lead : "Note on", who, note.text));
  }
  return sentences;
}

std::string outcome_label(const Diagnosis& diagnosis) {
  if (diagnosis.allowed) return diagnosis.outcome + ", but allowed";
  if (diagnosis.failed == is_failure(diagnosis.outcome)) return diagnosis.outcome;
  return diagnosis.outcome + (diagnosis.failed ? ", but failed" : ", but harmless");
}

std::string program_of(const Connection& connection, Role role) {
  const End* end = connection.end(role);
  return end != nullptr && end->process ? end->process->label() : "";
}

std::optional<Timestamp> start_of(const Connection& connection) {
  const Timestamp start = connection.start();
  if (start == Timestamp::max()) return std::nullopt;
  return start;
}

std::string time_text(Timestamp time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{std::chrono::sys_days{day}};
  const std::chrono::hh_mm_ss clock{time - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}Z", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::string hex_of(Bytes bytes) { return bytes.empty() ? "" : trace::print_hex(bytes); }

}  // namespace iwarp::tools
