// A device's demultiplexers for the segment link, which the progress engine serves.
#pragma once

#include <map>
#include <memory>

#include "transport/link/segment/demultiplexer.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::connect {

class Demultiplexers {
 public:
  // Its raw socket is open only while somebody holds the result. Throws std::system_error.
  std::shared_ptr<link::Demultiplexer> of(Address::Family family);

 private:
  std::map<Address::Family, std::weak_ptr<link::Demultiplexer>> by_family_;
  // A forked child starts afresh.
  ForkSafeMutex mutex_{ForkStage::raw_sockets, [this] { by_family_.clear(); }};
};

}  // namespace iwarp::connect
