// What runs on a connection's byte stream once that is open. The connection lends it the stream,
// and calls it whenever that changes.
#pragma once

#include <optional>

#include "cm/mpa_negotiation.hpp"
#include "trace/trace_id.hpp"
#include "transport/link/byte_stream.hpp"
#include "transport/progress/progress.hpp"

namespace iwarp::core {
class QueuePair;
}

namespace iwarp::channels {

// Who is at the other end. Ours acknowledges what it has carried out; with another stack a request
// is complete when TCP has sent it. Until that is known, nothing completes.
enum class Peer : std::uint8_t { unknown, ours, other };

class StreamUser {
 public:
  // What is known when the stream starts.
  struct Opening {
    cm::MpaParameters mpa_parameters;
    Peer peer = Peer::other;
    bool greets = false;  // for an initiator whose peer may be ours
    bool allows_shared_memory = false;
    // How long another stack's close is kept from the program while its Sends wait for receives.
    progress::Duration close_timeout{};
  };
  struct Report {
    enum class End : std::uint8_t { none, stream_ended, terminated, closed_locally };
    End end = End::none;
    bool more = false;  // call again
    bool peer_has_sent = false;
    std::optional<progress::Time> deadline;
  };
  enum class DetachMode : std::uint8_t {
    keep_queued,  // Sends of another stack go on waiting for receives
    drop_queued,
    exit,  // the program is not told
  };

  virtual ~StreamUser() = default;

  // In this order, with the connection's lock held.
  virtual void bind(const trace::TraceId& trace_id, const progress::Waker& waker) = 0;
  virtual void start(link::ByteStream& bytes, const Opening& opening) = 0;
  virtual Report run(bool hung_up) = 0;
  // Lets go of the stream. True if run() is still needed, until it reports an end.
  virtual bool detach(DetachMode detach_mode) = 0;

  // The one that it serves, if it serves just one.
  virtual core::QueuePair* queue_pair() const { return nullptr; }
};

}  // namespace iwarp::channels
