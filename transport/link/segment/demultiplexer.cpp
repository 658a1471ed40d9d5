#include "transport/link/segment/demultiplexer.hpp"

#include <algorithm>

#include "transport/link/socket.hpp"

namespace iwarp::link {
namespace {

// Twice a connection's window, or a few thousand SYNs. What does not fit is sent again.
constexpr std::size_t kInboxBytes = std::size_t{128} << 10;

bool opens_a_connection(const Packet& packet) {
  if (packet.error != 0 || packet.remote.port == 0) return false;
  const cm::TcpSegment segment = packet.segment();
  return segment.syn && !segment.acknowledgement && !segment.rst && !segment.fin;
}

}  // namespace

bool Demultiplexer::dispatch_arrivals() {
  const std::scoped_lock lock{mutex_};
  std::vector<Packet> packets;
  const bool is_drained = socket_.receive(packets);
  for (Packet& packet : packets) {
    Flow* flow = flow_for(packet);
    if (flow == nullptr || flow->inbox_bytes_ >= kInboxBytes) continue;
    flow->inbox_bytes_ += packet.bytes.size();
    flow->inbox_.push_back(std::move(packet));
    if (flow->inbox_.size() == 1) flow->wake();
  }
  return is_drained;
}

Flow* Demultiplexer::flow_for(const Packet& packet) const {
  const auto find = [&](std::uint16_t source_port) -> Flow* {
    const auto [first, last] = flows_.equal_range(port_pair(source_port, packet.local.port));
    const auto found =
        std::find_if(first, last, [&](const auto& entry) { return entry.second->matches(packet); });
    return found == last ? nullptr : found->second;
  };
  Flow* flow = find(packet.remote.port);
  return flow != nullptr ? flow : find(0);
}

void Demultiplexer::add_flow(Flow& flow) {
  const std::scoped_lock lock{mutex_};
  const bool has_changed = flow.is_listener() ? wanted_.add_listener() : wanted_.add(flow.ports());
  if (const int error = has_changed ? attach_filter(fd(), wanted_.filter(family_)) : 0) {
    flow.is_listener() ? wanted_.remove_listener() : wanted_.remove(flow.ports());
    throw_error(error, "cannot filter the raw socket");
  }
  flows_.emplace(flow.ports(), &flow);
}

void Demultiplexer::remove_flow(Flow& flow) {
  const std::scoped_lock lock{mutex_};
  const auto [first, last] = flows_.equal_range(flow.ports());
  flows_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == &flow; }));
  // If this fails, the old filter only lets too much through.
  if (flow.is_listener() ? wanted_.remove_listener() : wanted_.remove(flow.ports())) {
    attach_filter(fd(), wanted_.filter(family_));
  }
}

Flow::Flow(std::shared_ptr<Demultiplexer> demultiplexer, const Address& local,
           const Address& remote, std::function<void()> wake)
    : demultiplexer_{std::move(demultiplexer)},
      local_{local},
      remote_{remote},
      wake_{std::move(wake)} {
  demultiplexer_->add_flow(*this);
}

bool Flow::matches(const Packet& packet) const {
  if (is_listener()) {
    return opens_a_connection(packet) && (is_wildcard(local_) || packet.local == local_);
  }
  return packet.remote.ip == remote_.ip && (packet.error != 0 || packet.local == local_);
}

std::optional<Packet> Flow::take() {
  const std::scoped_lock lock{demultiplexer_->mutex_};
  if (inbox_.empty()) return std::nullopt;
  Packet packet = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_bytes_ -= packet.bytes.size();
  return packet;
}

std::deque<Packet> Flow::take_all() {
  demultiplexer_->dispatch_arrivals();
  const std::scoped_lock lock{demultiplexer_->mutex_};
  inbox_bytes_ = 0;
  return std::exchange(inbox_, {});
}

void Flow::send(const cm::TcpSegment& segment, std::uint8_t tos) const {
  demultiplexer_->socket_.send(segment, local_, remote_, tos);
}

void Flow::pass_to_kernel(const cm::TcpSegment& segment) const {
  demultiplexer_->socket_.send(segment, remote_, local_, 0);
}

}  // namespace iwarp::link
