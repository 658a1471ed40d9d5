#include "transport/dropin/cm/id.hpp"

#include "trace/cm_events.hpp"
#include "transport/dropin/cm/event_types.hpp"
#include "transport/dropin/cm/translation.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/dropin/front.hpp"
#include "transport/dropin/verbs/queue_pairs.hpp"

namespace iwarp::dropin {
namespace {

// What the kernel takes for a backlog of 0 or less, and the most that it takes.
constexpr std::uint32_t kLongestBacklog = 1024;

template <typename Value>
Value option_value(Bytes bytes) {
  if (bytes.size() != sizeof(Value)) throw_error(EINVAL, "the option's value has the wrong size");
  Value value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

void require_ip(const Address& address) {
  if (address.family == Address::Family::unspecified)
    throw_error(EAFNOSUPPORT, "not an IP address");
}

}  // namespace

CmId::~CmId() {
  if (listener_) listener_->close();
  if (connection_) connection_->close();
  events_->extract([this](const CmEvent& event) { return event.handle == handle_; });
}

void CmId::set_option(std::uint32_t name, Bytes value) {
  switch (name) {
    case RDMA_OPTION_ID_TOS:
      options_.tos = option_value<std::uint8_t>(value);
      if (socket_) socket_.set_tos(options_.tos);
      break;
    case RDMA_OPTION_ID_REUSEADDR: options_.shared_port = option_value<int>(value) != 0; break;
    case RDMA_OPTION_ID_AFONLY: options_.ipv6_only = option_value<int>(value) != 0; break;
    case RDMA_OPTION_ID_ACK_TIMEOUT: ack_timeout_ = option_value<std::uint8_t>(value); break;
    default: unsupported("an option of rdma_set_option", subject_);
  }
}

void CmId::bind(const Address& local) {
  require(Stage::idle);
  require_ip(local);
  subject_.local = local;  // for the trace, should it fail
  fail_if_due(Verb::bind_addr, subject_);
  socket_ = link::Socket::bound_to(local, options_);
  subject_.local = socket_.local();
  stage_ = Stage::bound;
}

void CmId::resolve_address(const Address& local, Address remote) {
  require(stage_ == Stage::bound ? Stage::bound : Stage::idle);
  require_ip(remote);
  // As for a socket, no address in particular means this host.
  if (is_wildcard(remote)) remote = loopback_like(remote);
  // The port is kept, but a wildcard must become the address that the route gives.
  const Address source = stage_ == Stage::bound ? subject_.local : local;
  subject_.local = source;
  subject_.remote = remote;
  fail_if_due(Verb::resolve_addr, subject_);
  if (const faults::Fault* cause = outage()) {
    trace::fault(subject_, cause->spec.c_str(), name_of(cause->action));
    report(kAddressError, device_is_removed() ? -ENODEV : -ENETDOWN);
    return;
  }
  socket_ = link::Socket{};
  stage_ = Stage::idle;
  try {
    socket_ = link::Socket::bound_towards(remote, source, options_);
  } catch (const std::system_error& error) {
    if (!link::means_no_route(error.code().value())) throw;
    report(kAddressError, -error.code().value());
    return;
  }
  subject_.local = socket_.local();
  stage_ = Stage::address_resolved;
  report(kAddressResolved);
}

void CmId::resolve_route() {
  require(Stage::address_resolved);
  fail_if_due(Verb::resolve_route, subject_);
  stage_ = Stage::route_resolved;
  report(kRouteResolved);
}

void CmId::connect(const rdma_ucm_conn_param& parameters) {
  require(Stage::route_resolved);
  fail_if_due(Verb::connect, subject_);
  queue_pair_ = claim_queue_pair(parameters.qp_num, ack_timeout_);
  // With a queue pair of its own, a program for InfiniBand expects to finish the set-up itself.
  const bool finishes_itself =
      !owns_queue_pair(uid_) && the_adapter()->profile().reports_connect_response;
  stage_ = Stage::initiator;
  connection_ = std::make_shared<connect::Connection>(the_adapter()->settings(), std::move(socket_),
                                                      subject_.remote, subject_.node);
  subject_ = connection_->subject();
  connection_->connect(*queue_pair_, to_offer(parameters), options_,
                       observer(finishes_itself ? kConnectResponse : kEstablished));
}

void CmId::listen(std::uint32_t backlog) {
  if (stage_ == Stage::idle) bind({.family = Address::Family::ipv4});
  require(Stage::bound);
  fail_if_due(Verb::listen, subject_);
  listener_ = connect::Listener::start(
      the_adapter()->settings(), socket_,
      backlog == 0 ? kLongestBacklog : std::min(backlog, kLongestBacklog),
      [this] { report(kConnectRequest); }, subject_.node);
  subject_ = listener_->subject();
  stage_ = Stage::listening;
}

rdma_ucm_conn_param CmId::hand_request_to(CmId& fresh) {
  fresh.connection_ = listener_->take_request();
  if (!fresh.connection_) throw_error(ECONNABORTED, "the process is exiting");
  fresh.subject_ = fresh.connection_->subject();
  fresh.ack_timeout_ = ack_timeout_;
  fresh.stage_ = Stage::responder;
  return to_parameters(fresh.connection_->request(), fresh.subject_);
}

void CmId::accept(std::uint64_t uid, const rdma_ucm_conn_param& parameters) {
  // rdma_establish() sends this too, and MPA has no third message.
  if (stage_ == Stage::initiator && parameters.valid == 0) return;
  require(Stage::responder);
  fail_if_due(Verb::accept, subject_);
  uid_ = uid;
  auto queue_pair = claim_queue_pair(parameters.qp_num, ack_timeout_);
  const auto gone = connection_->accept(*queue_pair, to_offer(parameters), observer(kEstablished));
  queue_pair_ = std::move(queue_pair);
  if (gone) throw_error(gone->error, gone->reason);
}

void CmId::reject(Bytes private_data) {
  require(Stage::responder);
  fail_if_due(Verb::reject, subject_);
  connection_->reject({.private_data = {private_data.begin(), private_data.end()}});
}

void CmId::disconnect() {
  if (!connection_) throw_error(EINVAL, "the id has no connection");
  // librdmacm would wait for an event that has been and gone.
  if (has_reported_end && is_synchronous(uid_)) throw_error(EINVAL, "the connection has ended");
  fail_if_due(Verb::disconnect, subject_);
  connection_->disconnect();
}

void CmId::lose_device() {
  // An id that has not been accepted has no address in the program to report to.
  if (uid_ == 0) return;
  if (!connection_) trace::fault(subject_, outage()->spec.c_str(), name_of(outage()->action));
  if (listener_) listener_->close();
  events_->extract([this](const CmEvent& event) {
    return event.handle == handle_ && event.type == kConnectRequest;
  });
  report(kDeviceRemoval);
  const std::scoped_lock lock{events_mutex_};
  has_lost_device_ = true;
}

void CmId::migrate(std::shared_ptr<CmEvents> events) {
  const std::scoped_lock lock{events_mutex_};
  for (const CmEvent& waiting :
       events_->extract([this](const CmEvent& event) { return event.handle == handle_; })) {
    events->push(waiting);
  }
  events_ = std::move(events);
}

void CmId::require(Stage stage) const {
  if (has_lost_device_) throw_error(ENODEV, "the id's device was removed");
  if (stage_ != stage) throw_error(EINVAL, "the id is not at the stage for that call");
}

void CmId::report(std::uint32_t type, int status, const rdma_ucm_conn_param& parameters) {
  const std::scoped_lock lock{events_mutex_};
  if (!has_lost_device_) events_->push({handle_, type, status, parameters});
}

connect::Connection::Observer CmId::observer(std::uint32_t established_as) {
  return [this, established_as](const connect::ConnectionEvent& event) {
    using Kind = connect::ConnectionEvent::Kind;
    const cm::Node& node = event.node;
    if (event.kind == Kind::ended) {
      report(kDisconnected);
      return;
    }
    // The peer's own depths, not those that were settled on (RFC 6581 section 9.1).
    rdma_ucm_conn_param parameters{};
    if (node.peer_frame()) {
      parameters = node.role() == cm::Role::initiator ? to_parameters(*node.peer_frame(), subject_)
                                                      : to_depths(*node.peer_frame());
    }
    if (event.kind == Kind::established) {
      report(established_as, 0, parameters);
    } else {
      const FailureEvent failure = to_failure_event(node.fate(), node.role());
      report(failure.type, failure.status, parameters);
    }
  };
}

}  // namespace iwarp::dropin
