#include "transport/dropin/faults.hpp"

#include "trace/cm_events.hpp"
#include "transport/dropin/cm/commands.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {
namespace {

faults::Plan& the_plan() { return *the_adapter()->settings().link.faults; }

// What a program has already must stay usable, for it to shut down.
bool needs_the_device(Verb verb) {
  return verb <= Verb::create_qp || verb == Verb::bind_addr || verb == Verb::listen;
}

// The same for every context.
ibv_context_ops working_operations;

template <auto operation, Verb verb, typename Request>
int failing_post(ibv_qp* qp, Request* list, Request** bad) {
  const int error = error_of([&] { fail_if_due(verb, *self(qp).core); });
  if (error == 0) return (working_operations.*operation)(qp, list, bad);
  if (bad != nullptr) *bad = list;
  return error;
}

int failing_poll_cq(ibv_cq* cq, int wanted, ibv_wc* out) {
  const int error = error_of([] { fail_if_due(Verb::poll_cq); });
  return error != 0 ? -error : working_operations.poll_cq(cq, wanted, out);
}

int failing_req_notify_cq(ibv_cq* cq, int solicited_only) {
  const int error = error_of([] { fail_if_due(Verb::req_notify_cq); });
  return error != 0 ? error : working_operations.req_notify_cq(cq, solicited_only);
}

void fail_if_chosen(Verb verb, const trace::TraceId& trace_id, const faults::Target& target) {
  if (device_is_removed() && needs_the_device(verb)) throw_error(ENODEV, name_of(verb));
  if (const faults::Fault* fault = the_plan().for_next_call(verb, target)) {
    trace::fault(trace_id, fault->spec.c_str(), name_of(fault->action));
    throw_error(fault->error, name_of(verb));
  }
}

// The program's threads may be calling it.
template <typename Function>
void replace_if_failing(Verb verb, Function*& operation, std::type_identity_t<Function>* failing) {
  if (the_plan().fails(verb)) std::atomic_ref{operation}.store(failing);
}

}  // namespace

void fail_if_due(Verb verb, const trace::TraceId& trace_id) {
  if (!the_plan().is_empty())
    fail_if_chosen(verb, trace_id, {{{{trace_id.local, trace_id.remote}}}});
}

void fail_if_due(Verb verb, core::QueuePair& queue_pair) {
  if (the_plan().is_empty()) return;
  faults::Target target;
  queue_pair.serve([&] { target = connect::target_of(queue_pair.context()); });
  fail_if_chosen(verb, queue_pair.trace_id(), target);
}

void add_failing_operations(verbs_context& context) {
  ibv_context_ops& operations = context.context.ops;
  static std::once_flag once;
  std::call_once(once, [&] { working_operations = operations; });
  replace_if_failing(Verb::post_send, operations.post_send,
                     failing_post<&ibv_context_ops::post_send, Verb::post_send>);
  replace_if_failing(Verb::post_recv, operations.post_recv,
                     failing_post<&ibv_context_ops::post_recv, Verb::post_recv>);
  replace_if_failing(Verb::poll_cq, operations.poll_cq, failing_poll_cq);
  replace_if_failing(Verb::req_notify_cq, operations.req_notify_cq, failing_req_notify_cq);
}

void add_failing_operations_everywhere() { for_every_context(add_failing_operations); }

const faults::Fault* outage() { return the_plan().outage().cause(); }

bool device_is_removed() {
  const faults::Fault* cause = outage();
  return cause != nullptr && cause->action == faults::Action::remove;
}

void announce_outage(const faults::Fault& cause, bool begins) {
  if (const auto event = connect::event_of(cause, begins)) raise_in_every_context(*event);
  if (begins && cause.action == faults::Action::remove) tell_ids_of_removal();
}

}  // namespace iwarp::dropin
