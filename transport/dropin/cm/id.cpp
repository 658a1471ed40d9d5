#include "transport/dropin/cm/id.hpp"

#include "trace/cm_events.hpp"
#include "transport/dropin/cm/event_types.hpp"
#include "transport/dropin/cm/roce_translation.hpp"
#include "transport/dropin/cm/translation.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/dropin/verbs/queue_pairs.hpp"

namespace iwarp::dropin {
namespace {

// What the kernel takes for a backlog of 0 or less, and the most that it takes.
constexpr std::uint32_t kLongestBacklog = 1024;

// Programs that do not expect the event have destroyed the id by then, as on an adapter.
constexpr std::chrono::seconds kTimeWait{1};

using Step = connect::RoceCall::Step;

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

CmId::CmId(std::uint32_t handle, std::uint64_t uid, std::shared_ptr<CmEvents> events,
           bool is_datagram)
    : handle_{handle},
      uid_{uid},
      is_datagram_{is_datagram},
      events_{std::make_shared<IdEvents>(handle, std::move(events))} {
  if (the_adapter()->profile().is_roce())
    call_ = std::make_unique<LockedCall>(*the_adapter(), is_datagram);
}

CmId::~CmId() {
  if (listener_) listener_->close();
  if (connection_) connection_->close();
  events_->stop();
  events_->queue().extract([this](const CmEvent& event) { return event.handle == handle_; });
}

Address CmId::remote() const {
  Address remote = trace_id_.remote;
  if (!call_) return remote;
  const std::scoped_lock lock{call_->mutex};
  if (call_->peer() && stage_ == Stage::responder) remote.port = call_->peer()->port;
  return remote;
}

std::optional<ib_user_path_rec> CmId::path() const {
  if (!call_ || is_wildcard(trace_id_.local)) return std::nullopt;
  const ibv_ah_attr address = call_->address(trace_id_, options_.tos);
  return to_path(the_adapter()->gids().at(address.grh.sgid_index)->gid, address);
}

ib_uverbs_qp_attr CmId::attributes_for(ibv_qp_state state) const {
  if (call_) {
    const std::scoped_lock lock{call_->mutex};
    return to_kernel(call_->change_to(state, trace_id_, options_.tos, ack_timeout_));
  }
  return {.qp_attr_mask = IBV_QP_STATE | IBV_QP_ACCESS_FLAGS,
          .qp_state = state,
          .qp_access_flags =
              IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
          .port_num = 1};
}

connect::Settings CmId::settings() const {
  if (!call_) return the_adapter()->settings();
  connect::Settings settings = call_->settings();
  settings.end_awaits_peer = true;
  return settings;
}

// Returns the address for the TCP socket.
Address CmId::take_port(Address local) {
  if (!call_) return local;
  if (!port_)
    port_ = std::make_unique<link::MappedPort>(local, call_->port_space(), options_.ipv6_only);
  local.port = 0;
  return local;
}

void CmId::name_local_end() {
  trace_id_.local = socket_.local();
  if (port_) trace_id_.local.port = port_->number();
  if (is_datagram_) the_adapter()->roce().take_datagrams_at(trace_id_.local);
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
    default: unsupported("an option of rdma_set_option", trace_id_);
  }
}

void CmId::bind(const Address& local) {
  require(Stage::idle);
  require_ip(local);
  trace_id_.local = local;  // for the trace, should it fail
  fail_if_due(Verb::bind_addr, trace_id_);
  socket_ = link::Socket::bound_to(take_port(local), options_);
  name_local_end();
  stage_ = Stage::bound;
}

void CmId::resolve_address(const Address& local, Address remote) {
  require(stage_ == Stage::bound ? Stage::bound : Stage::idle);
  require_ip(remote);
  // As for a socket, no address in particular means this host.
  if (is_wildcard(remote)) remote = loopback_like(remote);
  // The port is kept, but a wildcard must become the address that the route gives.
  const Address source = stage_ == Stage::bound ? trace_id_.local : local;
  trace_id_.local = source;
  trace_id_.remote = remote;
  fail_if_due(Verb::resolve_addr, trace_id_);
  if (const faults::Fault* cause = outage()) {
    trace::fault(trace_id_, cause->spec.c_str(), name_of(cause->action));
    report(kAddressError, device_is_removed() ? -ENODEV : -ENETDOWN);
    return;
  }
  socket_ = link::Socket{};
  stage_ = Stage::idle;
  try {
    const Address own = source.port != 0 ? take_port(source) : source;
    // A group needs no route if the program has chosen the interface.
    socket_ = is_datagram_ && wire::is_multicast(connect::gid_of(remote)) && !is_wildcard(own)
                  ? link::Socket::bound_to(own, options_)
                  : link::Socket::bound_towards(remote, own, options_);
  } catch (const std::system_error& error) {
    if (!link::means_no_route(error.code().value())) throw;
    report(kAddressError, -error.code().value());
    return;
  }
  name_local_end();
  stage_ = Stage::address_resolved;
  report(kAddressResolved);
}

void CmId::resolve_route() {
  require(Stage::address_resolved);
  fail_if_due(Verb::resolve_route, trace_id_);
  stage_ = Stage::route_resolved;
  report(kRouteResolved);
}

void CmId::connect(const rdma_ucm_conn_param& parameters) {
  require(Stage::route_resolved);
  fail_if_due(Verb::connect, trace_id_);
  if (call_) return connect_roce(parameters);
  queue_pair_ = claim_queue_pair(parameters.qp_num, ack_timeout_);
  // With a queue pair of its own, a program for InfiniBand expects to finish the set-up itself.
  const bool finishes_itself =
      !owns_queue_pair(uid_) && the_adapter()->profile().reports_connect_response;
  stage_ = Stage::initiator;
  connection_ = std::make_shared<connect::Connection>(the_adapter()->settings(), std::move(socket_),
                                                      trace_id_.remote, trace_id_.node);
  trace_id_ = connection_->trace_id();
  connection_->connect(*queue_pair_, to_offer(parameters), options_,
                       observer(finishes_itself ? kConnectResponse : kEstablished));
}

void CmId::connect_roce(const rdma_ucm_conn_param& parameters) {
  const cm::ConnParam offer = call_->offer(Step::request, private_data_of(parameters),
                                           to_message(parameters, trace_id_.local.port), trace_id_);
  if (!is_datagram_) queue_pair_ = connect::make_placeholder(the_adapter());
  stage_ = Stage::initiator;
  connection_ = std::make_shared<connect::Connection>(settings(), std::move(socket_),
                                                      trace_id_.remote, trace_id_.node);
  if (is_datagram_) return connection_->connect(nullptr, offer, observer(kEstablished), options_);
  connection_->hold_rtr();
  connection_->connect(*queue_pair_, offer, options_, observer(kConnectResponse));
}

void CmId::listen(std::uint32_t backlog) {
  if (stage_ == Stage::idle) bind({.family = Address::Family::ipv4});
  require(Stage::bound);
  fail_if_due(Verb::listen, trace_id_);
  connect::Settings listening = settings();
  if (port_) listening.link.mapped_port = port_->number();
  const std::uint16_t tcp_port = socket_.local().port;
  listener_ = connect::Listener::start(
      listening, socket_, backlog == 0 ? kLongestBacklog : std::min(backlog, kLongestBacklog),
      [this] { report(kConnectRequest); }, trace_id_.node);
  if (port_) port_->map_to(tcp_port);
  trace_id_ = listener_->trace_id();
  stage_ = Stage::listening;
}

CmParameters CmId::hand_request_to(CmId& fresh) {
  fresh.connection_ = listener_->take_request();
  if (!fresh.connection_) throw_error(ECONNABORTED, "the process is exiting");
  fresh.trace_id_ = fresh.connection_->trace_id();
  fresh.ack_timeout_ = ack_timeout_;
  fresh.stage_ = Stage::responder;
  if (!call_) return {.conn = to_parameters(fresh.connection_->request(), fresh.trace_id_)};
  fresh.options_.tos = options_.tos;
  return fresh.receive_roce(fresh.connection_->request());
}

CmParameters CmId::receive_roce(const cm::MpaFrame& peer_frame) {
  const std::scoped_lock lock{call_->mutex};
  return receive_as_event(*call_, peer_frame,
                          is_datagram_ ? call_->address(trace_id_, 0) : ibv_ah_attr{});
}

void CmId::accept(std::uint64_t uid, const rdma_ucm_conn_param& parameters) {
  // rdma_establish() sends this too, for which only RoCE has waited.
  if (stage_ == Stage::initiator && parameters.valid == 0) {
    if (call_) connection_->establish();
    return;
  }
  require(Stage::responder);
  fail_if_due(Verb::accept, trace_id_);
  uid_ = uid;
  if (call_) return accept_roce(parameters);
  auto queue_pair = claim_queue_pair(parameters.qp_num, ack_timeout_);
  const auto gone = connection_->accept(*queue_pair, to_offer(parameters), observer(kEstablished));
  queue_pair_ = std::move(queue_pair);
  if (gone) throw_error(gone->error, gone->reason);
}

// As on InfiniBand, an initiator that has gone shows as an event. A datagram id gets none.
void CmId::accept_roce(const rdma_ucm_conn_param& parameters) {
  const cm::ConnParam offer = call_->offer(Step::reply, private_data_of(parameters),
                                           to_message(parameters, trace_id_.local.port), trace_id_);
  if (is_datagram_) {
    the_adapter()->roce().take_datagrams_at(trace_id_.local);
    connection_->accept(nullptr, offer);
    return;
  }
  auto placeholder = connect::make_placeholder(the_adapter());
  if (connection_->accept(*placeholder, offer, observer(kEstablished)))
    report(kRejected, the_adapter()->profile().status_of_reject);
  queue_pair_ = std::move(placeholder);
}

void CmId::reject(Bytes private_data) {
  // On RoCE the initiator may turn down the reply.
  if (call_ && stage_ == Stage::initiator) return connection_->close();
  require(Stage::responder);
  fail_if_due(Verb::reject, trace_id_);
  connection_->reject(call_ ? call_->offer(Step::reject, private_data, {}, trace_id_)
                            : cm::ConnParam{{private_data.begin(), private_data.end()}});
}

void CmId::join(const Address& group, std::uint32_t join_handle) {
  if (!call_) unsupported("multicast, which --device roce has", trace_id_);
  if (!is_datagram_ || is_wildcard(trace_id_.local) || !wire::is_multicast(connect::gid_of(group)))
    throw_error(EINVAL, "a join takes a datagram id with an address, and a multicast address");
  const ibv_ah_attr address =
      call_->address({.local = trace_id_.local, .remote = group}, options_.tos);
  events_->report(
      {.type = kMulticastJoin, .parameters = to_multicast_event(address), .join = join_handle});
}

void CmId::disconnect() {
  if (!connection_) throw_error(EINVAL, "the id has no connection");
  // librdmacm would wait for an event that has been and gone.
  if (has_reported_end && is_synchronous(uid_)) throw_error(EINVAL, "the connection has ended");
  fail_if_due(Verb::disconnect, trace_id_);
  connection_->disconnect();
}

void CmId::lose_device() {
  // An id that has not been accepted has no address in the program to report to.
  if (uid_ == 0) return;
  if (!connection_) trace::fault(trace_id_, outage()->spec.c_str(), name_of(outage()->action));
  if (listener_) listener_->close();
  events_->queue().extract([this](const CmEvent& event) {
    return event.handle == handle_ && event.type == kConnectRequest;
  });
  report(kDeviceRemoval);
  events_->stop();
  has_lost_device_ = true;
}

void CmId::require(Stage stage) const {
  if (has_lost_device_) throw_error(ENODEV, "the id's device was removed");
  if (stage_ != stage) throw_error(EINVAL, "the id is not at the stage for that call");
}

void CmId::report(std::uint32_t type, int status, const CmParameters& parameters) {
  events_->report({.type = type, .status = status, .parameters = parameters});
}

// For iWARP the peer's own depths, not those that were settled on (RFC 6581 section 9.1).
CmParameters CmId::parameters_of(const cm::Node& node) {
  const bool is_initiator = node.role() == cm::Role::initiator;
  if (!node.peer_frame()) return {};
  if (call_) return is_initiator ? receive_roce(*node.peer_frame()) : CmParameters{};
  return {.conn = is_initiator ? to_parameters(*node.peer_frame(), trace_id_)
                               : to_depths(*node.peer_frame())};
}

connect::Connection::Observer CmId::observer(std::uint32_t established_as) {
  return [this, established_as](const connect::ConnectionEvent& event) {
    using Kind = connect::ConnectionEvent::Kind;
    const core::Profile& profile = the_adapter()->profile();
    if (event.kind == Kind::established) {
      report(established_as, 0, parameters_of(event.node));
    } else if (event.kind == Kind::failed) {
      const FailureEvent failure =
          to_failure_event(event.node.end_status(), event.node.role(), profile);
      report(is_datagram_ ? kUnreachable : failure.type, failure.status, parameters_of(event.node));
    } else if (!is_datagram_) {
      report(kDisconnected);
      if (profile.reports_timewait_exit)
        IdEvents::report_at(events_, progress::now() + kTimeWait, kTimewaitExit);
    }
  };
}

}  // namespace iwarp::dropin
