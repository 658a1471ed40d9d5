#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/common/columns.hpp"
#include "tools/common/words.hpp"
#include "tools/status/output.hpp"
#include "tools/status/stalls.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::live {
namespace {

std::string table(std::initializer_list<const char*> headings, std::vector<Row> rows) {
  if (rows.empty()) return {};
  Row& first = *rows.emplace(rows.begin());
  for (const char* heading : headings) first.push_back({heading, Style::bold});
  for (Row& row : rows) row.front().text.insert(0, "  ");
  return '\n' + in_columns(rows);
}

std::string listeners_table(const status::Snapshot& snapshot) {
  std::vector<Row> rows;
  rows.reserve(snapshot.listeners.size());
  for (const status::Listener& listener : snapshot.listeners) {
    rows.push_back({{listener.local.to_string()},
                    {listener.is_by_hand ? "by hand" : "rdma_cm"},
                    {std::to_string(listener.requests)}});
  }
  return table({"LISTENER", "MADE", "REQUESTS NOT TAKEN"}, std::move(rows));
}

std::string connections_table(const status::Snapshot& snapshot) {
  std::vector<Row> rows;
  rows.reserve(snapshot.connections.size());
  for (const status::Connection& connection : snapshot.connections) {
    rows.push_back({{std::to_string(connection.number)},
                    {trace::parse_cm_state(connection.state)},
                    {age_text(connection.in_state)},
                    {connection.local.to_string()},
                    {connection.remote.to_string()},
                    {std::string{connection.is_by_hand ? "by hand" : "rdma_cm"} +
                     (connection.uses_shared_memory ? ", in shared memory" : "") +
                     (connection.is_muted ? ", muted by a fault" : "")}});
  }
  return table({"CONNECTION", "STATE", "FOR", "LOCAL", "PEER", "MADE"}, std::move(rows));
}

const char* words_for(status::Wait wait) {
  switch (wait) {
    case status::Wait::peer_receive: return "a receive at the peer";
    case status::Wait::peer_rtr: return "the peer's RTR";
    case status::Wait::retries: return "its retries to run out";
    case status::Wait::rts: return "RTS";
    default: return "an answer";
  }
}

std::string doings_of(const status::QueuePair& queue_pair) {
  std::vector<std::string> doings;
  if (queue_pair.failure != 0)
    doings.push_back(std::string{"failed with "} + trace::parse_wc_status(queue_pair.failure));
  if (queue_pair.has_overrun) doings.emplace_back("its completion queue overran");
  if (queue_pair.wait != status::Wait::none) {
    doings.push_back(fmt::format("{} waits for {} ({})", escaped(queue_pair.oldest_operation),
                                 words_for(queue_pair.wait), age_text(queue_pair.waited)));
  }
  if (queue_pair.lacks_receive)
    doings.push_back(
        fmt::format("a message waits for a receive ({})", age_text(queue_pair.lacked)));
  return fmt::format("{}", fmt::join(doings, "; "));
}

std::string peer_cell(const status::QueuePair& queue_pair) {
  if (queue_pair.peer_number == 0)
    return queue_pair.peer == Address{} ? "-" : queue_pair.peer.to_string();
  if (queue_pair.peer == Address{}) return "itself";
  const bool has_id = queue_pair.cm_remote != Address{};
  return fmt::format("{} at {}", queue_pair.peer_number,
                     (has_id ? queue_pair.cm_remote : queue_pair.peer).to_string());
}

std::string queue_pairs_table(const status::Snapshot& snapshot) {
  std::vector<Row> rows;
  rows.reserve(snapshot.queue_pairs.size());
  for (const status::QueuePair& queue_pair : snapshot.queue_pairs) {
    rows.push_back(
        {{std::to_string(queue_pair.number)},
         {type_text(queue_pair.type)},
         {state_text(queue_pair.state)},
         {peer_cell(queue_pair)},
         {queue_pair.connection != 0 ? std::to_string(queue_pair.connection) : "-"},
         {std::to_string(queue_pair.sends)},
         {std::to_string(queue_pair.receives) + (queue_pair.shares_receives ? " shared" : "")},
         {std::to_string(queue_pair.unpolled)},
         {doings_of(queue_pair)}});
  }
  return table({"QP", "TYPE", "STATE", "PEER", "CONNECTION", "SENDS", "RECEIVES", "UNPOLLED", ""},
               std::move(rows));
}

std::string waits_text(const status::Snapshot& snapshot) {
  std::string text;
  for (const status::BlockedCall& call : snapshot.calls)
    text += fmt::format("  A thread has been in {} for {}.\n", escaped(call.name),
                        age_text(call.waited));
  for (const status::HeldEvent& event : snapshot.events) {
    text += fmt::format("  {} has been unacknowledged for {}.\n",
                        trace::parse_rdma_cm_event(event.type), age_text(event.held));
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace

std::string as_text(const std::vector<Program>& programs) {
  if (programs.empty())
    return "No program of this user has a queue pair or an rdma_cm id under iwarp.\n";
  const Diagnosis diagnosis{programs};
  std::string text;
  for (const Program& program : programs) {
    if (!text.empty()) text += '\n';
    text += styled(Style::bold, program.label()) + '\n';
    for (const Stall& stall : diagnosis.stalls_of(program)) {
      text +=
          fmt::format("  {} {}.\n    Try: {}\n", styled(Style::bad, std::string{stall.cause} + ':'),
                      stall.summary, stall.advice);
    }
    for (const status::Reply& reply : program.replies) {
      const status::Snapshot& snapshot = reply.snapshot;
      text += fmt::format("  On {}: {}, {}, {}\n", escaped(snapshot.device),
                          counted(snapshot.listeners.size(), "listener"),
                          counted(snapshot.connections.size(), "connection"),
                          counted(snapshot.queue_pairs.size(), "queue pair"));
      text += listeners_table(snapshot) + connections_table(snapshot) +
              queue_pairs_table(snapshot) + waits_text(snapshot);
    }
  }
  return text;
}

}  // namespace iwarp::tools::live
