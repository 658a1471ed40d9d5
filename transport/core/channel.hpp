// What carries a queue pair's requests to its peer, and the answers back. A channel decides
// nothing: it takes what the Requester has released, gives the Responder what arrives, and reports
// to each what the other side said. It does so inside QueuePair::serve().
#pragma once

#include <cstddef>
#include <cstdint>

namespace iwarp::core {

// Why a queue pair stops.
enum class Stop : std::uint8_t {
  closed,       // it was reset or destroyed, or its connection has ended
  modified,     // the program moved it to the error state
  local_error,  // one of its requests was faulty
  refusal,      // one side refused what the other sent, and both know
  no_answer,    // its retries ran out
  overflow,     // a completion found no room
};

class Channel {
 public:
  virtual ~Channel() = default;

  // These two are called with the queue pair's lock held.
  // The Requester may have released further requests, of `bytes` together.
  virtual void transmit(std::size_t bytes) = 0;
  // The last use of the Requester and the Responder. Stop::closed may follow any other.
  virtual void stop(Stop why) = 0;

  // A receive has been posted for the request that waits. Called under any lock, until stop().
  virtual void wake() = 0;
};

}  // namespace iwarp::core
