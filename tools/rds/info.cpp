// iwarp rds info. The tables and their headings follow rds-info's.
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/rds/commands.hpp"
#include "tools/rds/console.hpp"
#include "tools/rds/json.hpp"
#include "tools/rds/nodes.hpp"

namespace iwarp::tools::rds {
namespace {

using Cells = std::vector<std::string>;

Cells cells(const auto&... values) { return {escaped(fmt::format("{}", values))...}; }

// `cells_of` makes a row of each item.
std::string table(const char* title, const Cells& headings, const auto& items, auto cells_of) {
  std::vector<Cells> rows{headings};
  for (const auto& item : items) rows.push_back(cells_of(item));
  std::vector<std::size_t> widths(headings.size());
  for (const Cells& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  std::string text = fmt::format("\n{}:\n", title);
  for (const Cells& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at)
      text += fmt::format("  {:>{}}", row[at], widths[at]);
    text += '\n';
  }
  return text;
}

std::string flags_of(const Snapshot::Connection& connection) {
  return {connection.sending ? 's' : '-',
          connection.state == Snapshot::State::connecting ? 'c' : '-',
          connection.state == Snapshot::State::up ? 'C' : '-'};
}

std::string queue_table(const char* title, const std::vector<Snapshot::Message>& queue) {
  return table(title, {"LPort", "RemoteAddr", "RPort", "Seq", "Bytes"}, queue, [](const auto& m) {
    return cells(m.local_port, m.peer.to_string(), m.remote_port, m.sequence, m.size);
  });
}

std::string as_text(const Snapshot& node, const InfoRequest& request) {
  const std::string device = node.device.empty() ? "no device" : escaped(node.device);
  std::string text =
      styled(Style::bold, fmt::format("Node {} on {}", node.node.to_string(), device)) + '\n';
  if (request.wants(Table::counters)) {
    text += table("Counters", {"CounterName", "Value"}, node.counters,
                  [](const auto& counter) { return cells(counter.name, counter.value); });
  }
  if (request.wants(Table::sockets)) {
    text +=
        table("RDS Sockets", {"BPort", "SndBuf", "RcvBuf", "SndQueued", "RcvQueued", "Congested"},
              node.ports, [](const auto& p) {
                return cells(p.port, p.send_buffer, p.receive_buffer, p.send_queued,
                             p.receive_queued, p.congested ? "yes" : "no");
              });
  }
  if (request.wants(Table::connections)) {
    text +=
        table("RDS Connections", {"RemoteAddr", "NextTX", "NextRX", "Flg", "Reconnects"},
              node.connections, [](const auto& c) {
                return cells(c.peer.to_string(), c.next_tx, c.next_rx, flags_of(c), c.reconnects);
              });
  }
  if (request.wants(Table::send_queue)) text += queue_table("Send Message Queue", node.send_queue);
  if (request.wants(Table::retransmit_queue)) {
    text += queue_table("Retransmit Message Queue", node.retransmit_queue);
  }
  if (request.wants(Table::receive_queue)) {
    text += queue_table("Receive Message Queue", node.receive_queue);
  }
  return text;
}

// Nothing if it does not run.
std::optional<Snapshot> ask(const Address& node) {
  try {
    return iwarp::rds::fetch_snapshot(node);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::connection_refused) return std::nullopt;
    throw std::runtime_error{
        fmt::format("cannot read the node {}: {}", node.to_string(), error.code().message())};
  }
}

}  // namespace

int perform(const InfoRequest& request) {
  const std::vector<Address> addresses =
      request.node ? std::vector{resolve_node(*request.node, iwarp::rds::kDefaultNodePort)}
                   : iwarp::rds::running_nodes();
  std::vector<Snapshot> nodes;
  bool all_answered = true;
  for (const Address& address : addresses) {
    try {
      if (std::optional<Snapshot> node = ask(address)) nodes.push_back(std::move(*node));
    } catch (const std::runtime_error& error) {
      say(error.what());  // one that is stuck must not hide the others
      all_answered = false;
    }
  }
  if (nodes.empty() && all_answered) {
    if (request.node) throw std::runtime_error{"you run no node at " + addresses[0].to_string()};
    if (!request.json) say("you run no RDS node in this network namespace");
  }

  if (request.json) {
    print_now(as_json(nodes, request));
  } else {
    for (const Snapshot& node : nodes) {
      print_now((&node == nodes.data() ? "" : "\n") + as_text(node, request));
    }
  }
  return all_answered ? kExitOk : kExitCouldNotWork;
}

}  // namespace iwarp::tools::rds
