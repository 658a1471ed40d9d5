#include "iwarp/connection.hpp"

#include "transport/api/connection_impl.hpp"

namespace iwarp {
namespace {

link::Socket socket_towards(const Address& remote) {
  try {
    return link::Socket::bound_towards(remote);
  } catch (const std::system_error& error) {
    const bool no_route = link::means_no_route(error.code().value());
    throw ConnectError{error.what(), no_route ? Outcome::unreachable : Outcome::local_error, {}};
  }
}

}  // namespace

ConnectError::ConnectError(const std::string& message, Outcome outcome,
                           std::vector<std::byte> private_data)
    : runtime_error{message}, outcome_{outcome}, private_data_{std::move(private_data)} {}

// A request may be kept for longer than its connection, and must not hold that open.
Connection::Connection(const std::shared_ptr<api::ConnectionImpl>& impl)
    : Handle{{impl.get(), [impl](api::ConnectionImpl* dropped) { dropped->close(); }}} {}

Connection Connection::start_connect(QueuePair& queue_pair, const Address& remote,
                                     const ConnectParameters& parameters) {
  const std::shared_ptr<core::Device>& device = queue_pair.object()->shared_device();
  const auto impl = std::make_shared<api::ConnectionImpl>(
      device, std::make_shared<connect::Connection>(api::settings_of(*device),
                                                    socket_towards(remote), remote));
  impl->start_connect(*queue_pair.object(), parameters);
  return Connection{impl};
}

Connection Connection::connect(QueuePair& queue_pair, const Address& remote,
                               const ConnectParameters& parameters) {
  Connection connection = start_connect(queue_pair, remote, parameters);
  connection.object()->wait_until_established();
  return connection;
}

Address Connection::local() const { return object()->local(); }

Address Connection::remote() const { return object()->remote(); }

std::span<const std::byte> Connection::private_data() const { return object()->private_data(); }

void* Connection::context() const { return object()->context(); }

void Connection::disconnect() { object()->disconnect(); }

std::optional<ConnectionEvent> Connection::next_event(std::chrono::milliseconds timeout) {
  return object()->next_event(timeout);
}

int Connection::descriptor() { return object()->descriptor(); }

Outcome Connection::wait_until_ended(std::chrono::milliseconds timeout) {
  return object()->wait_until_ended(timeout);
}

Address ConnectRequest::remote() const { return object()->remote(); }

std::span<const std::byte> ConnectRequest::private_data() const { return object()->private_data(); }

Connection ConnectRequest::start_accept(QueuePair& queue_pair,
                                        const ConnectParameters& parameters) {
  object()->start_accept(*queue_pair.object(), parameters);
  return Connection{object()};
}

Connection ConnectRequest::accept(QueuePair& queue_pair, const ConnectParameters& parameters) {
  Connection connection = start_accept(queue_pair, parameters);
  object()->wait_until_established();
  return connection;
}

void ConnectRequest::reject(std::span<const std::byte> private_data) {
  object()->reject(private_data);
}

}  // namespace iwarp
