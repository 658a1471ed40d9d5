// One call of librdmacm, from its entry to its result.
#pragma once

#include <optional>

#include "trace/call_events.hpp"
#include "trace/passthrough/registry.hpp"

namespace iwarp::trace::passthrough {

enum class Blocks : bool { never, maybe };

class CmCall {
 public:
  // The id is null if the call is to make one. `asked` has the addresses among the call's
  // arguments, which the id does not hold yet, and never will if the call fails.
  CmCall(const char* name, const rdma_cm_id* id, Blocks blocks, const TraceId& asked = {});
  struct Destroying {};
  CmCall(const char* name, const rdma_cm_id* id, Destroying);
  CmCall(const CmCall&) = delete;
  CmCall& operator=(const CmCall&) = delete;
  ~CmCall();

  // The connection of the innermost call that this thread is in, or null. librdmacm calls verbs
  // and waits for events on its behalf.
  static ConnectionPtr current();

  // The queue pair that the call connects: the id's own, or else the one in `parameters`.
  void connects(const rdma_cm_id& id, const rdma_conn_param* parameters);
  // The id that the call has produced, with its queue pair if it has one.
  void yields(const rdma_cm_id& id);
  // Records the result, and returns it.
  int returns(int result);

 private:
  void enter(Blocks blocks);
  void update_trace_id();

  const char* name_;
  ConnectionPtr connection_;
  TraceId trace_id_;
  bool destroys_ = false;
  std::optional<Wait> wait_;
  const CmCall* outer_ = nullptr;
};

// An event that librdmacm has handed out.
void record_event(const rdma_cm_event& event);

}  // namespace iwarp::trace::passthrough
