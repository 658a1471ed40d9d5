#include "transport/core/profile.hpp"

namespace iwarp::core {
namespace {

using namespace std::chrono_literals;

constexpr Profile kForgivingIwarp{
    .name = "iwarp0",
    .node_type = IBV_NODE_RNIC,
    .transport = IBV_TRANSPORT_IWARP,
    .first_state = IBV_QPS_RESET,
    .extends_iwarp = true,
    .reports_connect_response = true,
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
    .usual = {Habit::incomplete_attributes, Habit::skipped_state},
    .refused = {Habit::connected_before_listen, Habit::no_receive_posted,
                Habit::responder_sent_first, Habit::read_sink_not_remote_writable,
                Habit::read_with_ord_zero, Habit::send_with_immediate, Habit::connected_by_hand,
                Habit::domain_freed_before_region, Habit::no_such_queue_pair,
                Habit::send_queue_never_signaled}};

}  // namespace

bool Profile::allows(Habit habit, const trace::Subject& subject) const {
  if (!usual.has(habit)) trace::note(subject, habit);
  return !refused.has(habit);
}

const Profile& profile_for(bool strict) { return strict ? kStrictIwarp : kForgivingIwarp; }

}  // namespace iwarp::core
