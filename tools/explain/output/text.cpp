#include "tools/explain/output/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "tools/explain/output/durations.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/ladder_text.hpp"
#include "tools/explain/output/prose.hpp"
#include "tools/explain/output/rds.hpp"

namespace iwarp::tools {
namespace {

constexpr std::size_t kNumbersShown = 6;
constexpr std::size_t kGroupNotesShown = 5;

void append_item(std::string& items, std::string_view item) {
  items.append(items.empty() ? "" : ", ").append(item);
}

// Such as "2 rejected, 1 refused".
std::string outcome_counts(const Listing& listing, bool failed) {
  std::map<std::string_view, std::size_t> counts;
  for (const Entry& entry : listing.entries) {
    const Diagnosis& diagnosis = entry.connection->diagnosis;
    if (diagnosis.failed != failed) continue;
    const bool is_excused = !failed && is_failure(diagnosis.outcome);
    ++counts[is_excused ? std::string_view{"harmless"} : diagnosis.outcome];
  }
  std::string items;
  for (const auto& [outcome, count] : counts)
    append_item(items, fmt::format("{} {}", count, outcome));
  return items;
}

std::string totals_sentence(const Listing& listing) {
  const std::size_t listed = listing.entries.size();
  const std::size_t all = listing.report->connections.size();
  if (all == 0) return "No RDMA connections were recorded.";
  if (listed == 0) return fmt::format("The filters match none of {}.", counted(all, "connection"));

  const auto failures = std::ranges::count_if(
      listing.entries, [](const Entry& entry) { return entry.connection->diagnosis.failed; });
  std::string items;
  if (failures > 0) items = fmt::format("{} failed ({})", failures, outcome_counts(listing, true));
  const auto allowed = std::ranges::count_if(
      listing.entries, [](const Entry& entry) { return entry.connection->diagnosis.allowed; });
  if (allowed > 0) items += fmt::format(" of which {} allowed", allowed);
  if (const std::string others = outcome_counts(listing, false); !others.empty()) {
    append_item(items, others);
  }
  return fmt::format("{}{}: {}", listed == all ? "" : fmt::format("{} of ", listed),
                     counted(all, "connection"), items);
}

Style style_of(const Diagnosis& diagnosis) {
  if (diagnosis.failed) return Style::bad;
  return diagnosis.outcome == kUnknown ? Style::plain : Style::good;
}

std::string headline(const Entry& entry, std::size_t similar, std::size_t width) {
  const Diagnosis& diagnosis = entry.connection->diagnosis;
  const auto address = [&](Role role) {
    return escaped(entry.connection->address_of(role).value_or(std::string{kUnknown}));
  };
  const std::string number = fmt::format("#{}", entry.number);
  const std::string outcome = escaped(outcome_label(diagnosis));
  std::string who = address(Role::initiator) + " -> " + address(Role::responder);
  if (similar > 0) who += fmt::format("  and {} similar", similar);

  const std::string lead = styled(Style::bold, number) + ' ' + styled(style_of(diagnosis), outcome);
  if (fmt::format("{} {}  {}", number, outcome, who).size() <= width) {
    return fmt::format("{}  {}\n", lead, who);
  }
  return lead + '\n' + paragraph("   ", who, width);
}

std::string diagnosis_lines(const Connection& connection, std::size_t width) {
  const Diagnosis& diagnosis = connection.diagnosis;
  std::string text = paragraph("   ", diagnosis.summary, width);
  if (!diagnosis.advice.empty()) text += paragraph("   Try: ", diagnosis.advice, width);
  for (const std::string& note : connection.notes()) text += paragraph("   Note: ", note, width);
  return text;
}

// Those that the group's example lacks.
std::string further_notes(const Group& group, std::size_t width) {
  std::vector<std::string> seen = group.front().connection->notes();
  const std::size_t enough = seen.size() + kGroupNotesShown;
  std::string text;
  for (const Entry& entry : group) {
    for (const std::string& note : entry.connection->notes()) {
      if (std::ranges::find(seen, note) != seen.end()) continue;
      if (seen.size() == enough) return text + "   There are more notes; --json has them all.\n";
      text += paragraph(fmt::format("   Note on #{}: ", entry.number), note, width);
      seen.push_back(note);
    }
  }
  return text;
}

std::string group_text(const Group& group, std::size_t width) {
  const std::size_t similar = group.size() - 1;
  std::string text =
      headline(group.front(), similar, width) + diagnosis_lines(*group.front().connection, width);
  if (similar == 0) return text;

  std::string numbers;
  for (std::size_t place = 1; place <= std::min(similar, kNumbersShown); ++place) {
    append_item(numbers, fmt::format("#{}", group[place].number));
  }
  if (similar > kNumbersShown) numbers += fmt::format(" and {} more", similar - kNumbersShown);
  return text + further_notes(group, width) + paragraph("   Similar: ", numbers, width);
}

std::string stays_text(const End& end) {
  std::string items;
  for (const auto& [state, duration, visits] : stays_of(end)) {
    append_item(items, state);
    if (duration) items += ' ' + duration_text(*duration);
    if (visits > 1) items += fmt::format(" in {} visits", visits);
  }
  const Duration silence = end.observed_until - end.visits.back().entered;
  if (end.last_state() != State::closed && silence.count() > 0) {
    items += fmt::format(" (the input ends {} later)", duration_text(silence));
  }
  return items;
}

}  // namespace

std::string verdict_as_text(const Entry& entry, std::size_t width) {
  return group_text({entry}, width);
}

std::string evidence_as_text(const Connection& connection, std::size_t width) {
  std::string text;
  const auto add = [&](std::string_view label, std::string_view fact) {
    text += paragraph(fmt::format("   {:<14}", label), fact, width);
  };
  add("Cause", connection.diagnosis.cause);
  if (const auto start = start_of(connection)) add("Began", time_text(*start));
  for (const Fact& fact : facts_of(connection)) add(fact.label, fact.text);

  bool any_inferred = false;
  for (const End* end : connection.ends()) {
    if (end->visits.empty()) continue;
    add(end->role == Role::initiator ? "Initiator" : "Responder", stays_text(*end));
    any_inferred |= std::ranges::any_of(end->visits, &Visit::inferred);
  }
  text += '\n' + ladder_as_text(connection, width);
  if (!any_inferred) return text;
  return text + styled_paragraph(
                    Style::faint,
                    "* inferred: the step was not seen, and is timed when it became known", width);
}

std::string listing_as_text(const Listing& listing, std::size_t width) {
  std::string text = styled_paragraph(Style::bold, totals_sentence(listing), width);
  for (const std::string& gap : gap_sentences(listing.report->gaps))
    text += paragraph("", gap, width);
  for (const std::string& note : note_sentences(listing.notes)) text += paragraph("", note, width);
  text += rds_as_text(listing, width);
  for (const Group& group : groups_of(listing)) text += '\n' + group_text(group, width);

  if (listing.entries.empty()) return text;
  text += '\n';
  if (listing.entries.size() == 1)
    return text + evidence_as_text(*listing.entries[0].connection, width);
  return text + styled_paragraph(Style::faint, "Add --connection N to see the steps of #N.", width);
}

}  // namespace iwarp::tools
