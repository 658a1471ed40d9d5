// The report for scripts. docs/probe.md describes each key.
#include <nlohmann/json.hpp>

#include "tools/probe/report.hpp"

namespace iwarp::tools::probe {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(bool value) { return value; }
Json json_of(const std::string& text) { return text; }
Json json_of(Answer answer) { return name_of(answer); }
Json json_of(Markers markers) { return name_of(markers); }
Json json_of(Depths depths) { return {{"ird", depths.ird}, {"ord", depths.ord}}; }
Json json_of(std::chrono::nanoseconds time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}
Json json_of(wire::Violation cause) {
  return {{"layer", cause.layer}, {"type", cause.type}, {"code", cause.code}};
}
Json json_of(const PrivateDataLimit& limit);

template <typename Value>
Json json_of(const std::optional<Value>& value) {
  return value ? json_of(*value) : Json(nullptr);
}

Json json_of(const PrivateDataLimit& limit) {
  return {{"limit", limit.bytes}, {"beyond", json_of(limit.beyond)}};
}

Json json_of(const DepthTrial& trial) {
  return {{"offered", json_of(trial.offered)},
          {"answer", json_of(trial.answer)},
          {"answered", json_of(trial.answered)}};
}

Json json_of(const MalformedTrial& trial) {
  return {{"sent", trial.name},
          {"expected", trial.expected},
          {"answer", json_of(trial.answer)},
          {"terminate", json_of(trial.terminate)}};
}

Json json_of(const Departure& departure) {
  return {{"rule", departure.rule.name},
          {"rfc", departure.rule.rfc},
          {"section", departure.rule.section},
          {"detail", departure.detail}};
}

template <typename Value>
Json json_of(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(json_of(value));
  return list;
}

}  // namespace

std::string as_json(const Report& report) {
  Json json;
  json["schema"] = 1;
  json["target"] = report.target;
  json["connections"] = report.connections;
  json["stopped"] = json_of(report.stopped);
  json["mpa"] = {{"revision_1", json_of(report.revision_1)},
                 {"revision_2", json_of(report.revision_2)},
                 {"enhanced", json_of(report.enhanced)},
                 {"client_server", json_of(report.client_server)},
                 {"peer_to_peer", json_of(report.peer_to_peer)},
                 {"split_request", json_of(report.split_request)}};
  json["rtr"] = {{"send", json_of(report.send_rtr)},
                 {"write", json_of(report.write_rtr)},
                 {"read", json_of(report.read_rtr)}};
  json["crc"] = {{"supported", json_of(report.crc_supported)},
                 {"demanded", json_of(report.crc_demanded)}};
  json["markers"] = {{"on_request", json_of(report.markers_on_request)},
                     {"demanded", json_of(report.markers_demanded)}};
  json["ird_ord"] = json_of(report.depths);
  json["private_data"] = {{"revision_1", json_of(report.revision_1_private_data)},
                          {"revision_2", json_of(report.revision_2_private_data)}};
  json["setup_us"] = json_of(report.setup_time);
  json["malformed"] = json_of(report.malformed);
  json["departures"] = json_of(report.departures);
  json["notes"] = json_of(report.notes);
  return json.dump(2) + '\n';
}

}  // namespace iwarp::tools::probe
