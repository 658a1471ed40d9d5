// What a queue pair's Requester, Responder and channel share. The queue pair locks it.
#pragma once

#include <infiniband/verbs.h>

#include <functional>
#include <memory>
#include <optional>

#include "trace/rdma_events.hpp"
#include "trace/trace_id.hpp"
#include "transport/core/channel.hpp"
#include "transport/core/device.hpp"
#include "transport/core/queues/completion_queue.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::core {

struct Termination {
  wire::Violation violation;
  bool was_sent = false;
};

// The part that a reset forgets.
struct ContextState {
  ibv_qp_attr attributes{.qp_state = IBV_QPS_RESET, .path_mtu = IBV_MTU_4096, .port_num = 1};
  int attributes_given = 0;           // the masks so far
  std::optional<Access> peer_rights;  // if the queue pair has limits of its own
  std::uint32_t agreed_mtu = 0;       // the smaller one in bytes, if the two ends differ
  trace::TraceId trace_id;
  std::shared_ptr<const trace::TraceId> call;  // on roce0, the rdma_cm id that has offered it
  Habits noted;
  // A hint: the shared memory into which the channel will write the next request. Its cache lines
  // can travel while that is checked and queued.
  const void* next_slot = nullptr;
  std::optional<Stop> failure;             // it takes effect before the lock is released
  Status failed_with = Status::success;    // if a request was the cause
  std::optional<Termination> termination;  // if a Terminate has ended its stream

  trace::TraceId call_id() const { return call ? *call : trace::TraceId{}; }
};

struct Context : ContextState {
  std::shared_ptr<Domain> domain;
  std::function<void(ibv_event_type)> on_event;
  ibv_qp_type type = IBV_QPT_RC;
  std::uint32_t number = 0;
  void* user_context = nullptr;  // goes into each completion
  QueuePairCounters counters;

  Device* its_device = &domain->device();

  void reset() { static_cast<ContextState&>(*this) = {}; }
  Device& device() const { return *its_device; }
  const Profile& profile() const { return device().profile(); }
  ibv_qp_state state() const { return attributes.qp_state; }
  bool is_reliable() const { return type == IBV_QPT_RC; }
  Accessor accessor() const { return {domain.get(), number, peer_rights}; }

  // As the profile's, but each note is left only once.
  bool allows(Habit habit);
  // The first reason counts.
  void fail(Stop why) { failure = failure.value_or(why); }
  void raise(ibv_event_type event) const;
  // False if there was no room, for which the queue pair fails.
  template <typename AddDetails>
  bool complete(CompletionSource& source, std::uint64_t id, Operation operation, Status status,
                std::uint32_t length, std::uint64_t retires, AddDetails add_details) {
    if (status != Status::success || trace::records_messages()) [[unlikely]] {
      trace::completion(trace_id, {number, id, name_of(operation), length}, to_verbs(status));
    }
    const bool had_room = source.push(retires, [&](WorkCompletion& completion) {
      completion.id = id;
      completion.status = status;
      completion.operation = operation;
      completion.length = length;
      completion.queue_pair = number;
      completion.context = user_context;
      add_details(completion);
    });
    if (!had_room) fail(Stop::overflow);
    return had_room;
  }
};

}  // namespace iwarp::core
