#include "iwarp/connection.hpp"

#include <condition_variable>

#include "transport/api/roce_end.hpp"
#include "transport/connect/listener.hpp"
#include "transport/connect/network_device.hpp"
#include "transport/link/port_mapper.hpp"

namespace iwarp::api {
namespace {

using Step = connect::RoceCall::Step;

cm::Offer offer_of(const ConnectParameters& parameters) {
  return {{parameters.private_data.begin(), parameters.private_data.end()},
          parameters.ird,
          parameters.ord};
}

// Null for iWARP.
std::unique_ptr<RoceEnd> roce_end_on(const std::shared_ptr<core::Device>& device) {
  return device->profile().is_roce() ? std::make_unique<RoceEnd>(device) : nullptr;
}

// The API makes no other kind of device.
connect::Settings settings_of(core::Device& device) {
  auto& network_device = static_cast<connect::NetworkDevice&>(device);
  return device.profile().is_roce() ? connect::RoceCall{network_device, false}.settings()
                                    : network_device.settings();
}

}  // namespace

// Turns a connection's events into something to wait for.
class BlockingConnection {
 public:
  BlockingConnection(const std::shared_ptr<core::Device>& device,
                     std::shared_ptr<connect::Connection> connection)
      : roce_{roce_end_on(device)}, connection_{std::move(connection)} {}
  BlockingConnection(const BlockingConnection&) = delete;
  BlockingConnection& operator=(const BlockingConnection&) = delete;
  ~BlockingConnection() {
    connection_->close();
    if (roce_ && established_) roce_->flush();
  }

  connect::Connection& connection() const { return *connection_; }
  Bytes private_data() const { return private_data_; }
  void keep_private_data(const cm::MpaFrame& frame) {
    const Bytes data = roce_ ? roce_->call().receive(frame) : frame.private_data;
    private_data_.assign(data.begin(), data.end());
  }

  void connect(core::QueuePair& queue_pair, const ConnectParameters& parameters) {
    if (!roce_) {
      connection_->connect(queue_pair, offer_of(parameters), {}, observer());
      return wait_until_established();
    }
    const cm::Offer offer =
        roce_->offer(Step::request, queue_pair, parameters, connection_->subject());
    connection_->hold_rtr();
    connection_->connect(roce_->placeholder(), offer, {}, observer());
    wait_until_established();
    roce_->connect_queue_pair(connection_->subject());
    connection_->establish();
  }

  void accept(core::QueuePair& queue_pair, const ConnectParameters& parameters) {
    cm::Offer offer = offer_of(parameters);
    // An answer that comes too late changes no queue pair.
    const bool is_for_roce = roce_ && connection_->awaits_answer();
    if (is_for_roce) {
      offer = roce_->offer(Step::reply, queue_pair, parameters, connection_->subject());
      roce_->connect_queue_pair(connection_->subject());
    }
    const auto gone =
        connection_->accept(is_for_roce ? roce_->placeholder() : queue_pair, offer, observer());
    if (gone) throw error(*gone);
    wait_until_established();
  }

  void reject(Bytes data) {
    connection_->reject(roce_ ? roce_->call().offer(Step::reject, data, {}, connection_->subject())
                              : cm::Offer{{data.begin(), data.end()}});
  }

  connect::Connection::Observer observer() {
    return [this](const connect::ConnectionEvent& event) {
      const std::scoped_lock lock{mutex_};
      const bool brings_reply = event.kind != connect::ConnectionEvent::Kind::ended &&
                                event.node.role() == cm::Role::initiator && event.node.peer_frame();
      if (brings_reply) keep_private_data(*event.node.peer_frame());
      established_ |= event.kind == connect::ConnectionEvent::Kind::established;
      fate_ = event.node.fate();
      if (roce_ && fate_.outcome != Outcome::open) roce_->flush();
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
  std::unique_ptr<RoceEnd> roce_;
  std::shared_ptr<connect::Connection> connection_;
  std::vector<std::byte> private_data_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool established_ = false;
  cm::Fate fate_;
};

class BlockingListener {
 public:
  BlockingListener(std::shared_ptr<core::Device> device, Address local, std::size_t backlog)
      : device_{std::move(device)} {
    connect::Settings settings = settings_of(*device_);
    if (device_->profile().is_roce()) {
      settings.link.mapped_port =
          port_.emplace(local, settings.link.port_space, std::nullopt).number();
      local.port = 0;
    }
    link::Socket socket = link::Socket::bound_to(local);
    const std::uint16_t tcp_port = socket.local().port;
    listener_ = connect::Listener::start(settings, socket, backlog, [this] { count_request(); });
    if (port_) port_->map_to(tcp_port);
    static_cast<connect::NetworkDevice&>(*device_).answer_commands();
  }
  BlockingListener(const BlockingListener&) = delete;
  BlockingListener& operator=(const BlockingListener&) = delete;
  ~BlockingListener() { listener_->close(); }

  const std::shared_ptr<core::Device>& device() const { return device_; }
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

  std::shared_ptr<core::Device> device_;
  std::optional<link::MappedPort> port_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::size_t requests_ = 0;
  std::shared_ptr<connect::Listener> listener_;
};

}  // namespace iwarp::api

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

Connection Connection::connect(QueuePair& queue_pair, const Address& remote,
                               const ConnectParameters& parameters) {
  const std::shared_ptr<core::Device>& device = queue_pair.object()->shared_device();
  auto blocking = std::make_shared<api::BlockingConnection>(
      device, std::make_shared<connect::Connection>(api::settings_of(*device),
                                                    socket_towards(remote), remote));
  blocking->connect(*queue_pair.object(), parameters);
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
  object()->accept(*queue_pair.object(), parameters);
  // The request may be kept for longer than the connection, and must not hold it open.
  const auto disconnect = [shared = object()](api::BlockingConnection* dropped) {
    dropped->connection().disconnect();
  };
  return Connection{{object().get(), disconnect}};
}

void ConnectRequest::reject(std::span<const std::byte> private_data) {
  object()->reject(private_data);
}

Listener::Listener(const Device& device, const Address& local, std::size_t backlog)
    : Handle{std::make_shared<api::BlockingListener>(device.object(), local, backlog)} {}

Address Listener::local() const { return object()->local(); }

std::optional<ConnectRequest> Listener::next_request(std::chrono::milliseconds timeout) {
  auto connection = object()->next_request(progress::deadline_after(timeout));
  if (!connection) return std::nullopt;
  auto blocking =
      std::make_shared<api::BlockingConnection>(object()->device(), std::move(connection));
  blocking->keep_private_data(blocking->connection().request());
  return ConnectRequest{std::move(blocking)};
}

}  // namespace iwarp
