#include "transport/core/profile.hpp"

#include <cerrno>

namespace iwarp::core {
namespace {

using namespace std::chrono_literals;

// Reasons of InfiniBand's connection manager.
constexpr int kInvalidServiceId = 8;
constexpr int kConsumerReject = 28;

constexpr Profile kForgivingIwarp{
    .name = "iwarp0",
    .node_type = IBV_NODE_RNIC,
    .transport = IBV_TRANSPORT_IWARP,
    .first_state = IBV_QPS_RESET,
    .usual = {Habit::psn_mismatch, Habit::mtu_mismatch, Habit::locked_memory_limit},
    .extends_iwarp = true,
    .reports_connect_response = true,
    .reports_timewait_exit = true,
    .status_of_reject = kConsumerReject,
    .status_of_refusal = -ECONNREFUSED,
    .least_wait_for_start = 4s,
    // Programs that post a few more requests than they need, and finish with those that have
    // completed, lean on the time that an adapter's retries take.
    .least_wait_after_loss = 500ms,
    .least_wait_for_receive = 4s};

constexpr Profile kStrictIwarp{
    .name = "iwarp0",
    .node_type = IBV_NODE_RNIC,
    .transport = IBV_TRANSPORT_IWARP,
    .first_state = IBV_QPS_INIT,
    // iWARP's verbs have fewer states and attributes than InfiniBand's.
    .usual = {Habit::incomplete_attributes, Habit::skipped_state, Habit::receive_in_reset,
              Habit::locked_memory_limit},
    .refused = {Habit::connected_before_listen, Habit::no_receive_posted,
                Habit::responder_sent_first, Habit::read_sink_not_remote_writable,
                Habit::read_with_ord_zero, Habit::send_with_immediate, Habit::connected_by_hand,
                Habit::domain_freed_before_region, Habit::no_such_queue_pair,
                Habit::send_queue_never_signaled, Habit::atomic_operation,
                Habit::read_with_several_sinks},
    .status_of_reject = -ECONNREFUSED,
    .status_of_refusal = -ECONNREFUSED};

constexpr Profile kForgivingRoce = [] {
  Profile profile = kForgivingIwarp;
  profile.name = "roce0";
  profile.node_type = IBV_NODE_CA;
  profile.transport = IBV_TRANSPORT_IB;
  profile.usual = {Habit::responder_sent_first,   Habit::read_sink_not_remote_writable,
                   Habit::send_with_immediate,    Habit::connected_by_hand,
                   Habit::no_such_queue_pair,     Habit::atomic_operation,
                   Habit::read_with_several_sinks};
  profile.status_of_refusal = kInvalidServiceId;
  profile.wait_for_unreliable_receive = 50ms;
  return profile;
}();

constexpr Profile kStrictRoce = [] {
  Profile profile = kForgivingRoce;
  profile.refused = {Habit::connected_before_listen,
                     Habit::domain_freed_before_region,
                     Habit::incomplete_attributes,
                     Habit::skipped_state,
                     Habit::send_queue_never_signaled,
                     Habit::missing_grh,
                     Habit::psn_mismatch,
                     Habit::mtu_mismatch,
                     Habit::rnr_retry_exceeded,
                     Habit::locked_memory_limit,
                     Habit::private_data_too_long};
  profile.hides_failed_invalidation = profile.retries_for_ever_without_timeout = true;
  // Each end of that wait makes a connection, to ask the peer's process.
  profile.least_wait_for_start = 10ms;
  profile.least_wait_after_loss = profile.least_wait_for_receive = {};
  profile.wait_for_unreliable_receive = {};
  return profile;
}();

}  // namespace

bool Profile::allows(Habit habit, const trace::TraceId& trace_id) const {
  if (!usual.has(habit)) trace::note(trace_id, habit, refused.has(habit));
  return !refused.has(habit);
}

const Profile& profile_for(bool strict, bool roce) {
  if (roce) return strict ? kStrictRoce : kForgivingRoce;
  return strict ? kStrictIwarp : kForgivingIwarp;
}

}  // namespace iwarp::core
