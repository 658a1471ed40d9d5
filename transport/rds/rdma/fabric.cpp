#include "transport/rds/rdma/fabric.hpp"

#include <sys/epoll.h>

#include "trace/id_addresses.hpp"
#include "trace/rds_events.hpp"

namespace iwarp::rds {
namespace {

constexpr int kBacklog = 128;

}  // namespace

Fabric::Fabric(const Address& address, const NodeOptions& options, Alarm& alarm)
    : address_{address},
      wanted_{options},
      alarm_{alarm},
      channel_{rdma_create_event_channel()},
      completions_{must(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")} {
  if (!channel_) {
    throw std::system_error{ENODEV, std::generic_category(),
                            "no RDMA device was found (iwarp run provides one)"};
  }
  make_non_blocking(event_fd());
  try {
    listen();
  } catch (const CallFailed& failure) {
    throw std::system_error{failure.code(), "cannot listen on " + address.to_string()};
  }
}

CmId Fabric::make_id() const {
  rdma_cm_id* id = nullptr;
  must(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
  return CmId{id};
}

std::optional<CmEvent> Fabric::next_event() const {
  rdma_cm_event* event = nullptr;
  if (rdma_get_cm_event(channel_.get(), &event) != 0) return std::nullopt;
  const Owned<rdma_cm_event, rdma_ack_cm_event> owned{event};
  const auto* data = static_cast<const std::byte*>(event->param.conn.private_data);
  const std::size_t size = data != nullptr ? event->param.conn.private_data_len : 0;
  return CmEvent{event->event, event->status, event->id, {data, data + size}};
}

void Fabric::listen() try {
  CmId id = make_id();
  must(rdma_bind_addr(id.get(), SocketAddress{address_}.get()), "rdma_bind_addr");
  must(rdma_listen(id.get(), kBacklog), "rdma_listen");
  address_.port = trace::local_address(*id).port;
  listener_ = std::move(id);
  back_off_.reset();
  trace::rds::listener({address_}, "opened", 0);
} catch (const CallFailed& failure) {
  trace::rds::listener({address_}, "failed", failure.code().value());
  throw;
}

void Fabric::listen_anew() {
  stop_listening();
  listen_at_ = Clock::now() + back_off_.next();
  alarm_.set(listen_at_);
}

void Fabric::stop_listening() {
  if (listener_) trace::rds::listener({address_}, "closed", 0);
  listener_.reset();
  listen_at_ = kNever;
}

void Fabric::on_time(Time now) {
  if (listen_at_ <= now) {
    listen_at_ = kNever;
    try {
      listen();
    } catch (const CallFailed&) {
      listen_anew();
    }
  }
  alarm_.set(listen_at_);
}

std::shared_ptr<Device> Fabric::device_for(ibv_context* context) {
  if (device_ && device_->domain()->context != context) {
    if (device_.use_count() > 1) throw CallFailed{"ibv_open_device", EXDEV};
    release_device();
  }
  if (!device_) {
    auto device = std::make_shared<Device>(context, wanted_, address_);
    epoll_event readable{.events = EPOLLIN};
    must(::epoll_ctl(completion_fd(), EPOLL_CTL_ADD, device->completion_fd(), &readable),
         "epoll_ctl");
    device_ = std::move(device);
  }
  return device_;
}

void Fabric::release_device() {
  if (!device_) return;
  ::epoll_ctl(completion_fd(), EPOLL_CTL_DEL, device_->completion_fd(), nullptr);
  device_.reset();
}

}  // namespace iwarp::rds
