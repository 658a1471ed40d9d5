// The report for people: a table, then the departures and the notes.
#include <fmt/format.h>

#include "cm/mpa_frame.hpp"
#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "tools/probe/report.hpp"

namespace iwarp::tools::probe {
namespace {

constexpr const char* kUnknown = "unknown";

std::string row(std::string_view label, std::string_view value) {
  return fmt::format("  {:<27}{}\n", label, value);
}

std::string heading(std::string_view text, Style style = Style::bold) {
  return '\n' + styled(style, text) + '\n';
}

const char* text_of(Fact fact) {
  if (!fact) return kUnknown;
  return *fact ? "yes" : "no";
}

template <typename Named>
std::string_view name_or_unknown(const std::optional<Named>& value) {
  return value ? name_of(*value) : kUnknown;
}

std::string text_of(Depths depths) {
  const auto depth = [](std::uint16_t value) {
    return value == cm::kUnnegotiated ? "0x3FFF" : std::to_string(value);
  };
  return depth(depths.ird) + '/' + depth(depths.ord);
}

std::string text_of(const std::optional<PrivateDataLimit>& limit, Fact applies) {
  if (!limit) return applies == false ? "not applicable" : kUnknown;
  const char* cause = "all that the RFCs allow";
  if (limit->beyond == Answer::closed) cause = "more is closed without a reply, as stacks do";
  if (limit->beyond == Answer::rejected) cause = "more is rejected, as applications do";
  return fmt::format("{}; {}", counted(limit->bytes, "byte"), cause);
}

std::string depth_rows(const Report& report) {
  if (report.depths.empty()) {
    return row("IRD/ORD", report.enhanced == false ? "not applicable" : kUnknown);
  }
  std::string text;
  for (const DepthTrial& trial : report.depths) {
    text += row("IRD/ORD for " + text_of(trial.offered),
                trial.answered ? text_of(*trial.answered) : name_or_unknown(trial.answer));
  }
  return text;
}

std::string table(const Report& report) {
  return row("MPA revisions",
             fmt::format("1: {}, 2: {}", text_of(report.revision_1), text_of(report.revision_2))) +
         row("Enhanced frame", text_of(report.enhanced)) +
         row("Modes", fmt::format("client-server: {}, peer-to-peer: {}",
                                  text_of(report.client_server), text_of(report.peer_to_peer))) +
         row("RTR types", fmt::format("Send: {}, Write: {}, Read: {}", text_of(report.send_rtr),
                                      text_of(report.write_rtr), text_of(report.read_rtr))) +
         row("CRC", fmt::format("supported: {}, demanded: {}", text_of(report.crc_supported),
                                text_of(report.crc_demanded))) +
         row("Markers",
             fmt::format("on request: {}, demanded: {}", name_or_unknown(report.markers_on_request),
                         text_of(report.markers_demanded))) +
         depth_rows(report) +
         row("Private data, revision 1",
             text_of(report.revision_1_private_data, report.revision_1)) +
         row("Private data, revision 2", text_of(report.revision_2_private_data, report.enhanced)) +
         row("Split request", text_of(report.split_request)) +
         row("Set-up time (median)",
             report.setup_time ? duration_text(*report.setup_time) : kUnknown);
}

std::string malformed_section(const Report& report) {
  if (report.malformed.empty()) return {};
  std::string text = heading("Malformed traffic");
  for (const MalformedTrial& trial : report.malformed) {
    const std::string answer = trial.terminate ? "Terminate " + numbers_of(*trial.terminate)
                                               : std::string{name_or_unknown(trial.answer)};
    text += row(trial.name, fmt::format("{:<18}expected: {}", answer, trial.expected));
  }
  return text;
}

std::string departure_section(const Report& report) {
  if (report.departures.empty()) {
    return report.stopped ? heading("No departure from the RFCs in the checks that were run")
                          : heading("No departure from the RFCs", Style::good);
  }
  std::string text =
      heading(counted(report.departures.size(), "departure") + " from the RFCs", Style::bad);
  for (const auto& [rule, detail] : report.departures) {
    text += row(fmt::format("RFC {} section {}", rule.rfc, rule.section), detail);
  }
  return text;
}

std::string note_section(const Report& report) {
  if (report.notes.empty()) return {};
  std::string text = heading("Notes");
  for (const std::string& note : report.notes) text += "  " + note + '\n';
  return text;
}

}  // namespace

std::string as_text(const Report& report) {
  return fmt::format("{}, after {}\n", styled(Style::bold, report.target),
                     counted(report.connections, "connection")) +
         table(report) + malformed_section(report) + departure_section(report) +
         note_section(report);
}

}  // namespace iwarp::tools::probe
