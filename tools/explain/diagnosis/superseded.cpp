#include "tools/explain/diagnosis/superseded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <variant>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/surroundings.hpp"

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
  std::optional<std::size_t> after(const Connection& attempt, const Surroundings& around) const {
    const End* initiator = attempt.end(Role::initiator);
    const End* responder = attempt.end(Role::responder);
    if (initiator == nullptr || !initiator->process || !initiator->remote) return std::nullopt;
    const auto ended = ended_at(*initiator);
    if (!ended) return std::nullopt;
    std::vector<Sides::second_type> peers{*initiator->remote};
    if (responder != nullptr && responder->process) {
      peers.emplace_back(responder->process.get());
    } else {
      for (const Listener* listener : around.listeners_for(*initiator->remote))
        peers.emplace_back(listener->process.get());
    }
    for (const auto& peer : peers) {
      const auto found = latest_.find({initiator->process.get(), peer});
      if (found != latest_.end() && found->second.time >= *ended) return found->second.number;
    }
    return std::nullopt;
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

bool was_dropped(const Connection& connection) {
  const std::string& cause = connection.diagnosis.cause;
  return cause == "rejected" || cause == "nothing_listening" || cause == "gave_up";
}

}  // namespace

void excuse_superseded(std::span<Connection> connections, std::span<const Listener> listeners) {
  if (std::ranges::none_of(connections, was_dropped)) return;
  const WorkingConnections working{connections};
  const Surroundings surroundings{connections, listeners};
  for (Connection& connection : connections) {
    const auto number =
        was_dropped(connection) ? working.after(connection, surroundings) : std::nullopt;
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
