// Takes snapshots of a device. Nothing is registered for it: the engines know every listener and
// connection, and the device its queue pairs.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "transport/progress/progress.hpp"
#include "transport/status/snapshot.hpp"

namespace iwarp::core {
class QueuePair;
}

namespace iwarp::connect {

class Connection;
class NetworkDevice;

// Those that this process has made, not an ancestor.
std::vector<std::shared_ptr<Connection>> connections_of(const NetworkDevice& device);

status::Milliseconds milliseconds_since(progress::Time time);

// One thread at a time may use it.
class SnapshotBuilder {
 public:
  status::Snapshot take(NetworkDevice& device);

 private:
  // Posting reads no clock. A request's age counts from the first snapshot in which it was oldest.
  struct Sample {
    std::weak_ptr<core::QueuePair> queue_pair;  // its number may be used again
    std::uint64_t position = 0;
    progress::Time time;
  };
  using Samples = std::map<std::uint32_t, Sample>;
  using ConnectionsByNode = std::map<std::uint64_t, status::Connection>;

  status::QueuePair describe(NetworkDevice& device, std::uint32_t number,
                             const std::shared_ptr<core::QueuePair>& queue_pair,
                             const ConnectionsByNode& connections, const Samples& earlier);

  Samples samples_;
};

}  // namespace iwarp::connect
