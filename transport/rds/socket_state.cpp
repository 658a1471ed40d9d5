#include "transport/rds/socket_state.hpp"

#include "cm/special_addresses.hpp"

namespace iwarp::rds::detail {
namespace {

constexpr std::errc kFine{};
constexpr std::errc kClosed = std::errc::bad_file_descriptor;
constexpr std::errc kFull = std::errc::resource_unavailable_try_again;
constexpr std::errc kCongested = std::errc::no_buffer_space;
constexpr std::errc kInDoubt = std::errc::connection_reset;

bool passes_by_itself(std::errc obstacle) { return obstacle == kFull || obstacle == kCongested; }

std::error_code to_code(std::errc error) {
  return error == kFine ? std::error_code{} : std::make_error_code(error);
}

}  // namespace

SocketState::SocketState(std::shared_ptr<NodeState> node, std::uint16_t port,
                         const SocketOptions& options)
    : node_{std::move(node)} {
  const std::scoped_lock lock{node_->mutex};
  port_ = &node_->host.bind(port, options);
  endpoint_ = {node_->host.address, port_->number};
}

SocketState::~SocketState() {
  const std::scoped_lock lock{node_->mutex};
  if (port_ == nullptr) return;
  node_->peers.for_each([this](Peer& peer) { peer.take_over(*port_); });
  unbind();
}

std::error_code SocketState::send(Endpoint to, Bytes message, Timeout timeout) {
  to.node.scope = endpoint_.node.scope;  // a node has one link
  const std::scoped_lock lock{node_->mutex};
  std::errc error = check(to, message.size());
  if (error == kFine) error = wait_for_room(to, timeout);
  if (error == kFine) error = queue(to, message);
  refused_ = passes_by_itself(error) ? std::optional{to} : std::nullopt;
  node_->settle();
  return to_code(error);
}

std::errc SocketState::check(const Endpoint& to, std::size_t size) const {
  if (port_ == nullptr) return kClosed;
  if (size > std::min(kMaxMessageSize, port_->options.send_buffer)) return std::errc::message_size;
  if (is_wildcard(to.node) || to.node.port == 0) return std::errc::invalid_argument;
  if (to.node.family != endpoint_.node.family) return std::errc::address_family_not_supported;
  return kFine;
}

std::errc SocketState::obstacle(const Endpoint& to) const {
  if (port_ == nullptr) return kClosed;
  if (node_->is_draining()) return kFull;
  if (to.node == endpoint_.node) return node_->host.map().has(to.port) ? kCongested : kFine;
  const Peer* peer = node_->peers.find(to.node);
  if (peer != nullptr && peer->session().is_congested(to.port)) return kCongested;
  if (port_->can_send()) return kFine;
  return port_->in_doubt.empty() ? kFull : kInDoubt;
}

std::errc SocketState::wait_for_room(const Endpoint& to, Timeout timeout) {
  const std::errc first = obstacle(to);
  if (!passes_by_itself(first)) return first;
  Counters& counters = node_->host.counters;
  if (first == kFull) {
    ++counters.send_queue_full;
  } else if (timeout > kNoWait) {
    ++counters.cong_send_blocked;
  }
  node_->progress.await(timeout, [&] { return !passes_by_itself(obstacle(to)); });
  const std::errc last = obstacle(to);
  if (last == kCongested) ++counters.cong_send_error;
  return last;
}

std::errc SocketState::queue(const Endpoint& to, Bytes message) {
  const bool is_local = to.node == endpoint_.node;
  Peer* peer = is_local ? nullptr : node_->peers.find_or_add(to.node);
  if (!is_local && peer == nullptr) return std::errc::no_space_on_device;
  ++node_->host.counters.send_queued;
  node_->host.counters.copy_from_user += message.size();
  if (is_local) {
    node_->host.loop_back(*port_, to.port, message);
    return kFine;
  }
  peer->session().send(*port_, to.port, message);
  peer->advance();
  // It lacks credits or room in the ring, and both come with completions.
  if (peer->session().has_unsent()) node_->progress.lend_a_hand();
  return kFine;
}

std::optional<Received> SocketState::receive(MutableBytes buffer, Timeout timeout) {
  const std::scoped_lock lock{node_->mutex};
  const auto is_ready = [this] { return port_ == nullptr || !port_->received.empty(); };
  if (!node_->progress.await(timeout, is_ready) || port_ == nullptr) return std::nullopt;
  const Received received = node_->host.read(*port_, buffer);
  node_->settle();
  return received;
}

std::error_code SocketState::flush(Timeout timeout) {
  const std::scoped_lock lock{node_->mutex};
  return to_code(wait_for_acks(timeout));
}

std::errc SocketState::wait_for_acks(Timeout timeout) {
  const auto is_over = [this] { return port_ == nullptr || port_->unacknowledged == 0; };
  if (!is_over()) demand_acks();
  if (!node_->progress.await(timeout, is_over)) return std::errc::timed_out;
  if (port_ == nullptr) return kClosed;
  return port_->in_doubt.empty() ? kFine : kInDoubt;
}

void SocketState::demand_acks() {
  node_->peers.for_each([](Peer& peer) {
    if (!peer.session().has_messages()) return;
    peer.session().demand_ack();
    peer.advance();
  });
}

std::size_t SocketState::cancel(const Endpoint& to) {
  const std::scoped_lock lock{node_->mutex};
  Peer* peer = node_->peers.find(to.node);
  if (port_ == nullptr || peer == nullptr) return 0;
  const std::size_t count = peer->session().cancel(*port_, to.port);
  node_->settle();
  return count;
}

std::vector<InDoubt> SocketState::take_in_doubt() {
  const std::scoped_lock lock{node_->mutex};
  if (port_ == nullptr) return {};
  std::vector<InDoubt> reports = node_->host.take_in_doubt(*port_);
  node_->settle();
  return reports;
}

std::error_code SocketState::close(Timeout linger) {
  const std::scoped_lock lock{node_->mutex};
  const std::errc result = wait_for_acks(linger);
  if (port_ == nullptr) return to_code(kClosed);
  node_->peers.for_each([this](Peer& peer) { peer.session().cancel(*port_, std::nullopt); });
  unbind();
  return to_code(result);
}

void SocketState::unbind() {
  node_->host.unbind(*std::exchange(port_, nullptr));
  node_->settle();
  node_->unwatch(*this);
}

int SocketState::descriptor() {
  const std::scoped_lock lock{node_->mutex};
  if (!readiness_) {
    readiness_.emplace();
    if (port_ != nullptr) node_->watch(*this);
    refresh_descriptor();
  }
  return readiness_->fd();
}

// A closed socket is ready for everything, since no call would wait.
void SocketState::refresh_descriptor() {
  if (refused_ && !passes_by_itself(obstacle(*refused_))) refused_.reset();
  readiness_->set(port_ == nullptr || !port_->received.empty() || !port_->in_doubt.empty(),
                  !refused_);
}

}  // namespace iwarp::rds::detail
