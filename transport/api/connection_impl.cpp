#include "transport/api/connection_impl.hpp"

#include "transport/connect/network_device.hpp"

namespace iwarp::api {
namespace {

using Step = connect::RoceCall::Step;

cm::ConnParam offer_of(const ConnectParameters& parameters) {
  return {{parameters.private_data.begin(), parameters.private_data.end()},
          parameters.ird,
          parameters.ord};
}

}  // namespace

connect::Settings settings_of(core::Device& device) {
  auto& network_device = static_cast<connect::NetworkDevice&>(device);
  return device.profile().is_roce() ? connect::RoceCall{network_device, false}.settings()
                                    : network_device.settings();
}

ConnectionImpl::ConnectionImpl(const std::shared_ptr<core::Device>& device,
                               std::shared_ptr<connect::Connection> connection)
    : roce_{device->profile().is_roce() ? std::make_unique<RoceEnd>(device) : nullptr},
      connection_{std::move(connection)} {}

void ConnectionImpl::read_request() { keep_private_data(connection_->request()); }

void ConnectionImpl::keep_private_data(const cm::MpaFrame& frame) {
  const Bytes data = roce_ ? roce_->call().receive(frame) : frame.private_data;
  const auto lock = monitor_.lock();
  private_data_.assign(data.begin(), data.end());
}

// Before the connection opens, since a completion may follow at once.
void ConnectionImpl::adopt(core::QueuePair& queue_pair, void* context) {
  queue_pair_ = queue_pair.weak_from_this();
  context_ = context;
  queue_pair.serve([&] {
    // One that has a connection is about to be refused, and keeps that one's context.
    if (queue_pair.context().state() <= IBV_QPS_INIT && queue_pair.channel() == nullptr)
      queue_pair.context().user_context = context;
  });
}

void ConnectionImpl::start_connect(core::QueuePair& queue_pair,
                                   const ConnectParameters& parameters) {
  adopt(queue_pair, parameters.context);
  if (!roce_) return connection_->connect(queue_pair, offer_of(parameters), {}, observer());
  const cm::ConnParam offer =
      roce_->offer(Step::request, queue_pair, parameters, connection_->trace_id());
  connection_->hold_rtr();
  connection_->connect(roce_->placeholder(), offer, {}, observer());
}

void ConnectionImpl::start_accept(core::QueuePair& queue_pair,
                                  const ConnectParameters& parameters) {
  // An answer that comes too late changes no queue pair.
  const bool is_in_time = connection_->awaits_answer();
  const bool is_for_roce = roce_ && is_in_time;
  if (is_in_time) adopt(queue_pair, parameters.context);
  const cm::ConnParam offer =
      is_for_roce ? roce_->offer(Step::reply, queue_pair, parameters, connection_->trace_id())
                  : offer_of(parameters);
  if (is_for_roce) roce_->connect_queue_pair(connection_->trace_id());
  const auto gone =
      connection_->accept(is_for_roce ? roce_->placeholder() : queue_pair, offer, observer());
  if (!gone) return;
  context_ = parameters.context;
  record_end(gone->outcome, describe(*gone));
}

void ConnectionImpl::reject(Bytes data) {
  connection_->reject(roce_ ? roce_->call().offer(Step::reject, data, {}, connection_->trace_id())
                            : cm::ConnParam{{data.begin(), data.end()}});
}

void ConnectionImpl::disconnect() {
  const std::scoped_lock finishing{finishing_};
  auto lock = monitor_.lock();
  const bool was_established = was_established_;
  lock.unlock();
  was_established ? connection_->disconnect() : connection_->cancel();
}

void ConnectionImpl::close() {
  const std::scoped_lock finishing{finishing_};
  is_closed_ = true;
  connection_->close();
  if (roce_) roce_->flush();
  monitor_.descriptor().close();
}

connect::Connection::Observer ConnectionImpl::observer() {
  return [this](const connect::ConnectionEvent& event) { on_event(event); };
}

void ConnectionImpl::on_event(const connect::ConnectionEvent& event) {
  using Kind = connect::ConnectionEvent::Kind;
  const bool is_initiator = event.node.role() == cm::Role::initiator;
  if (is_initiator && event.kind != Kind::ended && event.node.peer_frame())
    keep_private_data(*event.node.peer_frame());

  if (event.kind != Kind::established) {
    record_end(event.node.end_status().outcome, describe(event.node.end_status()));
  } else if (roce_ && is_initiator) {
    // Connecting the queue pair takes locks that precede the connection's, which is held here.
    progress::engine_scheduler().call_at(progress::now(), [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->finish_roce_connect();
    });
  } else {
    record_established();
  }
}

void ConnectionImpl::finish_roce_connect() {
  const std::scoped_lock finishing{finishing_};
  if (is_closed_) return;
  try {
    roce_->connect_queue_pair(connection_->trace_id());
  } catch (const std::system_error& error) {
    record_end(Outcome::local_error, error.what());
    return connection_->cancel();
  }
  // First, since the peer may close as soon as it has the RTR.
  record_established();
  connection_->establish();
}

void ConnectionImpl::record_established() {
  const auto lock = monitor_.lock();
  if (has_ended()) return;
  was_established_ = established_is_due_ = true;
  monitor_.notify(true);
}

void ConnectionImpl::record_end(Outcome outcome, std::string reason) {
  if (roce_) roce_->flush();
  const auto lock = monitor_.lock();
  if (has_ended()) return;
  outcome_ = outcome;
  reason_ = std::move(reason);
  ended_is_due_ = true;
  monitor_.notify(true);
}

std::string ConnectionImpl::describe(const cm::EndStatus& end_status) const {
  std::string reason = end_status.reason;
  if (end_status.outcome == Outcome::local_error || end_status.outcome == Outcome::unreachable)
    return reason + " (" + std::generic_category().message(end_status.error) + ")";
  const auto queue_pair = end_status.outcome == Outcome::terminated ? queue_pair_.lock() : nullptr;
  if (!queue_pair) return reason;
  queue_pair->serve([&] {
    if (const auto& termination = queue_pair->context().termination) {
      reason = termination->was_sent ? "this side" : "the peer";
      reason.append(" sent a Terminate: ").append(wire::describe(termination->violation));
    }
  });
  return reason;
}

std::optional<ConnectionEvent> ConnectionImpl::next_event(std::chrono::milliseconds timeout) {
  auto lock = monitor_.wait(timeout, [this] { return has_event(); });
  if (!has_event()) return std::nullopt;
  ConnectionEvent event;
  if (!std::exchange(established_is_due_, false)) {
    event = {ConnectionEvent::Kind::ended, outcome_, reason_};
    ended_is_due_ = false;
  }
  monitor_.notify(has_event());
  lock.unlock();
  // The RTR leaves before the program, which may exit next, hears that it is established.
  const std::scoped_lock finishing{finishing_};
  return event;
}

// Every state on the way has a deadline, so this needs none.
void ConnectionImpl::wait_until_established() {
  auto lock = monitor_.wait(progress::kForever, [this] { return was_established_ || has_ended(); });
  if (!was_established_) {
    throw ConnectError{"no connection with " + remote().to_string() + ": " + reason_, outcome_,
                       outcome_ == Outcome::rejected ? private_data_ : std::vector<std::byte>{}};
  }
  lock.unlock();
  next_event({});
}

Outcome ConnectionImpl::wait_until_ended(std::chrono::milliseconds timeout) {
  const auto lock = monitor_.wait(timeout, [this] { return has_ended(); });
  return outcome_;
}

Bytes ConnectionImpl::private_data() {
  const auto lock = monitor_.lock();
  return private_data_;
}

}  // namespace iwarp::api
