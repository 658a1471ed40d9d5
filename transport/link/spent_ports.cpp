#include "transport/link/spent_ports.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>

#include "transport/progress/clock.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::link {
namespace {

// A program with fewer connections than this never sees a port twice.
constexpr std::ptrdiff_t kPortsLeftAlone = 256;
// Well within TIME_WAIT, after which the kernel may give the port to another program.
constexpr std::chrono::seconds kOursFor{30};

struct SpentPorts {
  struct Entry {
    Address local;
    progress::Time expires;
  };

  void drop_expired(progress::Time now) {
    while (!entries.empty() && entries.front().expires <= now) entries.pop_front();
  }

  std::deque<Entry> entries;
  // A forked child starts afresh, or it would take the same ports as its parent.
  ForkSafeMutex mutex{ForkStage::tables, [this] { entries.clear(); }};
};

// Never destroyed, since connections close until the process is gone.
SpentPorts& spent_ports() {
  static auto* const ports = new SpentPorts;
  return *ports;
}

}  // namespace

void add_spent_port(const Address& local) {
  SpentPorts& ports = spent_ports();
  const auto now = progress::now();
  const std::scoped_lock lock{ports.mutex};
  ports.drop_expired(now);
  ports.entries.push_back({local, now + kOursFor});
}

std::optional<std::uint16_t> take_spent_port(const Address& local) {
  SpentPorts& ports = spent_ports();
  const std::scoped_lock lock{ports.mutex};
  ports.drop_expired(progress::now());
  if (std::ssize(ports.entries) <= kPortsLeftAlone) return std::nullopt;
  const auto old_enough = ports.entries.end() - kPortsLeftAlone;
  const auto found = std::find_if(ports.entries.begin(), old_enough, [&](const auto& entry) {
    return entry.local.family == local.family && entry.local.ip == local.ip;
  });
  if (found == old_enough) return std::nullopt;
  const std::uint16_t port = found->local.port;
  ports.entries.erase(found);
  return port;
}

}  // namespace iwarp::link
