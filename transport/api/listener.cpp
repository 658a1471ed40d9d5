#include "transport/connect/listener.hpp"

#include "iwarp/connection.hpp"
#include "transport/api/connection_impl.hpp"
#include "transport/connect/network_device.hpp"
#include "transport/link/port_mapper.hpp"

namespace iwarp {

class api::ListenerImpl {
 public:
  ListenerImpl(std::shared_ptr<core::Device> device, Address local, std::size_t backlog)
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
  ListenerImpl(const ListenerImpl&) = delete;
  ListenerImpl& operator=(const ListenerImpl&) = delete;
  ~ListenerImpl() { listener_->close(); }

  Address local() const { return listener_->trace_id().local; }
  int descriptor() { return monitor_.descriptor().get(); }

  // Null if the time runs out.
  std::shared_ptr<ConnectionImpl> next_request(std::chrono::milliseconds timeout) {
    auto lock = monitor_.wait(timeout, [this] { return requests_ != 0; });
    if (requests_ == 0) return nullptr;
    monitor_.notify(--requests_ != 0);
    lock.unlock();
    auto connection = listener_->take_request();
    if (!connection) return nullptr;  // the process is exiting
    auto request = std::make_shared<ConnectionImpl>(device_, std::move(connection));
    request->read_request();
    return request;
  }

 private:
  void count_request() {
    const auto lock = monitor_.lock();
    ++requests_;
    monitor_.notify(true);
  }

  std::shared_ptr<core::Device> device_;
  std::optional<link::MappedPort> port_;
  Monitor monitor_;
  std::size_t requests_ = 0;
  std::shared_ptr<connect::Listener> listener_;
};

Listener::Listener(const Device& device, const Address& local, std::size_t backlog)
    : Handle{std::make_shared<api::ListenerImpl>(device.object(), local, backlog)} {}

Address Listener::local() const { return object()->local(); }

std::optional<ConnectRequest> Listener::next_request(std::chrono::milliseconds timeout) {
  auto request = object()->next_request(timeout);
  if (!request) return std::nullopt;
  return ConnectRequest{std::move(request)};
}

int Listener::descriptor() { return object()->descriptor(); }

}  // namespace iwarp
