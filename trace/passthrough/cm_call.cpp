#include "trace/passthrough/cm_call.hpp"

#include "trace/passthrough/forwarding.hpp"

namespace iwarp::trace::passthrough {
namespace {

thread_local const CmCall* innermost = nullptr;

TraceId trace_id_of(const ConnectionPtr& connection) { return Registry{}.trace_id_of(connection); }

// Where librdmacm is linked with -Bsymbolic-functions, we do not see it fetch the events of a
// synchronous id. It leaves the last one in the id.
void record_event_left_in(const ConnectionPtr& connection) {
  const auto event = Registry{}.take_unnoted_event(connection);
  if (event) cm_event(trace_id_of(connection), connection->cm_id(), event->type, event->status);
}

// Datagram events keep theirs in the same place.
Bytes private_data_of(const rdma_cm_event& event) {
  const rdma_conn_param& parameters = event.param.conn;
  if (parameters.private_data == nullptr) return {};
  return {static_cast<const std::byte*>(parameters.private_data), parameters.private_data_len};
}

}  // namespace

CmCall::CmCall(const char* name, const rdma_cm_id* id, Blocks blocks, const TraceId& asked)
    : name_{name}, trace_id_{asked} {
  if (id != nullptr) record_safely([&] { connection_ = Registry{}.track(id); });
  enter(blocks);
}

// An id that was never used, such as the one with which librdmacm probes the kernel, goes
// unrecorded.
CmCall::CmCall(const char* name, const rdma_cm_id* id, Destroying) : name_{name}, destroys_{true} {
  record_safely([&] { connection_ = Registry{}.begin_destroying(id); });
  enter(connection_ ? Blocks::maybe : Blocks::never);
}

void CmCall::enter(Blocks blocks) {
  record_safely([&] { update_trace_id(); });
  if (blocks == Blocks::maybe) wait_.emplace(name_, trace_id_);
  outer_ = std::exchange(innermost, this);
}

CmCall::~CmCall() { innermost = outer_; }

ConnectionPtr CmCall::current() { return innermost != nullptr ? innermost->connection_ : nullptr; }

void CmCall::connects(const rdma_cm_id& id, const rdma_conn_param* parameters) {
  if (id.verbs == nullptr || (id.qp == nullptr && parameters == nullptr)) return;
  const QpKey qp = id.qp != nullptr ? key_of(id.qp) : QpKey{id.verbs->device, parameters->qp_num};
  record_safely([&] { Registry{}.attach(qp, connection_); });
}

void CmCall::update_trace_id() {
  const TraceId now = trace_id_of(connection_);
  trace_id_.node = now.node;
  if (now.local != Address{}) trace_id_.local = now.local;
  if (now.remote != Address{}) trace_id_.remote = now.remote;
}

void CmCall::yields(const rdma_cm_id& id) {
  record_safely([&] { connection_ = Registry{}.track(&id); });
  connects(id, nullptr);
}

int CmCall::returns(int result) {
  const int error = error_in(result);
  if (destroys_ && !connection_) return result;
  record_safely([&] {
    if (!connection_) return;
    record_event_left_in(connection_);
    update_trace_id();
    if (destroys_) Registry{}.forget(connection_);
  });
  if (wait_) {
    wait_->rename(trace_id_);
    wait_->ends_with(error);
    wait_.reset();
  }
  record_safely([&] { cm_call(trace_id_, connection_ ? connection_->cm_id() : 0, name_, error); });
  return result;
}

// The id stays valid until the event is acknowledged, even if its destruction has begun.
void record_event(const rdma_cm_event& event) {
  const bool is_new = event.event == RDMA_CM_EVENT_CONNECT_REQUEST;
  ConnectionPtr connection = is_new ? nullptr : Registry{}.find(event.id);
  if (!connection) connection = Registry{}.track(event.id);
  Registry{}.note_event(connection, event.event);
  cm_event(trace_id_of(connection), connection->cm_id(), event.event, event.status,
           private_data_of(event));
  if (event.event == RDMA_CM_EVENT_DEVICE_REMOVAL && event.id->verbs != nullptr) {
    device(event.id->verbs->device->name, DeviceChange::removed);
  }
}

}  // namespace iwarp::trace::passthrough
