// What the tracer remembers of the program's objects, in order to name the connection in an event.
//
// The program may free an id on one thread while a call with it is still returning on another. So
// an id is read only under the registry's lock, and no longer once its destruction has begun.
#pragma once

#include <rdma/rdma_cma.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "trace/trace_id.hpp"

namespace iwarp::trace::passthrough {

// An rdma_cm id. It outlives the id for as long as a call or a queue pair refers to it.
class Connection {
 public:
  explicit Connection(const rdma_cm_id* id) : id_{id}, trace_id_{.node = next_node_number()} {}

  // Safe without the lock.
  std::uint64_t cm_id() const { return reinterpret_cast<std::uintptr_t>(id_); }

 private:
  friend class Registry;

  const rdma_cm_id* const id_;
  TraceId trace_id_;
  bool being_destroyed_ = false;
  std::optional<rdma_cm_event_type> last_event_;
};
using ConnectionPtr = std::shared_ptr<Connection>;

// A completion names its queue pair by number, which is unique within a device.
using QpKey = std::pair<const ibv_device*, std::uint32_t>;
inline QpKey key_of(const ibv_qp* qp) { return {qp->context->device, qp->qp_num}; }

// Holds the lock on the one registry. Nothing is recorded under it, since recording can block.
class Registry {
 public:
  struct CmEvent {
    rdma_cm_event_type type;
    int status;
  };

  Registry();

  // For an id that is in use. It gets its node number when first seen.
  ConnectionPtr track(const rdma_cm_id* id);
  // Null if the id was never seen.
  ConnectionPtr find(const rdma_cm_id* id);
  ConnectionPtr begin_destroying(const rdma_cm_id* id);
  void forget(const ConnectionPtr& connection);
  // With the addresses that the id has by now. Empty for a null connection.
  TraceId trace_id_of(const ConnectionPtr& connection);

  void note_event(const ConnectionPtr& connection, rdma_cm_event_type type);
  // The event that a call has left in a synchronous id, unless it has been noted.
  std::optional<CmEvent> take_unnoted_event(const ConnectionPtr& connection);

  void attach(const QpKey& qp, const ConnectionPtr& connection);
  TraceId trace_id_of(const QpKey& qp);
  // True if that is a change.
  bool note_state(const QpKey& qp, ibv_qp_state state);
  // What is known of a queue pair is taken out before it is destroyed, because its number can then
  // be used again at once, and put back if it survives.
  struct QueuePair {
    ConnectionPtr connection;
    ibv_qp_state state = IBV_QPS_RESET;
  };
  QueuePair take(const QpKey& qp);
  void put_back(const QpKey& qp, QueuePair known);

  // Which fields the completions of an extended CQ have. Reading another is undefined.
  void note_fields(const ibv_cq_ex* cq, std::uint64_t fields);
  std::uint64_t fields_of(const ibv_cq_ex* cq);

 private:
  struct Tables {
    std::mutex mutex;
    std::unordered_map<const rdma_cm_id*, ConnectionPtr> ids;
    std::map<QpKey, QueuePair> queue_pairs;
    // An entry is overwritten by the next CQ at that address, and never read in between.
    std::unordered_map<const ibv_cq_ex*, std::uint64_t> completion_fields;
  };
  static Tables& the_tables();

  Tables& tables_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace iwarp::trace::passthrough
