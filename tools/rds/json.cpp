#include "tools/rds/json.hpp"

#include <nlohmann/json.hpp>

namespace iwarp::tools::rds {
namespace {

using iwarp::rds::Snapshot;
using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

std::string text_of(const Json& document) {
  return document.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

const char* name_of(Snapshot::State state) {
  if (state == Snapshot::State::up) return "up";
  return state == Snapshot::State::connecting ? "connecting" : "down";
}

Json json_of(const Snapshot::Port& port) {
  return {{"port", port.port},
          {"send_buffer", port.send_buffer},
          {"receive_buffer", port.receive_buffer},
          {"send_queued", port.send_queued},
          {"receive_queued", port.receive_queued},
          {"congested", port.congested}};
}

Json json_of(const Snapshot::Connection& connection) {
  const bool is_down = connection.state == Snapshot::State::down;
  return {{"peer", connection.peer.to_string()},
          {"state", name_of(connection.state)},
          {"initiator", is_down ? Json{} : Json(connection.initiator)},
          {"sending", connection.sending},
          {"next_tx", connection.next_tx},
          {"next_rx", connection.next_rx},
          {"reconnects", connection.reconnects}};
}

Json json_of(const Snapshot::Message& message) {
  return {{"peer", message.peer.to_string()},
          {"local_port", message.local_port},
          {"remote_port", message.remote_port},
          {"sequence", message.sequence == 0 ? Json{} : Json(message.sequence)},
          {"bytes", message.size}};
}

Json json_of(const Snapshot& node, const InfoRequest& request) {
  Json json{{"node", node.node.to_string()},
            {"device", node.device.empty() ? Json{} : Json(node.device)}};
  const auto add = [&](Table table, const char* key, const auto& rows) {
    if (!request.wants(table)) return;
    Json& array = json[key] = Json::array();
    for (const auto& row : rows) array.push_back(json_of(row));
  };
  if (request.wants(Table::counters)) {
    for (const auto& [name, value] : node.counters) json["counters"][name] = value;
  }
  add(Table::sockets, "sockets", node.ports);
  add(Table::connections, "connections", node.connections);
  add(Table::send_queue, "send_queue", node.send_queue);
  add(Table::retransmit_queue, "retransmit_queue", node.retransmit_queue);
  add(Table::receive_queue, "receive_queue", node.receive_queue);
  return json;
}

}  // namespace

std::string as_json(const std::vector<Snapshot>& nodes, const InfoRequest& request) {
  Json all = Json::array();
  for (const Snapshot& node : nodes) all.push_back(json_of(node, request));
  return text_of({{"schema", kSchema}, {"nodes", all}});
}

std::string as_json(const StressResult& result) {
  const Tally total = result.total();
  const std::optional<double> round_trip = total.mean_round_trip_us();
  return text_of({{"schema", kSchema},
                  {"sent", total.sent},
                  {"received", total.received},
                  {"lost", result.lost()},
                  {"duplicated", total.duplicated},
                  {"reordered", total.reordered},
                  {"altered", total.altered},
                  {"reconnects", result.active.reconnects},
                  {"finished", result.finished},
                  {"verified", result.verified},
                  {"bytes", total.bytes_received},
                  {"seconds", result.seconds},
                  {"rtt_us", round_trip ? Json(*round_trip) : Json{}},
                  {"device", result.device.empty() ? Json{} : Json(result.device)}});
}

}  // namespace iwarp::tools::rds
