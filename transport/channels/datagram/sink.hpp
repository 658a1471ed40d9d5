// Where a UD queue pair's channel puts its datagrams.
#pragma once

#include <memory>

#include "transport/core/channel.hpp"
#include "transport/core/memory/slices.hpp"
#include "transport/core/requester.hpp"

namespace iwarp::channels {

// Any thread may call these, under a queue pair's lock.
class Sink {
 public:
  enum class Result : std::uint8_t {
    sent,
    dropped,
    later,   // the sender will be woken
    closed,  // ask for another sink
  };
  virtual ~Sink() = default;
  virtual Result send(const wire::DatagramHeader& header, const core::ResolvedList& payload,
                      const std::weak_ptr<core::Channel>& sender) = 0;
};

class Router {
 public:
  virtual ~Router() = default;
  // Null if nothing can be reached there.
  virtual std::shared_ptr<Sink> sink_for(const core::Destination& destination) = 0;
};

}  // namespace iwarp::channels
