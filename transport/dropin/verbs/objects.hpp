// The objects behind rdma-core's handles. Each begins with the structure that the program sees.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "trace/call_events.hpp"
#include "transport/device/memory/region.hpp"
#include "transport/device/queue_pair.hpp"
#include "transport/dropin/event_queue.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/dropin/front.hpp"

namespace iwarp::dropin {

// An object may be destroyed only when the program has acknowledged the events that name it.
class Acknowledgements {
 public:
  void delivered() { change(1); }
  void acknowledged(unsigned count) { change(-std::int64_t{count}); }
  // Some programs acknowledge more than they got.
  void wait_for_all(const char* call) {
    std::unique_lock lock{mutex_};
    if (owed_ <= 0) return;
    trace::Wait traced{call};
    changed_.wait(lock, [this] { return owed_ <= 0; });
    traced.ends_with(0);
  }

 private:
  void change(std::int64_t by) {
    const std::scoped_lock lock{mutex_};
    owed_ += by;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t owed_ = 0;
};

// Counts what was made from an object, which cannot be destroyed before those.
class Users {
 public:
  struct Release {
    void operator()(Users* users) const { --users->count_; }
  };
  using Use = std::unique_ptr<Users, Release>;

  Use add() {
    ++count_;
    return Use{this};
  }
  void require_none(const char* what) const {
    if (count_ != 0) throw_error(EBUSY, what);
  }

 private:
  std::atomic<int> count_{0};
};

struct AsyncEvent {
  ibv_async_event event;
  Acknowledgements* acknowledgements;  // null if it is about the port or the device
};
using AsyncEvents = EventQueue<AsyncEvent>;

// Where one object's asynchronous events go. It may outlive its context.
class EventSource {
 public:
  explicit EventSource(ibv_context* context);

  void raise(const ibv_async_event& event) { queue_->push({event, &acknowledgements}); }
  // Withdraws what the program has not taken, and waits for it to acknowledge the rest.
  void retire(const char* call);

  Acknowledgements acknowledgements;

 private:
  std::shared_ptr<AsyncEvents> queue_;
};

struct Context : verbs_context {
  std::shared_ptr<AsyncEvents> async_events = std::make_shared<AsyncEvents>();
};

struct Pd : ibv_pd {
  std::shared_ptr<device::Domain> core;
  Users users;  // its queues
  // The program's share. Its regions and windows have one each, and may outlive it.
  std::shared_ptr<Pd> share;
};

struct Mr : ibv_mr {
  std::unique_ptr<device::Region> core;
  std::shared_ptr<Pd> pd_share;
  unsigned access = 0;
};

struct Mw : ibv_mw {
  std::unique_ptr<device::Window> core;
  std::shared_ptr<Pd> pd_share;
};

struct Cq;
struct CompletionChannel : ibv_comp_channel {
  std::shared_ptr<EventQueue<Cq*>> events = std::make_shared<EventQueue<Cq*>>();
  Users users;
};

// ibv_cq is the beginning of ibv_cq_ex.
struct Cq : ibv_cq_ex {
  explicit Cq(ibv_context* owner) : ibv_cq_ex{.context = owner}, events{owner} {}

  std::shared_ptr<device::CompletionQueue> core;
  Users::Use channel_use;
  Users users;
  EventSource events;

  std::mutex polling;  // from ibv_start_poll() to ibv_end_poll()
  ibv_wc current{};
};

struct Srq : ibv_srq {
  explicit Srq(ibv_context* owner) : ibv_srq{.context = owner}, events{owner} {}

  std::shared_ptr<device::ReceiveQueue> core;
  ibv_srq_attr attributes{};
  Users::Use pd_use;
  Users users;
  EventSource events;
};

class WorkBuilder;
class HandConnection;

// ibv_qp is the beginning of ibv_qp_ex.
struct Qp : ibv_qp_ex {
  explicit Qp(ibv_context* owner) : ibv_qp_ex{.qp_base = {.context = owner}}, events{owner} {}

  std::shared_ptr<device::QueuePair> core;
  bool signals_all = false;
  std::vector<Users::Use> uses;
  EventSource events;
  std::shared_ptr<WorkBuilder> builder;  // if it was made for the ibv_wr_* calls

  std::mutex mutex;  // for what follows
  ibv_qp_attr attributes{};
  std::shared_ptr<HandConnection> by_hand;
};

inline Context& self(ibv_context* context) {
  return *static_cast<Context*>(verbs_get_ctx(context));
}
inline Pd& self(ibv_pd* pd) { return *static_cast<Pd*>(pd); }
inline Mr& self(ibv_mr* mr) { return *static_cast<Mr*>(mr); }
inline Mw& self(ibv_mw* mw) { return *static_cast<Mw*>(mw); }
inline CompletionChannel& self(ibv_comp_channel* channel) {
  return *static_cast<CompletionChannel*>(channel);
}
inline Cq& self(ibv_cq_ex* cq) { return *static_cast<Cq*>(cq); }
inline Cq& self(ibv_cq* cq) { return self(reinterpret_cast<ibv_cq_ex*>(cq)); }
inline Srq& self(ibv_srq* srq) { return *static_cast<Srq*>(srq); }
inline Qp& self(ibv_qp_ex* qp) { return *static_cast<Qp*>(qp); }
inline Qp& self(ibv_qp* qp) { return self(reinterpret_cast<ibv_qp_ex*>(qp)); }

void raise_in_every_context(ibv_event_type type);

// Each file of verbs fills in the operations that rdma-core's inline functions call.
void add_memory_operations(verbs_context& context);
void add_completion_operations(verbs_context& context);
void add_queue_pair_operations(verbs_context& context);
void add_posting_operations(verbs_context& context);
void add_shared_receive_operations(verbs_context& context);
void add_unsupported_operations(verbs_context& context);

}  // namespace iwarp::dropin
