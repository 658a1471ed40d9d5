#include "tools/common/json_writer.hpp"
#include "tools/status/output.hpp"
#include "tools/status/stalls.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::live {
namespace {

std::optional<std::string> if_known(const Address& address) {
  return only_if(address != Address{}, address.to_string());
}

void write_members(JsonWriter& json, const Stall& stall) {
  json.key("cause").value(stall.cause);
  json.key("summary").value(stall.summary);
  json.key("try").value(stall.advice);
  json.key("queue_pair").value(stall.queue_pair);
  json.key("connection").value(stall.connection);
}

void write_members(JsonWriter& json, const status::Listener& listener) {
  json.key("local").value(if_known(listener.local));
  json.key("by_hand").value(listener.is_by_hand);
  json.key("requests").value(listener.requests);
}

void write_members(JsonWriter& json, const status::Connection& connection) {
  json.key("number").value(connection.number);
  json.key("state").value(trace::parse_cm_state(connection.state));
  json.key("state_ms").value(connection.in_state);
  json.key("local").value(if_known(connection.local));
  json.key("peer").value(if_known(connection.remote));
  json.key("by_hand").value(connection.is_by_hand);
  json.key("shared_memory").value(connection.uses_shared_memory);
  json.key("muted").value(connection.is_muted);
}

void write_members(JsonWriter& json, const status::QueuePair& queue_pair) {
  json.key("number").value(queue_pair.number);
  json.key("type").value(type_text(queue_pair.type));
  json.key("state").value(state_text(queue_pair.state));
  json.key("failure").value(
      only_if(queue_pair.failure != 0, trace::parse_wc_status(queue_pair.failure)));
  json.key("overrun").value(queue_pair.has_overrun);
  json.key("connection").value(only_if(queue_pair.connection != 0, queue_pair.connection));
  json.key("connected").value(queue_pair.is_connected);
  json.key("peer").value(if_known(queue_pair.peer));
  json.key("peer_queue_pair").value(only_if(queue_pair.peer_number != 0, queue_pair.peer_number));
  json.key("cm_local").value(if_known(queue_pair.cm_local));
  json.key("cm_peer").value(if_known(queue_pair.cm_remote));
  json.key("sends").value(queue_pair.sends);
  json.key("receives").value(queue_pair.receives);
  json.key("shared_receives").value(queue_pair.shares_receives);
  json.key("unpolled").value(queue_pair.unpolled);
  json.key("message_waiting_ms").value(only_if(queue_pair.lacks_receive, queue_pair.lacked));
  if (queue_pair.wait == status::Wait::none) return json.key("oldest_send").value(nullptr);
  json.key("oldest_send").object([&] {
    json.key("wr_id").value(queue_pair.oldest_id);
    json.key("operation").value(queue_pair.oldest_operation);
    json.key("waits_for").value(name_of(queue_pair.wait));
    json.key("waiting_ms").value(queue_pair.waited);
  });
}

void write_members(JsonWriter& json, const status::BlockedCall& call) {
  json.key("call").value(call.name);
  json.key("waiting_ms").value(call.waited);
}

void write_members(JsonWriter& json, const status::HeldEvent& event) {
  json.key("event").value(trace::parse_rdma_cm_event(event.type));
  json.key("held_ms").value(event.held);
}

template <typename Record>
void write_list(JsonWriter& json, const char* name, const std::vector<Record>& records) {
  json.key(name).objects(records, [&](const Record& record) { write_members(json, record); });
}

void write_device(JsonWriter& json, const status::Snapshot& snapshot) {
  json.key("name").value(snapshot.device);
  write_list(json, "listeners", snapshot.listeners);
  write_list(json, "connections", snapshot.connections);
  write_list(json, "queue_pairs", snapshot.queue_pairs);
  write_list(json, "blocked_calls", snapshot.calls);
  write_list(json, "unacknowledged_events", snapshot.events);
}

void write_program(JsonWriter& json, const Program& program, const Diagnosis& diagnosis) {
  json.key("pid").value(program.pid);
  json.key("name").value(program.name);
  write_list(json, "stalls", diagnosis.stalls_of(program));
  json.key("devices").array([&] {
    for (const status::Reply& reply : program.replies)
      json.object([&] { write_device(json, reply.snapshot); });
  });
}

}  // namespace

std::string as_json(const std::vector<Program>& programs) {
  const Diagnosis diagnosis{programs};
  JsonWriter json;
  json.object([&] {
    json.key("processes").objects(programs, [&](const Program& program) {
      write_program(json, program, diagnosis);
    });
  });
  return json.take() + '\n';
}

}  // namespace iwarp::tools::live
