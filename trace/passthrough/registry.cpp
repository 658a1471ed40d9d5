#include "trace/passthrough/registry.hpp"

#include "trace/id_addresses.hpp"
#include "trace/probes/fork.hpp"

namespace iwarp::trace::passthrough {

Registry::Tables& Registry::the_tables() {
  // The program's threads may use it until the process is gone.
  static Tables* const never_destroyed = [] {
    constexpr auto kUnlock = [] { the_tables().mutex.unlock(); };
    static constinit ForkHandlers handlers{[] { the_tables().mutex.lock(); }, kUnlock, kUnlock};
    auto* tables = new Tables;
    on_fork(ForkOrder::tracer, handlers);
    return tables;
  }();
  return *never_destroyed;
}

Registry::Registry() : tables_{the_tables()}, lock_{tables_.mutex} {}

ConnectionPtr Registry::track(const rdma_cm_id* id) {
  ConnectionPtr& known = tables_.ids[id];
  // A new id can have the address of one whose destruction has yet to return.
  if (!known || known->being_destroyed_) known = std::make_shared<Connection>(id);
  return known;
}

ConnectionPtr Registry::find(const rdma_cm_id* id) {
  const auto found = tables_.ids.find(id);
  return found != tables_.ids.end() ? found->second : nullptr;
}

ConnectionPtr Registry::begin_destroying(const rdma_cm_id* id) {
  ConnectionPtr connection = find(id);
  trace_id_of(connection);
  if (connection) connection->being_destroyed_ = true;
  return connection;
}

void Registry::forget(const ConnectionPtr& connection) {
  if (find(connection->id_) == connection) tables_.ids.erase(connection->id_);
}

TraceId Registry::trace_id_of(const ConnectionPtr& connection) {
  if (!connection) return {};
  if (!connection->being_destroyed_) {
    connection->trace_id_.local = local_address(*connection->id_);
    connection->trace_id_.remote = remote_address(*connection->id_);
  }
  return connection->trace_id_;
}

void Registry::note_event(const ConnectionPtr& connection, rdma_cm_event_type type) {
  connection->last_event_ = type;
}

// No call completes with the same event as the one before it, so the type tells them apart.
std::optional<Registry::CmEvent> Registry::take_unnoted_event(const ConnectionPtr& connection) {
  const rdma_cm_event* event = connection->being_destroyed_ ? nullptr : connection->id_->event;
  if (event == nullptr || event->event == connection->last_event_) return std::nullopt;
  note_event(connection, event->event);
  return CmEvent{event->event, event->status};
}

void Registry::attach(const QpKey& qp, const ConnectionPtr& connection) {
  tables_.queue_pairs[qp].connection = connection;
}

// The addresses are not read anew: the program may be changing the id on another thread.
TraceId Registry::trace_id_of(const QpKey& qp) {
  const auto found = tables_.queue_pairs.find(qp);
  if (found == tables_.queue_pairs.end() || !found->second.connection) return {};
  return found->second.connection->trace_id_;
}

bool Registry::note_state(const QpKey& qp, ibv_qp_state state) {
  return std::exchange(tables_.queue_pairs[qp].state, state) != state;
}

Registry::QueuePair Registry::take(const QpKey& qp) {
  auto entry = tables_.queue_pairs.extract(qp);
  return entry ? std::move(entry.mapped()) : QueuePair{};
}

void Registry::put_back(const QpKey& qp, QueuePair known) {
  tables_.queue_pairs[qp] = std::move(known);
}

void Registry::note_fields(const ibv_cq_ex* cq, std::uint64_t fields) {
  tables_.completion_fields[cq] = fields;
}

std::uint64_t Registry::fields_of(const ibv_cq_ex* cq) {
  const auto found = tables_.completion_fields.find(cq);
  return found != tables_.completion_fields.end() ? found->second : 0;
}

}  // namespace iwarp::trace::passthrough
