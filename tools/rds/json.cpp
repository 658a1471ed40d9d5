#include "tools/rds/json.hpp"

#include "tools/common/json_writer.hpp"

namespace iwarp::tools::rds {
namespace {

using iwarp::rds::Snapshot;

constexpr int kSchema = 1;

const char* name_of(Snapshot::State state) {
  if (state == Snapshot::State::up) return "up";
  return state == Snapshot::State::connecting ? "connecting" : "down";
}

void write_members(JsonWriter& json, const Snapshot::Port& port) {
  json.key("port").value(port.port);
  json.key("send_buffer").value(port.send_buffer);
  json.key("receive_buffer").value(port.receive_buffer);
  json.key("send_queued").value(port.send_queued);
  json.key("receive_queued").value(port.receive_queued);
  json.key("congested").value(port.congested);
}

void write_members(JsonWriter& json, const Snapshot::Connection& connection) {
  const bool is_down = connection.state == Snapshot::State::down;
  json.key("peer").value(connection.peer.to_string());
  json.key("state").value(name_of(connection.state));
  json.key("initiator").value(only_if(!is_down, connection.initiator));
  json.key("sending").value(connection.sending);
  json.key("next_tx").value(connection.next_tx);
  json.key("next_rx").value(connection.next_rx);
  json.key("reconnects").value(connection.reconnects);
}

void write_members(JsonWriter& json, const Snapshot::Message& message) {
  json.key("peer").value(message.peer.to_string());
  json.key("local_port").value(message.local_port);
  json.key("remote_port").value(message.remote_port);
  json.key("sequence").value(only_if(message.sequence != 0, message.sequence));
  json.key("bytes").value(message.size);
}

void write_node(JsonWriter& json, const Snapshot& node, const InfoRequest& request) {
  json.key("node").value(node.node.to_string());
  json.key("device").value(only_if(!node.device.empty(), node.device));
  if (request.wants(Table::counters)) {
    json.key("counters").object([&] {
      for (const Snapshot::Counter& counter : node.counters) {
        json.escaped_key(counter.name).value(counter.value);
      }
    });
  }
  const auto add = [&](Table table, const char* key, const auto& rows) {
    if (!request.wants(table)) return;
    json.key(key).objects(rows, [&](const auto& row) { write_members(json, row); });
  };
  add(Table::sockets, "sockets", node.ports);
  add(Table::connections, "connections", node.connections);
  add(Table::send_queue, "send_queue", node.send_queue);
  add(Table::retransmit_queue, "retransmit_queue", node.retransmit_queue);
  add(Table::receive_queue, "receive_queue", node.receive_queue);
}

}  // namespace

std::string as_json(const std::vector<Snapshot>& nodes, const InfoRequest& request) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(kSchema);
    json.key("nodes").objects(nodes,
                              [&](const Snapshot& node) { write_node(json, node, request); });
  });
  return json.take() + '\n';
}

std::string as_json(const StressResult& result) {
  const Tally total = result.total();
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(kSchema);
    json.key("sent").value(total.sent);
    json.key("received").value(total.received);
    json.key("lost").value(result.lost());
    json.key("duplicated").value(total.duplicated);
    json.key("reordered").value(total.reordered);
    json.key("altered").value(total.altered);
    json.key("reconnects").value(result.active.reconnects);
    json.key("finished").value(result.finished);
    json.key("verified").value(result.verified);
    json.key("bytes").value(total.bytes_received);
    json.key("seconds").value(result.seconds);
    json.key("rtt_us").value(total.mean_round_trip_us());
    json.key("device").value(only_if(!result.device.empty(), result.device));
  });
  return json.take() + '\n';
}

}  // namespace iwarp::tools::rds
