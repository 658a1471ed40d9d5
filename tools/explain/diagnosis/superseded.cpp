#include "tools/explain/diagnosis/superseded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <variant>

#include "tools/explain/diagnosis/program_view.hpp"

namespace iwarp::tools {
namespace {

// A process, and the process or the listening address that it has to do with.
using Sides = std::pair<const Process*, std::variant<const Process*, std::string>>;

struct Working {
  Timestamp time;
  std::size_t number;
};

class WorkingConnections {
 public:
  explicit WorkingConnections(std::span<const Connection> connections) {
    std::size_t number = 0;
    for (const Connection& connection : connections) {
      ++number;
      if (std::ranges::none_of(connection.ends(), &End::was_established)) continue;
      for (const End* end : connection.ends()) add(connection, *end, number);
    }
  }

  // The number of one that the sides of this attempt had after it.
  std::optional<std::size_t> after(const Connection& attempt) const {
    const End* initiator = attempt.end(Role::initiator);
    const End* responder = attempt.end(Role::responder);
    if (initiator == nullptr || !initiator->process || !initiator->remote) return std::nullopt;
    Sides sides{initiator->process.get(), *initiator->remote};
    if (responder != nullptr && responder->process) sides.second = responder->process.get();
    const auto found = latest_.find(sides);
    const auto ended = ended_at(*initiator);
    if (found == latest_.end() || !ended || found->second.time < *ended) return std::nullopt;
    return found->second.number;
  }

 private:
  // Between two processes it may have begun earlier. An address may have changed hands.
  void add(const Connection& connection, const End& end, std::size_t number) {
    if (!end.process || end.timeline.empty()) return;
    const End* peer = connection.end(other_than(*end.role));
    if (peer != nullptr && peer->process && peer->process != end.process)
      keep({end.process.get(), peer->process.get()},
           {ended_at(end).value_or(Timestamp::max()), number});
    if (end.role == Role::initiator && end.remote)
      keep({end.process.get(), *end.remote}, {end.timeline.front().time, number});
  }

  void keep(Sides sides, Working working) {
    Working& latest = latest_.try_emplace(std::move(sides), working).first->second;
    if (working.time > latest.time) latest = working;
  }

  std::map<Sides, Working> latest_;
};

bool was_turned_down(const Connection& connection) {
  const std::string& cause = connection.diagnosis.cause;
  return cause == "rejected" || cause == "nothing_listening";
}

}  // namespace

void excuse_superseded(std::span<Connection> connections) {
  if (std::ranges::none_of(connections, was_turned_down)) return;
  const WorkingConnections working{connections};
  for (Connection& connection : connections) {
    const auto number = was_turned_down(connection) ? working.after(connection) : std::nullopt;
    if (!number) continue;
    Diagnosis& diagnosis = connection.diagnosis;
    diagnosis = {.cause = "superseded",
                 .outcome = diagnosis.outcome,
                 .summary = fmt::format("{} The two sides then had the working connection #{}, so "
                                        "this is no failure.",
                                        diagnosis.summary, *number)};
  }
}

}  // namespace iwarp::tools
