// The sending half of a queue pair: says when each posted request may begin, and completes it when
// the channel reports what became of it. Its queue pair locks it.
//
// Requests are known by their positions, and pass three marks in order:
// oldest() <= sent() <= released().
#pragma once

#include <boost/circular_buffer.hpp>
#include <functional>
#include <list>

#include "transport/core/activity.hpp"
#include "transport/core/context.hpp"
#include "transport/core/memory/slices.hpp"
#include "transport/core/queues/send_queue.hpp"
#include "transport/wire/datagram.hpp"

namespace iwarp::core {

// Where a request of a UD queue pair goes.
struct Destination {
  wire::GlobalRoute route;
  std::uint32_t queue_pair = 0;
  std::uint32_t qkey = 0;
};

class Requester {
 public:
  // Changes a memory window, and says if that worked.
  using LocalAction = std::function<bool(const Accessor&)>;

  Requester(Context& context, const QueueSizes& sizes, std::shared_ptr<CompletionQueue> completions)
      : context_{context}, queue_{sizes}, completions_{std::move(completions)} {}

  // For the queue pair.

  // Throws if it is malformed.
  void check(const SendRequest& request) const { queue_.check(request); }
  std::size_t room() const;
  // Also throws if the queue is full. Returns its length.
  std::uint32_t post(const SendRequest& request, LocalAction* action = nullptr);
  // For the request that was just posted, and for each of a UD queue pair.
  void address_last(const Destination& destination);
  // The first request that is sent must have this PSN.
  void expect_psn(std::uint32_t psn);
  // Lets begin what may, and completes what is done.
  void advance();
  // The same, if nothing but posts has happened since.
  void start_posted();
  bool is_empty() const { return oldest() == queue_.tail(); }
  bool is_drained() const { return oldest() == released_; }
  // When expire() fails the oldest request, unless the peer answers first.
  const std::optional<progress::Time>& deadline() const { return deadline_; }
  void expire(progress::Time now);
  void flush();
  // Drops everything that is posted or completed.
  void clear();
  CompletionQueue& completion_queue() const { return completions_.queue(); }
  SendActivity activity();

  // For the channel.

  std::uint64_t oldest() const { return queue_.head(); }
  std::uint64_t sent() const { return sent_; }
  std::uint64_t released() const { return released_; }
  // Those for which is_local() holds are done already, and have nothing to send.
  PostedSend& at(std::uint64_t position) { return queue_.at(position); }
  const Destination& destination(std::uint64_t position) const {
    return (*destinations_)[position - oldest()];
  }
  // A part of the payload. If it cannot be read, the request fails and is no longer released.
  bool gather(std::uint64_t position, std::size_t offset, std::size_t size, ResolvedList& parts);
  // The same, as a copy. `source` may keep a pin, which the caller drops when that delays nothing.
  bool copy_payload(std::uint64_t position, std::size_t offset, MutableBytes out, Resolved& source);

  // Everything before `position` has been sent, or has been carried out by the peer.
  void report_sent(std::uint64_t position) { sent_ = std::max(sent_, position); }
  void report_delivered(std::uint64_t position);
  // The Read or atomic that the next response belongs to, or null.
  PostedSend* awaited();
  // These two are for that request. If its memory cannot be written, the queue pair fails.
  bool place_response(std::size_t offset, Bytes bytes);
  void report_response_complete();
  // The queue pair fails.
  void report_refused(std::uint64_t position, Status status);
  void report_not_ready(unsigned min_rnr_timer);
  void report_ready();
  // The peer will never answer. `has_waited`: the time for retries has passed already.
  void report_peer_lost(bool has_waited = false);
  // For an unreliable queue pair: what is released will not arrive, and succeeds all the same.
  void report_dropped();
  // While they are held, a faulty request waits at the front and fails nothing.
  void hold_local_errors(bool holds) {
    if (std::exchange(holds_local_errors_, holds) && !holds) advance();
  }
  // How long to wait for a peer that has yet to get to RTR. Empty means for ever.
  std::optional<progress::Duration> wait_for_start() const;

 private:
  // Why requests get no answer, and what they then come to.
  struct RetryCause {
    Status status;
    progress::Duration patience;
  };

  bool release();
  bool begin(PostedSend& posted);
  Status check_for_type(const PostedSend& posted) const;
  void check_psn();
  bool sink_is_acceptable(const PostedSend& read);
  bool run_local_action();
  bool copy_gathered(std::uint64_t position, std::size_t offset, MutableBytes out);
  bool has_oldest_ended();
  void retire();
  void complete_oldest();
  void fail(std::uint64_t position, Status status, Stop why);
  void set_retry_cause(std::optional<RetryCause> retry_cause);
  bool has_lost_peer() const { return retry_cause_ && retry_cause_->status == Status::peer_gone; }
  std::size_t unretired() const { return queue_.tail() - completions_.retired(); }
  std::size_t occupied() const;

  Context& context_;
  SendQueue queue_;
  CompletionSource completions_;
  std::list<LocalAction> actions_;  // of the local requests that are not released

  std::unique_ptr<boost::circular_buffer<Destination>> destinations_;  // for UD alone
  std::optional<std::uint32_t> expected_psn_;
  std::uint64_t delivered_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t released_ = 0;
  std::uint64_t responded_ = 0;       // Reads and atomics before this have had their responses
  std::uint64_t last_signaled_ = 0;   // the position after it
  std::size_t silent_in_flight_ = 0;  // those that have given up their places
  std::uint32_t responses_due_ = 0;
  bool holds_local_errors_ = false;

  std::optional<std::uint64_t> cause_;  // the request for which the queue pair has failed
  std::optional<RetryCause> retry_cause_;
  std::optional<progress::Time> deadline_;
  std::optional<progress::Time> rnr_retries_end_;  // when an adapter would give up
  // The request for which the peer has no receive, and since when.
  std::optional<std::pair<std::uint64_t, progress::Time>> not_ready_;
};

}  // namespace iwarp::core
