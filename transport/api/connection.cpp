#include "iwarp/connection.hpp"

#include <condition_variable>

#include "transport/connect/listener.hpp"
#include "transport/connect/network_device.hpp"

namespace iwarp::api {

// Turns a connection's events into something to wait for.
class BlockingConnection {
 public:
  explicit BlockingConnection(std::shared_ptr<connect::Connection> connection)
      : connection_{std::move(connection)} {}
  BlockingConnection(const BlockingConnection&) = delete;
  BlockingConnection& operator=(const BlockingConnection&) = delete;
  ~BlockingConnection() { connection_->close(); }

  connect::Connection& connection() const { return *connection_; }
  Bytes private_data() const { return private_data_; }
  void keep_private_data(const cm::MpaFrame& frame) { private_data_ = frame.private_data; }

  connect::Connection::Observer observer() {
    return [this](const connect::ConnectionEvent& event) {
      const std::scoped_lock lock{mutex_};
      const bool brings_reply = event.kind != connect::ConnectionEvent::Kind::ended &&
                                event.node.role() == cm::Role::initiator && event.node.peer_frame();
      if (brings_reply) keep_private_data(*event.node.peer_frame());
      established_ |= event.kind == connect::ConnectionEvent::Kind::established;
      fate_ = event.node.fate();
      changed_.notify_all();
    };
  }

  // Every state on the way has a deadline, so this needs none.
  void wait_until_established() {
    progress::stop_spinning();
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return established_ || fate_.outcome != Outcome::open; });
    if (!established_) throw error(fate_);
  }

  Outcome wait_until_ended(cm::Time deadline) {
    progress::stop_spinning();
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, deadline, [this] { return fate_.outcome != Outcome::open; });
    return fate_.outcome;
  }

  ConnectError error(const cm::Fate& fate) const {
    std::string message =
        "no connection with " + connection_->subject().remote.to_string() + ": " + fate.reason;
    if (fate.outcome == Outcome::local_error || fate.outcome == Outcome::unreachable) {
      message += " (" + std::generic_category().message(fate.error) + ")";
    }
    return {message, fate.outcome,
            fate.outcome == Outcome::rejected ? private_data_ : std::vector<std::byte>{}};
  }

 private:
  std::shared_ptr<connect::Connection> connection_;
  std::vector<std::byte> private_data_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool established_ = false;
  cm::Fate fate_;
};

class BlockingListener {
 public:
  BlockingListener(const connect::Settings& settings, link::Socket socket, std::size_t backlog)
      : listener_{
            connect::Listener::start(settings, socket, backlog, [this] { count_request(); })} {}
  BlockingListener(const BlockingListener&) = delete;
  BlockingListener& operator=(const BlockingListener&) = delete;
  ~BlockingListener() { listener_->close(); }

  Address local() const { return listener_->subject().local; }

  std::shared_ptr<connect::Connection> next_request(cm::Time deadline) {
    progress::stop_spinning();
    std::unique_lock lock{mutex_};
    if (!arrived_.wait_until(lock, deadline, [this] { return requests_ != 0; })) return nullptr;
    --requests_;
    lock.unlock();
    return listener_->take_request();
  }

 private:
  void count_request() {
    const std::scoped_lock lock{mutex_};
    ++requests_;
    arrived_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::size_t requests_ = 0;
  std::shared_ptr<connect::Listener> listener_;
};

}  // namespace iwarp::api

namespace iwarp {
namespace {

// The API makes no other kind.
const connect::Settings& settings_of(const core::Device& device) {
  return static_cast<const connect::NetworkDevice&>(device).settings();
}

cm::Offer offer_of(const ConnectParameters& parameters) {
  return {{parameters.private_data.begin(), parameters.private_data.end()},
          parameters.ird,
          parameters.ord};
}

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

Connection Connection::connect(QueuePair& queue_pair, const Address& remote,
                               const ConnectParameters& parameters) {
  const connect::Settings& settings = settings_of(queue_pair.object()->device());
  auto blocking = std::make_shared<api::BlockingConnection>(
      std::make_shared<connect::Connection>(settings, socket_towards(remote), remote));
  blocking->connection().connect(*queue_pair.object(), offer_of(parameters), {},
                                 blocking->observer());
  blocking->wait_until_established();
  return Connection{std::move(blocking)};
}

Address Connection::local() const { return object()->connection().subject().local; }

Address Connection::remote() const { return object()->connection().subject().remote; }

std::span<const std::byte> Connection::private_data() const { return object()->private_data(); }

void Connection::disconnect() { object()->connection().disconnect(); }

Outcome Connection::wait_until_ended(std::chrono::milliseconds timeout) {
  return object()->wait_until_ended(progress::deadline_after(timeout));
}

Address ConnectRequest::remote() const { return object()->connection().subject().remote; }

std::span<const std::byte> ConnectRequest::private_data() const { return object()->private_data(); }

Connection ConnectRequest::accept(QueuePair& queue_pair, const ConnectParameters& parameters) {
  const auto gone = object()->connection().accept(*queue_pair.object(), offer_of(parameters),
                                                  object()->observer());
  if (gone) throw object()->error(*gone);
  object()->wait_until_established();
  // The request may be kept for longer than the connection, and must not hold it open.
  const auto disconnect = [shared = object()](api::BlockingConnection* dropped) {
    dropped->connection().disconnect();
  };
  return Connection{{object().get(), disconnect}};
}

void ConnectRequest::reject(std::span<const std::byte> private_data) {
  object()->connection().reject({.private_data = {private_data.begin(), private_data.end()}});
}

Listener::Listener(const Device& device, const Address& local, std::size_t backlog)
    : Handle{std::make_shared<api::BlockingListener>(settings_of(*device.object()),
                                                     link::Socket::bound_to(local), backlog)} {}

Address Listener::local() const { return object()->local(); }

std::optional<ConnectRequest> Listener::next_request(std::chrono::milliseconds timeout) {
  auto connection = object()->next_request(progress::deadline_after(timeout));
  if (!connection) return std::nullopt;
  auto blocking = std::make_shared<api::BlockingConnection>(std::move(connection));
  blocking->keep_private_data(blocking->connection().request());
  return ConnectRequest{std::move(blocking)};
}

}  // namespace iwarp
