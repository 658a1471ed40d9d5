#include "transport/link/segment/switchboard.hpp"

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

bool Switchboard::sort_arrivals() {
  const std::scoped_lock lock{mutex_};
  std::vector<Packet> packets;
  const bool is_drained = socket_.receive(packets);
  for (Packet& packet : packets) {
    Line* line = line_for(packet);
    if (line == nullptr || line->inbox_bytes_ >= kInboxBytes) continue;
    line->inbox_bytes_ += packet.bytes.size();
    line->inbox_.push_back(std::move(packet));
    if (line->inbox_.size() == 1) line->wake();
  }
  return is_drained;
}

Line* Switchboard::line_for(const Packet& packet) const {
  const auto find = [&](std::uint16_t source_port) -> Line* {
    const auto [first, last] = lines_.equal_range(port_pair(source_port, packet.local.port));
    const auto found =
        std::find_if(first, last, [&](const auto& entry) { return entry.second->matches(packet); });
    return found == last ? nullptr : found->second;
  };
  Line* line = find(packet.remote.port);
  return line != nullptr ? line : find(0);
}

void Switchboard::plug(Line& line) {
  const std::scoped_lock lock{mutex_};
  const bool has_changed = line.is_listener() ? wanted_.add_listener() : wanted_.add(line.ports());
  if (const int error = has_changed ? attach_filter(fd(), wanted_.filter(family_)) : 0) {
    line.is_listener() ? wanted_.remove_listener() : wanted_.remove(line.ports());
    throw_error(error, "cannot filter the raw socket");
  }
  lines_.emplace(line.ports(), &line);
}

void Switchboard::unplug(Line& line) {
  const std::scoped_lock lock{mutex_};
  const auto [first, last] = lines_.equal_range(line.ports());
  lines_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == &line; }));
  // If this fails, the old filter only lets too much through.
  if (line.is_listener() ? wanted_.remove_listener() : wanted_.remove(line.ports())) {
    attach_filter(fd(), wanted_.filter(family_));
  }
}

Line::Line(std::shared_ptr<Switchboard> switchboard, const Address& local, const Address& remote,
           std::function<void()> wake)
    : switchboard_{std::move(switchboard)}, local_{local}, remote_{remote}, wake_{std::move(wake)} {
  switchboard_->plug(*this);
}

bool Line::matches(const Packet& packet) const {
  if (is_listener()) {
    return opens_a_connection(packet) && (is_wildcard(local_) || packet.local == local_);
  }
  return packet.remote.ip == remote_.ip && (packet.error != 0 || packet.local == local_);
}

std::optional<Packet> Line::take() {
  const std::scoped_lock lock{switchboard_->mutex_};
  if (inbox_.empty()) return std::nullopt;
  Packet packet = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_bytes_ -= packet.bytes.size();
  return packet;
}

std::deque<Packet> Line::take_all() {
  switchboard_->sort_arrivals();
  const std::scoped_lock lock{switchboard_->mutex_};
  inbox_bytes_ = 0;
  return std::exchange(inbox_, {});
}

void Line::send(const cm::TcpSegment& segment, std::uint8_t tos) const {
  switchboard_->socket_.send(segment, local_, remote_, tos);
}

void Line::pass_to_kernel(const cm::TcpSegment& segment) const {
  switchboard_->socket_.send(segment, remote_, local_, 0);
}

}  // namespace iwarp::link
