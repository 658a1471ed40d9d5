// The channel over an RDMAP stream. Any thread may call it: each call takes the queue pair's lock.
#pragma once

#include <functional>
#include <memory>

#include "transport/channels/iwarp/answer_predictor.hpp"
#include "transport/channels/iwarp/burst_detector.hpp"
#include "transport/channels/iwarp/receiver.hpp"
#include "transport/channels/iwarp/shared_path.hpp"
#include "transport/channels/iwarp/transmitter.hpp"

namespace iwarp::channels {

class IwarpChannel final : public core::Channel,
                           public StreamUser,
                           public std::enable_shared_from_this<IwarpChannel> {
 public:
  // Told, with the lock held, that a request waits for the stream, and how long it should.
  using DemandObserver =
      std::function<void(const std::weak_ptr<IwarpChannel>&, progress::Duration patience)>;

  // Throws as QueuePair::attach() does.
  static std::shared_ptr<IwarpChannel> attach(core::QueuePair& queue_pair,
                                              core::QueuePair::Connected how,
                                              DemandObserver on_demand = {});
  IwarpChannel(core::QueuePair& queue_pair, DemandObserver on_demand)
      : queue_pair_{queue_pair.shared_from_this()}, on_demand_{std::move(on_demand)} {}

  void bind(const trace::TraceId& trace_id, const progress::Waker& waker) override;
  void start(link::ByteStream& bytes, const Opening& opening) override;
  Report run(bool hung_up) override;
  bool detach(DetachMode detach_mode) override;
  core::QueuePair* queue_pair() const override { return queue_pair_.get(); }

  // Before start().
  void set_peer_path(const core::PathAttributes& path);
  // If the stream has not started, the requests have waited long enough. It never will, unless the
  // queue pair is unreliable and `may_come_later`.
  void give_up(bool may_come_later);
  enum class Phase : std::uint8_t { waiting, streaming, ended };
  Phase phase() const;
  bool uses_shared_memory() const;

  // For its stream, with the lock held. Makes it the first time.
  SharedPath& shared_path();

  void transmit(std::size_t bytes) override;
  void stop(core::Stop why) override;
  void wake() override { waker_.wake(); }

 private:
  struct Stream {
    Stream(core::QueuePair& queue_pair, IwarpChannel& channel, link::ByteStream& bytes,
           const Opening& opening);

    StreamState state;
    Transmitter transmitter;
    Receiver receiver;
    std::shared_ptr<SharedPath> shared;
    bool allows_shared_memory;
    BurstDetector bursts;
    AnswerPredictor answers;
    bool delays_acknowledgement = false;
    std::uint64_t bulk_start = 0;  // the receiver's position when it last found no more
    progress::Duration close_timeout;
    std::size_t queued_at_close = 0;
    std::optional<progress::Time> close_deadline;
    std::optional<progress::Time> next_repeat;  // of the word that a request waits
  };

  progress::Time now() const { return queue_pair_->device().scheduler().now(); }
  void run_stream(bool hung_up, Report& report);
  void run_shared_path(Report& report);
  void run_after_close();
  bool delay_acknowledgement(bool has_news);
  bool is_receiving_bulk(std::uint64_t position_before);
  void end_delay_if_sent();
  void repeat_not_ready_if_due();
  bool is_time_to_close();
  bool release_held_requests();
  void settle_error(bool has_ended);
  void end_stream(std::optional<wire::Control::Kind> final_control = {});

  std::shared_ptr<core::QueuePair> queue_pair_;
  DemandObserver on_demand_;
  bool has_told_of_demand_ = false;
  core::PathAttributes peer_path_;
  progress::Waker waker_;              // does not change once it is bound
  link::ByteStream* bytes_ = nullptr;  // while it is lent
  std::optional<Stream> stream_;
  Report::End end_ = Report::End::none;
  bool is_detached_ = false;
  bool is_stopped_ = false;  // the queue pair is no longer this channel's to use
};

}  // namespace iwarp::channels
