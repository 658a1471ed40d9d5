#include "iwarp/rds.hpp"
#include "trace/start.hpp"
#include "transport/rds/socket_state.hpp"

namespace iwarp::rds {

Socket::Socket(std::unique_ptr<detail::SocketState> state) : state_{std::move(state)} {}
Socket::Socket(Socket&& other) noexcept = default;
Socket& Socket::operator=(Socket&& other) noexcept = default;
Socket::~Socket() = default;

Endpoint Socket::endpoint() const { return state_->endpoint(); }

std::error_code Socket::send(const Endpoint& to, Bytes message, Timeout timeout) {
  return state_->send(to, message, timeout);
}

std::optional<Received> Socket::receive(MutableBytes buffer, Timeout timeout) {
  return state_->receive(buffer, timeout);
}

std::error_code Socket::flush(Timeout timeout) { return state_->flush(timeout); }
std::size_t Socket::cancel(const Endpoint& to) { return state_->cancel(to); }
std::vector<InDoubt> Socket::take_in_doubt() { return state_->take_in_doubt(); }
std::error_code Socket::close(Timeout linger) { return state_->close(linger); }
int Socket::descriptor() { return state_->descriptor(); }

Node::Node(const Address& address, const NodeOptions& options) {
  trace::rds::start();
  state_ = std::make_shared<detail::NodeState>(address, options);
}

Address Node::address() const { return state_->host.address; }

Socket Node::bind(std::uint16_t port, const SocketOptions& options) {
  return Socket{std::make_unique<detail::SocketState>(state_, port, options)};
}

Snapshot Node::snapshot() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->snapshot();
}

}  // namespace iwarp::rds
