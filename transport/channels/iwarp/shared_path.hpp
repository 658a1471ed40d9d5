// Moves a stream's requests to shared memory, once two of our ends on one host have begun to talk.
//
// The stream carries the negotiation. Then each end lets its requests on the stream finish, and
// sends the rest through a shm::Channel. The stream goes on carrying doorbells, refusals and the
// end, so whatever fails does so in the same way. Unless a call says otherwise, the queue pair's
// lock is held.
#pragma once

#include <functional>
#include <memory>

#include "transport/channels/iwarp/answer_predictor.hpp"
#include "transport/channels/iwarp/transmitter.hpp"
#include "transport/channels/shm/channel.hpp"
#include "transport/channels/shm/memory.hpp"
#include "transport/channels/shm/page_release.hpp"

namespace iwarp::channels {

class SharedPath final : public progress::Pollable,
                         public std::enable_shared_from_this<SharedPath> {
 public:
  struct Owner {
    std::shared_ptr<core::QueuePair> queue_pair;
    core::Channel& channel;
    StreamState& state;
    Transmitter& transmitter;
    progress::Waker waker;
    bool allows_memory;
    std::function<void()> on_change;  // the stream has something to say, or an error
  };
  explicit SharedPath(Owner owner) : owner_{std::move(owner)} {}

  // For the initiator.
  void offer();
  void take(const wire::Control& control);
  bool carries_requests() const { return carries_requests_; }

  // For a post, once it carries the requests.
  void transmit();
  // Takes what has come, before the stream says something about it.
  void catch_up();
  struct Report {
    bool more = false;
    std::optional<progress::Time> deadline;
  };
  // For each turn of the stream.
  Report run();
  // Not 0 while a request waits for a receive, and different for each such request.
  std::size_t waiting() const;
  // The last use of the owner.
  void end();

  // These two take the lock.
  bool poll() override;
  void stop_polling() override;

 private:
  void send_memory(std::uint64_t token);
  void map_memory(bool was_sent);
  void start();
  bool is_open() const { return channel_ && !has_ended_ && !owner_.state.error; }
  bool may_exchange() const { return is_open() && !owner_.transmitter.injected_faults().mutes(); }
  void exchange();
  void acknowledge_or_defer(bool has_news);
  void ring_if_due(bool is_idle = false);
  void start_polling();
  progress::Time now() const { return owner_.queue_pair->device().scheduler().now(); }

  Owner owner_;
  std::optional<shm::MemoryReceiver> receiver_;
  std::optional<std::uint64_t> socket_name_;
  shm::Memory memory_;
  std::optional<shm::Channel> channel_;  // does not change once it is polled
  bool has_been_asked_ = false;
  bool carries_requests_ = false;
  bool is_polled_ = false;
  unsigned idle_polls_ = 0;  // in a row; only poll() uses it
  bool has_ended_ = false;

  AnswerPredictor answers_;
  progress::Time received_at_;  // left as it is while answers are expected, to spare the clock
  bool awaits_answer_ = false;
  bool is_deferred_ = false;

  shm::PageRelease page_release_;
};

}  // namespace iwarp::channels
