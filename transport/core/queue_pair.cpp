#include "transport/core/queue_pair.hpp"

#include "cm/node.hpp"
#include "trace/format.hpp"
#include "trace/rdma_events.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/prefetch.hpp"

namespace iwarp::core {
namespace {

using Effect = Transition::Effect;

std::shared_ptr<ReceiveQueue> receive_queue_for(const QueuePair::Setup& setup) {
  if (setup.shared_receives) return setup.shared_receives;
  return std::make_shared<ReceiveQueue>(setup.domain, setup.sizes.receives,
                                        setup.sizes.receive_slices);
}

void check_can_be_posted(Operation operation) {
  if (operation >= Operation::receive && operation != Operation::atomic_write)
    throw_error(EINVAL, "that operation appears in completions only, and cannot be posted");
}

}  // namespace

std::shared_ptr<QueuePair> QueuePair::create(Setup setup) {
  auto queue_pair = std::make_shared<QueuePair>(std::move(setup));
  queue_pair->context_.number = queue_pair->device().add(queue_pair);
  return queue_pair;
}

std::shared_ptr<QueuePair> QueuePair::create_owned(Setup setup) {
  std::shared_ptr<QueuePair> shared = create(std::move(setup));
  QueuePair* object = shared.get();
  // An inherited one is left alone, since its lock may be held.
  return {object, [shared = std::move(shared)](QueuePair* dropped) {
            if (!dropped->is_inherited()) dropped->destroy();
          }};
}

QueuePair::QueuePair(Setup setup)
    : context_{{}, setup.domain, std::move(setup.on_event), setup.type},
      requester_{context_, setup.sizes, setup.send_completions},
      responder_{context_, receive_queue_for(setup), setup.shared_receives != nullptr,
                 setup.receive_completions} {
  context_.attributes.qp_state = context_.profile().first_state;
}

template <typename Change>
void QueuePair::change_connection(Change change) {
  std::unique_lock lock{mutex_};
  const bool was_by_hand = connected_ == Connected::by_hand;
  change();
  const bool has_left = was_by_hand && connected_ == Connected::no;
  lock.unlock();
  if (has_left) device().disconnected(number());
}

// NOLINTNEXTLINE(misc-no-recursion): the one that is taken along takes none
void QueuePair::destroy() {
  bool was_destroyed = false;
  std::shared_ptr<QueuePair> other;
  change_connection([&] {
    was_destroyed = std::exchange(is_destroyed_, true);
    other = taken_along_.lock();
    clear();
    context_.on_event = nullptr;
    context_.attributes.qp_state = IBV_QPS_ERR;
  });
  if (!was_destroyed) device().remove(number());
  if (other) other->destroy();
}

void QueuePair::take_along(QueuePair& other) {
  const std::scoped_lock lock{mutex_};
  taken_along_ = other.weak_from_this();
}

trace::TraceId QueuePair::trace_id() const {
  const std::scoped_lock lock{mutex_};
  return context_.trace_id;
}

ibv_qp_attr QueuePair::attributes() const {
  const std::scoped_lock lock{mutex_};
  ibv_qp_attr attributes = context_.attributes;
  attributes.cur_qp_state = attributes.qp_state;
  attributes.sq_draining = attributes.qp_state == IBV_QPS_SQD && !requester_.is_drained() ? 1 : 0;
  return attributes;
}

PathAttributes QueuePair::path() const {
  const std::scoped_lock lock{mutex_};
  PathAttributes path;
  if ((context_.attributes_given & IBV_QP_RQ_PSN) != 0)
    path.receive_psn = context_.attributes.rq_psn;
  if ((context_.attributes_given & IBV_QP_PATH_MTU) != 0) path.mtu = context_.attributes.path_mtu;
  return path;
}

bool QueuePair::lacks_channel() const {
  const std::scoped_lock lock{mutex_};
  return !channel_ && (context_.state() == IBV_QPS_RTR || context_.state() == IBV_QPS_RTS);
}

// On iWARP, rdma_cm's own steps through the states name no peer.
bool QueuePair::names_peer(ibv_qp_state to, int mask) const {
  return connected_ == Connected::no && type() != IBV_QPT_UD && (mask & IBV_QP_DEST_QPN) != 0 &&
         (to == IBV_QPS_RTR || to == IBV_QPS_RTS);
}

bool QueuePair::would_connect(const ibv_qp_attr& given, int mask) const {
  const std::scoped_lock lock{mutex_};
  return names_peer((mask & IBV_QP_STATE) != 0 ? given.qp_state : context_.state(), mask);
}

const Transition& QueuePair::checked_transition(const ibv_qp_attr& given, int mask) {
  const ibv_qp_state from = context_.state();
  const ibv_qp_state to = (mask & IBV_QP_STATE) != 0 ? given.qp_state : from;
  // rdma_disconnect() may follow an accept that failed. Only rdma_cm leaves RESET without a port.
  const bool is_disconnecting =
      to == IBV_QPS_SQD && (context_.attributes_given & (IBV_QP_PORT | IBV_QP_DEST_QPN)) == 0;
  const Transition* row =
      find_transition(from, to, connected_ == Connected::by_manager || is_disconnecting);
  if (row == nullptr || is_destroyed_) {
    throw_error(EINVAL, std::string{"a queue pair cannot go from "} + trace::parse_qp_state(from) +
                            " to " + trace::parse_qp_state(to));
  }
  check_attributes(given, mask);

  const bool is_by_hand =
      context_.profile().is_roce() || connected_ == Connected::by_hand || names_peer(to, mask);
  if (is_by_hand && has_had_early_receive_) context_.allows(Habit::receive_in_reset);
  if (row->skips_a_state) require(Habit::skipped_state, "the queue pair has skipped a state");
  has_had_unfit_mask_ |= !row->fits(mask, type());
  if (is_by_hand && std::exchange(has_had_unfit_mask_, false))
    require(Habit::incomplete_attributes, "an attribute mask does not fit its transition");
  return *row;
}

void QueuePair::modify(const ibv_qp_attr& given, int mask) {
  change_connection([&] { change(given, mask); });
}

void QueuePair::change(const ibv_qp_attr& given, int mask) {
  const Transition& row = checked_transition(given, mask);
  // The connection manager has negotiated these, or will.
  if (connected_ == Connected::by_manager)
    mask &= ~(IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC);
  copy_attributes(context_.attributes, given, mask);
  context_.attributes_given |= mask;
  if ((context_.attributes_given & IBV_QP_DEST_QPN) != 0)
    context_.peer_rights = to_access(context_.attributes.qp_access_flags);

  if (row.effect == Effect::clear) return clear();
  if (row.effect == Effect::flush) {
    context_.fail(Stop::modified);
    if (context_.state() == IBV_QPS_ERR && channel_) channel_->stop(Stop::closed);
  }
  if (row.effect != Effect::flush && row.effect != Effect::stay)
    context_.attributes.qp_state = row.to;
  if (row.effect == Effect::drain)
    reports_drained_ = (mask & IBV_QP_EN_SQD_ASYNC_NOTIFY) != 0 && given.en_sqd_async_notify != 0;
  if (row.effect == Effect::resume) {
    reports_drained_ = false;
    start_requests();
  }
  settle();
}

void QueuePair::set_timeout(std::uint8_t timeout) {
  const std::scoped_lock lock{mutex_};
  context_.attributes.timeout = timeout;
  context_.attributes_given |= IBV_QP_TIMEOUT;
}

void QueuePair::require(Habit habit, const char* what) {
  if (!context_.allows(habit)) throw_error(EINVAL, what);
}

void QueuePair::check_habits(const SendRequest& request) {
  if (!channel_ && context_.state() != IBV_QPS_ERR)
    throw_error(EINVAL, "the queue pair is not connected");
  if (context_.state() == IBV_QPS_RTR && connected_ == Connected::by_hand)
    require(Habit::skipped_state, "the queue pair is not in RTS");
  if (request.operation == Operation::send_with_immediate)
    require(Habit::send_with_immediate, "iWARP has no Send with immediate data");
  if (!awaits_response(request.operation)) return;
  if (is_atomic(request.operation)) {
    require(Habit::atomic_operation, "the device has no atomic operations");
  } else if (request.local.size() > 1) {
    require(Habit::read_with_several_sinks, "a Read takes one scatter entry");
  }
  if (has_ord_of_zero_) {
    require(Habit::read_with_ord_zero, "the connection's ORD is 0, which allows no Read or atomic");
  }
}

[[gnu::flatten]] void QueuePair::post(const SendRequest& request) {
  check_can_be_posted(request.operation);
  const std::scoped_lock lock{mutex_};
  check_habits(request);
  bytes_posted_ += requester_.post(request);
}

[[gnu::flatten]] void QueuePair::post_and_transmit(const SendRequest& request) {
  check_can_be_posted(request.operation);
  const std::scoped_lock lock{mutex_};
  if (context_.next_slot != nullptr) prefetch_pair_for_writing(context_.next_slot);
  check_habits(request);
  bytes_posted_ += requester_.post(request);
  transmit_posted();
}

void QueuePair::post(const SendRequest& request, Requester::LocalAction action) {
  const std::scoped_lock lock{mutex_};
  check_habits(request);
  bytes_posted_ += requester_.post(request, &action);
}

void QueuePair::post(const SendRequest& request, const Destination& destination) {
  const std::scoped_lock lock{mutex_};
  check_habits(request);
  bytes_posted_ += requester_.post(request);
  requester_.address_last(destination);
}

[[gnu::flatten]] void QueuePair::post(const ReceiveRequest& request) {
  const std::scoped_lock lock{mutex_};
  if (context_.state() == IBV_QPS_RESET) [[unlikely]] {
    // Devices differ. rdma-core's tests want a refusal of UD, and Google's want none of RC.
    if (type() == IBV_QPT_UD) throw_error(EINVAL, "the queue pair is in RESET");
    has_had_early_receive_ = true;
  }
  responder_.post(request);
  if (context_.state() == IBV_QPS_ERR) responder_.flush();
}

[[gnu::flatten]] void QueuePair::post_all(std::span<const SendRequest> requests) {
  const std::scoped_lock lock{mutex_};
  for (const SendRequest& request : requests) {
    check_can_be_posted(request.operation);
    check_habits(request);
    requester_.check(request);
  }
  if (requests.size() > requester_.room())
    throw_error(ENOMEM, "the send queue has no room for the whole batch");
  for (const SendRequest& request : requests) bytes_posted_ += requester_.post(request);
}

[[gnu::flatten]] void QueuePair::post_all(std::span<const ReceiveRequest> requests) {
  const std::scoped_lock lock{mutex_};
  responder_.post_all(requests);
  if (context_.state() == IBV_QPS_ERR) responder_.flush();
}

void QueuePair::check(const SendRequest& request) {
  const std::scoped_lock lock{mutex_};
  check_habits(request);
  requester_.check(request);
}

[[gnu::flatten]] void QueuePair::transmit() {
  const std::scoped_lock lock{mutex_};
  transmit_posted();
}

void QueuePair::transmit_posted() {
  if (context_.state() >= IBV_QPS_SQE) [[unlikely]] {
    if (!requester_.is_empty()) trace::posted_in_error(context_.trace_id, number());
    return requester_.flush();
  }
  start_requests();
  settle();
}

void QueuePair::start_requests() {
  requester_.start_posted();
  if (channel_) channel_->transmit(std::exchange(bytes_posted_, 0));
}

std::size_t QueuePair::send_queue_room() const {
  const std::scoped_lock lock{mutex_};
  return requester_.room();
}

void QueuePair::attach(std::shared_ptr<Channel> channel, Connected how) {
  const std::scoped_lock lock{mutex_};
  if (channel_ || context_.state() == IBV_QPS_ERR)
    throw_error(EINVAL, "the queue pair has been used for a connection, or has failed");
  if (context_.state() == IBV_QPS_RESET) context_.attributes.qp_state = IBV_QPS_INIT;
  channel_ = std::move(channel);
  connected_ = how;
  generation_ = fork_generation();
}

void QueuePair::depend_on(progress::EngineSet engines) const {
  requester_.completion_queue().depend_on(engines);
  responder_.completion_queue().depend_on(engines);
}

void QueuePair::report_established(std::uint16_t ird, std::uint16_t ord) {
  trace::qp_state(context_.trace_id, number(), IBV_QPS_RTS);
  if (connected_ != Connected::by_manager) return;
  if (context_.state() != IBV_QPS_SQD) context_.attributes.qp_state = IBV_QPS_RTS;
  context_.attributes.max_dest_rd_atomic = static_cast<std::uint8_t>(ird);
  context_.attributes.max_rd_atomic = static_cast<std::uint8_t>(ord);
  has_ord_of_zero_ = ord == 0;
}

void QueuePair::report_peer_path(const PathAttributes& peer) {
  const ibv_mtu own = context_.attributes.path_mtu;
  if (peer.mtu && (context_.attributes_given & IBV_QP_PATH_MTU) != 0 && *peer.mtu != own)
    context_.agreed_mtu = 128U << std::min({*peer.mtu, own, IBV_MTU_4096});
  // UC takes up whatever PSN a message begins with.
  if (peer.receive_psn && context_.is_reliable()) requester_.expect_psn(*peer.receive_psn);
}

void QueuePair::report_disconnected() {
  if (connected_ == Connected::by_hand) {
    requester_.report_peer_lost();
  } else {
    context_.fail(Stop::closed);
  }
}

[[gnu::noinline]] void QueuePair::settle_changes() {
  if (context_.state() == IBV_QPS_ERR) return;
  if (context_.failure == Stop::local_error && type() == IBV_QPT_UD) enter_send_queue_error();
  if (context_.failure) return enter_error();
  if (reports_drained_ && requester_.is_drained()) {
    reports_drained_ = false;
    context_.raise(IBV_EVENT_SQ_DRAINED);
  }
  const auto due = cm::earliest(requester_.deadline(), responder_.deadline());
  if (due && (!alarm_ || *due < *alarm_)) set_alarm(*due);
}

void QueuePair::set_alarm(progress::Time time) {
  alarm_ = time;
  device().scheduler().call_at(time, [weak = weak_from_this(), time] {
    const auto self = weak.lock();
    if (!self) return;
    self->serve([&] {
      if (self->alarm_ == time) self->alarm_.reset();
      const progress::Time now = self->device().scheduler().now();
      self->requester_.expire(now);
      self->responder_.expire(now);
    });
  });
}

void QueuePair::enter_error() {
  const Stop why = *context_.failure;
  if (channel_) channel_->stop(why);
  context_.attributes.qp_state = IBV_QPS_ERR;
  trace::qp_state(context_.trace_id, number(), IBV_QPS_ERR);
  if (why == Stop::overflow) context_.raise(IBV_EVENT_QP_FATAL);
  requester_.flush();
  responder_.flush();
  if (responder_.shares_receives()) context_.raise(IBV_EVENT_QP_LAST_WQE_REACHED);
}

// It goes on receiving, and the program may take it back to RTS.
void QueuePair::enter_send_queue_error() {
  context_.failure.reset();
  context_.attributes.qp_state = IBV_QPS_SQE;
  trace::qp_state(context_.trace_id, number(), IBV_QPS_SQE);
  requester_.flush();
}

void QueuePair::clear() {
  if (channel_) channel_->stop(Stop::closed);
  requester_.clear();
  responder_.clear();
  channel_.reset();
  connected_ = Connected::no;
  context_.reset();
  has_had_unfit_mask_ = has_had_early_receive_ = false;
  has_ord_of_zero_ = reports_drained_ = false;
}

}  // namespace iwarp::core
