// The report for scripts. docs/probe.md describes each key.
#include "tools/common/json_writer.hpp"
#include "tools/probe/report.hpp"

namespace iwarp::tools::probe {
namespace {

template <typename Enumeration>
std::optional<std::string_view> name_or_null(std::optional<Enumeration> value) {
  return value ? std::optional{name_of(*value)} : std::nullopt;
}

void write_depths(JsonWriter& json, const std::optional<Depths>& maybe) {
  json.object_or_null(maybe, [&](Depths depths) {
    json.key("ird").value(depths.ird);
    json.key("ord").value(depths.ord);
  });
}

void write_limit(JsonWriter& json, const std::optional<PrivateDataLimit>& maybe) {
  json.object_or_null(maybe, [&](const PrivateDataLimit& limit) {
    json.key("limit").value(limit.bytes);
    json.key("beyond").value(name_or_null(limit.beyond));
  });
}

void write_features(JsonWriter& json, const Report& report) {
  const auto group = [&](std::string_view name, auto fill) {
    json.break_line();
    json.key(name).object(fill);
  };
  group("mpa", [&] {
    json.key("revision_1").value(report.revision_1);
    json.key("revision_2").value(report.revision_2);
    json.key("enhanced").value(report.enhanced);
    json.key("client_server").value(report.client_server);
    json.key("peer_to_peer").value(report.peer_to_peer);
    json.key("split_request").value(report.split_request);
  });
  group("rtr", [&] {
    json.key("send").value(report.send_rtr);
    json.key("write").value(report.write_rtr);
    json.key("read").value(report.read_rtr);
  });
  group("crc", [&] {
    json.key("supported").value(report.crc_supported);
    json.key("demanded").value(report.crc_demanded);
  });
  group("markers", [&] {
    json.key("on_request").value(name_or_null(report.markers_on_request));
    json.key("demanded").value(report.markers_demanded);
  });
  group("private_data", [&] {
    write_limit(json.key("revision_1"), report.revision_1_private_data);
    write_limit(json.key("revision_2"), report.revision_2_private_data);
  });
}

void write_lists(JsonWriter& json, const Report& report) {
  json.key("ird_ord").objects(report.depths, [&](const DepthTrial& trial) {
    write_depths(json.key("offered"), trial.offered);
    json.key("answer").value(name_or_null(trial.answer));
    write_depths(json.key("answered"), trial.answered);
  });
  json.key("malformed").objects(report.malformed, [&](const MalformedTrial& trial) {
    json.key("sent").value(trial.name);
    json.key("expected").value(trial.expected);
    json.key("answer").value(name_or_null(trial.answer));
    json.key("terminate").object_or_null(trial.terminate, [&](wire::Violation cause) {
      json.key("layer").value(cause.layer);
      json.key("type").value(cause.type);
      json.key("code").value(cause.code);
    });
  });
  json.key("departures").objects(report.departures, [&](const Departure& departure) {
    json.key("rule").value(departure.rule.name);
    json.key("rfc").value(departure.rule.rfc);
    json.key("section").value(departure.rule.section);
    json.key("detail").value(departure.detail);
  });
  json.key("notes").value(report.notes);
}

}  // namespace

std::string as_json(const Report& report) {
  std::optional<std::int64_t> setup_us;
  if (report.setup_time) {
    setup_us = std::chrono::round<std::chrono::microseconds>(*report.setup_time).count();
  }
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(1);
    json.key("target").value(report.target);
    json.key("connections").value(report.connections);
    json.key("stopped").value(report.stopped);
    json.key("setup_us").value(setup_us);
    write_features(json, report);
    write_lists(json, report);
  });
  return json.take() + '\n';
}

}  // namespace iwarp::tools::probe
