// A queue pair: its state, its Requester and Responder, and the channel to its peer.
//
// Any thread may call it. Posting transmits in the caller's thread; the channel calls serve() for
// the rest. Lock order: connection, queue pair, then the queues and the engine.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "transport/core/requester.hpp"
#include "transport/core/responder.hpp"
#include "transport/core/state_table.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::core {

// What each end of a connection must have set as the other has. Empty where it was left out.
struct PathAttributes {
  std::optional<std::uint32_t> receive_psn;
  std::optional<ibv_mtu> mtu;
};

class QueuePair : public std::enable_shared_from_this<QueuePair> {
 public:
  struct Setup {
    std::shared_ptr<Domain> domain;
    std::shared_ptr<CompletionQueue> send_completions;
    std::shared_ptr<CompletionQueue> receive_completions;
    std::shared_ptr<ReceiveQueue> shared_receives;  // or null, for a queue of its own
    QueueSizes sizes;
    std::function<void(ibv_event_type)> on_event;  // called with the lock held
    ibv_qp_type type = IBV_QPT_RC;
  };

  // Who connects it. The connection manager also moves it to RTS, and to ERR when the connection
  // ends. By hand there is no connection to lose: a peer's leaving shows when a request fails.
  enum class Connected : std::uint8_t { no, by_manager, by_hand };

  // Its owner must destroy() it, since it and its channel keep each other alive.
  static std::shared_ptr<QueuePair> create(Setup setup);
  // The same, but the last copy of the result destroys it.
  static std::shared_ptr<QueuePair> create_owned(Setup setup);
  explicit QueuePair(Setup setup);
  // Ends its connection, drops its requests and completions, and frees its number.
  void destroy();
  // Has destroy() destroy the other too.
  void take_along(QueuePair& other);

  std::uint32_t number() const { return context_.number; }
  ibv_qp_type type() const { return context_.type; }
  Device& device() const { return context_.device(); }
  const std::shared_ptr<Device>& shared_device() const { return context_.domain->shared_device(); }
  trace::TraceId trace_id() const;
  ibv_qp_attr attributes() const;
  PathAttributes path() const;
  // For a UD queue pair, which gets its channel on the way to RTR.
  bool lacks_channel() const;
  Connected connected() const { return connected_; }
  // It was made or connected before a fork(), so another thread may have held its locks then.
  bool is_inherited() const { return generation_ != fork_generation(); }

  // Whether that change names a peer, to which the caller then connects it by hand.
  bool would_connect(const ibv_qp_attr& given, int mask) const;
  // Changes nothing if it throws.
  void modify(const ibv_qp_attr& given, int mask);
  // The connection manager's way to set that attribute, in any state.
  void set_timeout(std::uint8_t timeout);

  // These throw if the request cannot be queued. Sends wait for transmit(), so that a list of them
  // leaves in one system call. `action` is for a request that changes a memory window.
  void post(const SendRequest& request);
  void post(const SendRequest& request, Requester::LocalAction action);
  void post(const SendRequest& request, const Destination& destination);  // for UD alone
  void post(const ReceiveRequest& request);
  // These two queue all of the requests, or throw and queue none.
  void post_all(std::span<const SendRequest> requests);
  void post_all(std::span<const ReceiveRequest> requests);
  // Throws as post() would, except for want of room.
  void check(const SendRequest& request);
  void transmit();
  // Both under one lock.
  void post_and_transmit(const SendRequest& request);
  std::size_t send_queue_room() const;

  // For a channel. Throws if the queue pair has had one since it was last reset, or has failed.
  void attach(std::shared_ptr<Channel> channel, Connected how);
  // Runs `work` with the lock held, and then gives effect to what it reported.
  template <typename Work>
  void serve(Work work) {
    const std::scoped_lock lock{mutex_};
    work();
    settle();
  }

  // Inside serve(), until the channel is stopped.
  Context& context() { return context_; }
  Channel* channel() { return channel_.get(); }
  Requester& requester() { return requester_; }
  Responder& responder() { return responder_; }
  // Threads that poll its completions serve these engines.
  void depend_on(progress::EngineSet engines) const;
  // With the depths that were negotiated.
  void report_established(std::uint16_t ird, std::uint16_t ord);
  // Before anything is sent.
  void report_peer_path(const PathAttributes& peer);
  void report_disconnected();
  // Gives effect to what has been reported, which may stop the channel.
  void settle() {
    if (context_.failure || reports_drained_ || requester_.deadline() || responder_.deadline())
      settle_changes();
  }

 private:
  void change(const ibv_qp_attr& given, int mask);
  template <typename Change>
  void change_connection(Change change);
  bool names_peer(ibv_qp_state to, int mask) const;
  const Transition& checked_transition(const ibv_qp_attr& given, int mask);
  void require(Habit habit, const char* what);
  void check_habits(const SendRequest& request);
  void transmit_posted();
  void start_requests();
  void settle_changes();
  void set_alarm(progress::Time time);
  void enter_error();
  void enter_send_queue_error();
  void clear();

  mutable Mutex mutex_;
  Context context_;
  Requester requester_;
  Responder responder_;
  std::shared_ptr<Channel> channel_;
  std::weak_ptr<QueuePair> taken_along_;
  std::atomic<Connected> connected_{Connected::no};
  std::atomic<unsigned> generation_{fork_generation()};

  // Of no consequence under the connection manager, so these count once it is connected by hand.
  bool has_had_unfit_mask_ = false;
  bool has_had_early_receive_ = false;

  bool has_ord_of_zero_ = false;
  bool reports_drained_ = false;
  bool is_destroyed_ = false;
  std::size_t bytes_posted_ = 0;  // since the last transmit()
  std::optional<progress::Time> alarm_;
};

}  // namespace iwarp::core
