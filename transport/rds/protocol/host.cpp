#include "transport/rds/protocol/host.hpp"

#include <utility>

#include "cm/copy_bytes.hpp"

namespace iwarp::rds {
namespace {

// Linux keeps port 1 for its probes.
constexpr std::uint16_t kFirstFreePort = 2;
constexpr std::size_t kFreePorts = 0x10000 - kFirstFreePort;

[[noreturn]] void refuse(std::errc error, const std::string& what) {
  throw std::system_error{std::make_error_code(error), what};
}

}  // namespace

Port& Host::bind(std::uint16_t number, const SocketOptions& options) {
  if (options.send_buffer == 0 || options.receive_buffer == 0) {
    refuse(std::errc::invalid_argument, "a socket's buffers cannot be empty");
  }
  if (number == 0) number = free_port();
  if (number < kFirstFreePort) refuse(std::errc::invalid_argument, "RDS port 1 is reserved");
  const auto [place, is_new] = ports_.try_emplace(number);
  if (!is_new) refuse(std::errc::address_in_use, "RDS port " + std::to_string(number));
  place->second.number = number;
  place->second.options = options;
  return place->second;
}

// They go round, so that answers to a closed socket do not reach the next one.
std::uint16_t Host::free_port() {
  if (ports_.size() == kFreePorts) refuse(std::errc::address_in_use, "no RDS port is free");
  do {
    ++last_picked_;
  } while (last_picked_ < kFirstFreePort || ports_.contains(last_picked_));
  return last_picked_;
}

void Host::unbind(const Port& port) {
  assert(port.unacknowledged == 0);
  const std::uint16_t number = port.number;
  set_congested(number, false);
  ports_.erase(number);
}

bool Host::deliver(std::uint16_t number, Datagram datagram) {
  const auto found = ports_.find(number);
  if (found == ports_.end()) {
    ++counters.recv_drop_no_sock;
    return true;
  }
  Port& port = found->second;
  const std::size_t limit = port.options.receive_buffer;
  if (port.receive_queued >= limit && port.receive_queued - limit >= port.options.overdraft) {
    return false;
  }
  port.receive_queued += datagram.payload.footprint();
  port.received.push_back(std::move(datagram));
  ++counters.recv_queued;
  if (port.receive_queued >= limit) set_congested(number, true);
  return true;
}

Received Host::read(Port& port, MutableBytes buffer) {
  const Datagram datagram = std::move(port.received.front());
  port.received.pop_front();
  port.receive_queued -= datagram.payload.footprint();
  if (port.receive_queued <= port.options.receive_buffer / 2) set_congested(port.number, false);

  const std::size_t copied = std::min(buffer.size(), datagram.payload.size());
  copy_bytes(datagram.payload.bytes().first(copied), buffer);
  ++counters.recv_delivered;
  counters.copy_to_user += copied;
  return {datagram.other, datagram.payload.size()};
}

std::vector<InDoubt> Host::take_in_doubt(Port& port) const {
  std::vector<InDoubt> reports;
  for (const Datagram& datagram : std::exchange(port.in_doubt, {})) {
    const Bytes bytes = datagram.payload.bytes();
    port.send_queued -= datagram.payload.footprint();
    reports.push_back({datagram.other, {bytes.begin(), bytes.end()}});
  }
  return reports;
}

void Host::loop_back(const Port& from, std::uint16_t to, Bytes message) {
  if (to == kPingPort) {
    ++counters.recv_ping;
    const bool is_answered = deliver(from.number, {.other = {address, kPingPort}});
    ++(is_answered ? counters.send_pong : counters.recv_drop_ping);
    return;
  }
  [[maybe_unused]] const bool fits =
      deliver(to, {.other = {address, from.number}, .payload = pool.copy(message)});
  assert(fits);
}

void Host::set_congested(std::uint16_t number, bool congested) {
  if (map_.has(number) == congested) return;
  map_.toggle(number);
  ++map_version_;
  if (observer_) observer_(number, congested);
}

void Host::describe(Snapshot& snapshot) const {
  snapshot.node = address;
  snapshot.counters = counters.list();
  for (const auto& [number, port] : ports_) {
    snapshot.ports.push_back({number, port.options.send_buffer, port.options.receive_buffer,
                              port.send_queued, port.receive_queued, map_.has(number)});
    for (const Datagram& datagram : port.received) {
      snapshot.receive_queue.push_back({datagram.other.node, number, datagram.other.port,
                                        datagram.sequence, datagram.payload.size()});
    }
  }
}

}  // namespace iwarp::rds
