// The report for a terminal. Whatever came from a trace is escaped on its way out.
#include <fmt/format.h>

#include <map>

#include "tools/common/terminal.hpp"
#include "tools/explain/evidence/words.hpp"
#include "tools/explain/output/output.hpp"
#include "tools/explain/output/timeline.hpp"

namespace iwarp::tools {
namespace {

constexpr std::size_t kColumnWidth = 34;

std::string styled_outcome(const std::string& outcome) {
  if (outcome == kUnknown) return outcome;
  return styled(is_failure(outcome) ? Style::bad : Style::good, escaped(outcome));
}

std::string verdict(const Connection& connection) {
  const auto address = [&](Role role) {
    return escaped(connection.address_of(role).value_or("unknown"));
  };
  return fmt::format(
      "{}  {}\n  {}\n",
      styled(Style::bold, address(Role::initiator) + " -> " + address(Role::responder)),
      styled_outcome(connection.diagnosis.outcome), escaped(connection.diagnosis.summary));
}

std::string facts(const Connection& connection) {
  std::string text;
  if (const auto terms = connection.find(&End::terms)) {
    text +=
        fmt::format("  Terms: MPA revision {}, CRC {}, markers {}, RTR {}\n", terms->revision,
                    terms->crc ? "on" : "off", terms->markers ? "on" : "off", escaped(terms->rtr));
  }
  if (const auto counts = connection.messages()) {
    text +=
        fmt::format("  Messages: {}, {}, {}, {}\n", counted(counts->send, "Send"),
                    counted(counts->write, "Write"), counted(counts->read_request, "Read Request"),
                    counted(counts->read_response, "Read Response"));
  }
  for (const std::string& note : connection.notes()) text += "  Note: " + escaped(note) + '\n';
  return text;
}

std::string heading(const Connection& connection) {
  std::string text;
  for (const End* end : connection.ends()) {
    if (!text.empty()) text = fmt::format("{:<{}} ", text, kColumnWidth - 1);
    text += name_of(*end->role);
    if (end->process) text += ' ' + escaped(end->process->label());
  }
  return styled(Style::faint, fmt::format("{:>11}  {}", "ms", text)) + '\n';
}

std::string line_for(const Moment& moment) {
  std::string line;
  switch (moment.kind) {
    case Moment::Kind::state: line = styled(Style::bold, escaped(moment.text)); break;
    case Moment::Kind::sent: line = "  sends " + escaped(moment.text); break;
    case Moment::Kind::received: line = "  gets " + escaped(moment.text); break;
    case Moment::Kind::detail: line = "  " + escaped(moment.text); break;
    case Moment::Kind::trouble: line = "  " + styled(Style::bad, escaped(moment.text)); break;
  }
  if (!moment.aside.empty()) line += ' ' + styled(Style::faint, escaped(moment.aside));
  return line;
}

// The initiator on the left and the responder on the right.
std::string ladder(const Connection& connection) {
  std::string text = heading(connection);
  const Timestamp start = connection.start();
  for (const auto& [role, moment] : timeline_of(connection)) {
    const std::chrono::duration<double, std::milli> elapsed = moment.time - start;
    const bool on_the_right = role == Role::responder && connection.initiator;
    text +=
        fmt::format("{}  {}{}\n", styled(Style::faint, fmt::format("{:11.3f}", elapsed.count())),
                    std::string(on_the_right ? kColumnWidth : 0, ' '), line_for(moment));
  }
  return text;
}

std::string count_outcomes(const Report& report) {
  if (report.connections.empty()) return "No iWARP connections were recorded.\n";
  std::map<std::string, std::size_t> counts;
  for (const Connection& connection : report.connections) ++counts[connection.diagnosis.outcome];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [outcome, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, styled_outcome(outcome)));
  }
  const bool has_steps = counts.size() > counts.count(std::string{kUnknown});
  const std::string legend =
      styled(Style::faint, "* inferred: the kernel's TCP took this step unseen") + '\n';
  return fmt::format("{}{}: {}\n", has_steps ? legend : "",
                     counted(report.connections.size(), "connection"), fmt::join(parts, ", "));
}

std::string warning_of(std::uint64_t lost, std::string_view noun) {
  if (lost == 0) return {};
  return styled(Style::bad,
                fmt::format("The tracer lost {}, so steps may be missing.", counted(lost, noun))) +
         '\n';
}

}  // namespace

std::string as_text(const Connection& connection) {
  return verdict(connection) + facts(connection) + '\n' + ladder(connection);
}

std::string totals_as_text(const Report& report) {
  return count_outcomes(report) + warning_of(report.gaps.lost_events, "event") +
         warning_of(report.gaps.lost_packets, "whole buffer");
}

std::string as_text(const Report& report) {
  std::string text;
  for (const Connection& connection : report.connections) text += as_text(connection) + '\n';
  return text + totals_as_text(report);
}

}  // namespace iwarp::tools
