#include "tools/explain/diagnosis/program_notes.hpp"

#include <algorithm>
#include <cerrno>
#include <ranges>
#include <set>
#include <utility>

#include "trace/verb_events.hpp"

namespace iwarp::tools {
namespace {

constexpr std::string_view kUnsupportedVerb = "unsupported_verb";
constexpr std::string_view kVerbFailed = "verb_failed";
constexpr std::string_view kQueueFull = "queue_full";
constexpr std::string_view kOverrun = "cq_overrun";

std::string_view cause_of(const FailedVerb& verb) {
  if (verb.error == EOPNOTSUPP) return kUnsupportedVerb;
  return verb.error == ENOMEM && trace::is_post(verb.verb) ? kQueueFull : kVerbFailed;
}

std::string sentences_on(const FailedVerb& verb) {
  if (cause_of(verb) != kQueueFull) return verb.text() + '.';
  return verb.text() + (verb.reason.empty() ? ": the queue is full." : ".") +
         " A request keeps its place until its completion, or a later one, has been polled.";
}

// Programs probe for features and retry posts, so a failure counts only if it was the end of them.
bool ended_the_program(const Process& process, const FailedVerb& verb) {
  if (&verb != &process.failed_verbs.back() || verb.passed_at) return false;
  if (process.exited_at) return process.exit_status.value_or(0) != 0;
  return process.fully_traced && process.last_seen == verb.time && cause_of(verb) != kQueueFull;
}

// A probe that the program got past matters only if that left it without RDMA.
void add_failed_verbs(std::vector<ProgramNote>& notes,
                      const std::shared_ptr<const Process>& process, bool with_probes) {
  std::set<std::string> told;
  for (const FailedVerb& verb : std::views::reverse(process->failed_verbs)) {
    const std::string_view cause = cause_of(verb);
    if (verb.passed_at && !with_probes && cause != kQueueFull) continue;
    std::string text = sentences_on(verb);
    if (!told.insert(text).second) continue;
    notes.push_back({process, verb.time, std::string{cause}, std::move(text),
                     ended_the_program(*process, verb), cause});
  }
}

void add_overrun(std::vector<ProgramNote>& notes, const std::shared_ptr<const Process>& process) {
  const auto overrun =
      std::ranges::find(process->device_failures, "IBV_EVENT_CQ_ERR", &DeviceFailure::event);
  if (overrun == process->device_failures.end()) return;
  notes.push_back({process, overrun->time, std::string{kOverrun},
                   "A completion queue overran (IBV_EVENT_CQ_ERR), and completions were lost.",
                   false, kOverrun});
}

}  // namespace

void add_program_notes(Report& report, std::vector<ProgramNote> notes,
                       std::span<const std::shared_ptr<const Process>> troubled) {
  for (const auto& process : troubled) {
    add_failed_verbs(notes, process, !report.no_verdict.empty());
    add_overrun(notes, process);
  }
  if (notes.empty()) return;
  std::set<std::pair<const Process*, std::string_view>> shown;
  std::set<std::pair<const Process*, std::string_view>> causes;
  for (const Connection& connection : report.connections) {
    for (const End* end : connection.ends()) {
      for (const std::string& text : end->notes) shown.emplace(end->process.get(), text);
      causes.emplace(end->process.get(), connection.diagnosis.cause);
    }
  }
  std::erase_if(notes, [&](const ProgramNote& note) {
    const Process* process = note.process.get();
    return (!note.failed && shown.contains({process, note.text})) ||
           causes.contains({process, note.kind});
  });
  std::ranges::stable_partition(notes, &ProgramNote::failed);
  report.notes = std::move(notes);
  if (std::ranges::any_of(report.notes, &ProgramNote::failed)) report.no_verdict.clear();
}

bool is_cause_of_notes(std::string_view name) {
  return name == kUnsupportedVerb || name == kVerbFailed || name == kQueueFull;
}

}  // namespace iwarp::tools
