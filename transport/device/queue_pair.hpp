// A queue pair: work queues, and while it is connected the two directions of an RDMAP stream.
//
// Any thread may call it. Posting transmits in the caller's thread; its connection calls
// progress() for the rest. Lock order: connection, queue pair, then the queues and the engine.
#pragma once

#include <infiniband/verbs.h>

#include <functional>
#include <memory>
#include <mutex>

#include "transport/device/mutex.hpp"
#include "transport/device/stream/burst_detector.hpp"
#include "transport/device/stream/receiver.hpp"
#include "transport/device/stream/transmitter.hpp"

namespace iwarp::device {

class QueuePair : public std::enable_shared_from_this<QueuePair> {
 public:
  enum class Phase : std::uint8_t { idle, connecting, streaming, abandoned, failed };

  struct Setup {
    std::shared_ptr<Domain> domain;
    std::shared_ptr<CompletionQueue> send_completions;
    std::shared_ptr<CompletionQueue> receive_completions;
    std::shared_ptr<ReceiveQueue> shared_receives;  // or null, for a queue of its own
    QueueSizes sizes;
    std::function<void(ibv_event_type)> on_event;  // called with the lock held
  };

  explicit QueuePair(Setup setup);

  std::uint32_t number() const { return queues_.number; }
  const Domain& domain() const { return *queues_.domain; }
  Phase phase() const;
  trace::Subject subject() const;
  // As negotiated, once it has been connected.
  std::optional<cm::Terms> terms() const;

  // These throw if the request cannot be queued. Sends wait for transmit(), so that a list of them
  // leaves in one system call. In a burst, transmit() may leave them for the next call.
  void post(const SendRequest& request);
  void post(const ReceiveRequest& request);
  // For a request that changes a memory window: `perform` runs at once, and says if it worked.
  void post_local(const SendRequest& request, const std::function<bool(const Requester&)>& perform);
  // Throws as post() would, except for want of room.
  void check(const SendRequest& request);
  void transmit();
  std::size_t send_queue_room() const;

  // For a program that believes it is on InfiniBand, where there is no connection to wait for or to
  // lose. Sends may be posted at once, and the peer's leaving shows only when one of them fails.
  // A signalled Write completes only when it has landed.
  void hide_connection();
  // On top of each region's own rights.
  void limit_peer_to(const Access& rights);
  // These two end its connection, if it has one. The first flushes, now and from now on; the
  // second forgets all requests and completions, and leaves it as new.
  void fail();
  void reset();
  // Like reset(), but it cannot be connected. Its connection may keep the object a little longer.
  void destroy();

  // For its connection. After reset(), calls that name the old node have no effect.
  struct Report {
    enum class End : std::uint8_t { none, stream_ended, terminated, closed_locally };
    End end = End::none;
    bool more = false;  // call again
    bool peer_has_sent = false;
    std::optional<std::uint64_t> stalled_at;  // where a Send waits for a receive
    std::optional<cm::Time> deadline;
  };
  // Throws if it has had a connection.
  void attach(const trace::Subject& subject, const Waker& waker);
  void start(std::uint64_t node, link::ByteStream& stream, const cm::Terms& terms);
  Report progress(std::uint64_t node, bool hung_up);
  // Lets go of the stream. With `flush` it fails; without, its requests stay as they are.
  void detach(std::uint64_t node, bool flush);

 private:
  struct Stream {
    Stream(WorkQueues& queues, link::ByteStream& bytes, const cm::Terms& terms, const Waker& waker)
        : state{queues, terms, waker}, transmitter{state, bytes}, receiver{state, bytes} {}

    StreamState state;
    Transmitter transmitter;
    Receiver receiver;
    BurstDetector bursts;
  };

  PostedSend& enqueue(const SendRequest& request);
  void check_portability(const SendRequest& request);
  bool release_held_requests();
  void settle_fault();
  void fail_if_sending();
  void give_up_retrying();
  void clear();
  void stop_stream();
  void enter_failed(Report::End end);
  void raise(ibv_event_type event);

  mutable Mutex mutex_;
  std::function<void(ibv_event_type)> on_event_;
  WorkQueues queues_;
  Phase phase_ = Phase::idle;
  Report::End end_ = Report::End::none;
  bool connection_is_hidden_ = false;
  bool is_retrying_ = false;
  std::size_t bytes_posted_ = 0;  // since the last transmit()
  Waker waker_;
  std::optional<cm::Terms> terms_;
  std::optional<Stream> stream_;
};

}  // namespace iwarp::device
