// A device's switchboards for the segment link, which the progress engine serves.
#pragma once

#include <map>
#include <memory>

#include "transport/link/segment/switchboard.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::connect {

class Switchboards {
 public:
  // Its raw socket is open only while somebody holds the result. Throws std::system_error.
  std::shared_ptr<link::Switchboard> of(Address::Family family);

 private:
  std::map<Address::Family, std::weak_ptr<link::Switchboard>> by_family_;
  // A forked child starts afresh.
  ForkSafeMutex mutex_{ForkStage::raw_sockets, [this] { by_family_.clear(); }};
};

}  // namespace iwarp::connect
