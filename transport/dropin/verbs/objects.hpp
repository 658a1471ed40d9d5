// The objects behind rdma-core's handles. Each extends the structure that the program sees.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <atomic>
#include <boost/container/flat_set.hpp>
#include <memory>
#include <mutex>

#include "transport/core/memory/region.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/event_queue.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/dropin/verbs/async_events.hpp"
#include "transport/dropin/verbs/resources.hpp"

namespace iwarp::dropin {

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

struct Context : verbs_context {
  std::shared_ptr<AsyncEvents> async_events = std::make_shared<AsyncEvents>();
  Resources resources;
};

struct Pd : ibv_pd {
  explicit Pd(ibv_context* owner) : ibv_pd{.context = owner} {}

  std::shared_ptr<core::Domain> core;
  Users users;  // its queues
  // The program's share. Its regions, windows and address handles have one each, and may outlive
  // it.
  std::shared_ptr<Pd> share;
  Resource resource{context, Resource::Kind::domain};
};

struct Mr : ibv_mr {
  explicit Mr(ibv_context* owner) : ibv_mr{.context = owner} {}

  std::unique_ptr<core::Region> core;  // null once its context is closed
  std::shared_ptr<Pd> pd_share;
  unsigned access = 0;
  Resource resource{context, Resource::Kind::region, [this] { core.reset(); }};
};

struct Mw : ibv_mw {
  std::shared_ptr<core::Window> core;  // a bind that is queued does not keep it
  std::shared_ptr<Pd> pd_share;
  Resource resource{context, Resource::Kind::window, [this] { core.reset(); }};
};

struct Ah : ibv_ah {
  explicit Ah(ibv_context* owner) : ibv_ah{.context = owner} {}

  wire::GlobalRoute route;
  std::shared_ptr<Pd> pd_share;
  Resource resource{context, Resource::Kind::address};
};

struct Cq;
struct CompletionChannel : ibv_comp_channel {
  std::shared_ptr<EventQueue<Cq*>> events = std::make_shared<EventQueue<Cq*>>();
  Users users;
};

// ibv_cq is the beginning of ibv_cq_ex.
struct Cq : ibv_cq_ex {
  explicit Cq(ibv_context* owner) : ibv_cq_ex{.context = owner}, events{owner} {}

  std::shared_ptr<core::CompletionQueue> core;
  Users::Use channel_use;
  Users users;
  EventSource events;

  std::mutex polling;  // from ibv_start_poll() to ibv_end_poll()
  ibv_wc current{};
  Resource resource{context, Resource::Kind::completions};
};

struct Srq : ibv_srq {
  explicit Srq(ibv_context* owner) : ibv_srq{.context = owner}, events{owner} {}

  std::shared_ptr<core::ReceiveQueue> core;
  ibv_srq_attr attributes{};
  Users::Use pd_use;
  Users users;
  EventSource events;
  Resource resource{context, Resource::Kind::receives};
};

class WorkBuilder;

// It comes before its handle, which has two sizes.
struct Qp {
  Qp(ibv_qp& its_handle, ibv_context* owner)
      : qp_base{its_handle},
        events{owner},
        resource{owner, Resource::Kind::queue_pair, [this] { release(); }} {}
  Qp(const Qp&) = delete;
  Qp& operator=(const Qp&) = delete;
  virtual ~Qp() = default;

  // Null unless it was made for the ibv_wr_* calls.
  virtual ibv_qp_ex* extended() { return nullptr; }
  // Ends its connection and frees its number. Harmless if repeated.
  void release();

  ibv_qp& qp_base;
  std::shared_ptr<core::QueuePair> core;
  ibv_qp_cap cap{};
  bool signals_all = false;
  bool is_released = false;
  std::array<Users::Use, 4> uses;
  EventSource events;

  std::mutex mutex;  // held while it is modified
  boost::container::flat_set<wire::Gid> groups;
  Resource resource;
};

struct PlainQp final : Qp, ibv_qp {
  explicit PlainQp(ibv_context* owner) : Qp{*this, owner}, ibv_qp{} {}
};

// ibv_qp is the beginning of ibv_qp_ex.
struct ExtendedQp final : Qp, ibv_qp_ex {
  explicit ExtendedQp(ibv_context* owner)
      : Qp{*reinterpret_cast<ibv_qp*>(static_cast<ibv_qp_ex*>(this)), owner}, ibv_qp_ex{} {}

  ibv_qp_ex* extended() override { return this; }

  std::shared_ptr<WorkBuilder> builder;
};

inline Context& self(ibv_context* context) {
  return *static_cast<Context*>(verbs_get_ctx(context));
}
inline Pd& self(ibv_pd* pd) { return *static_cast<Pd*>(pd); }
inline Mr& self(ibv_mr* mr) { return *static_cast<Mr*>(mr); }
inline Ah& self(ibv_ah* ah) { return *static_cast<Ah*>(ah); }
inline Mw& self(ibv_mw* mw) { return *static_cast<Mw*>(mw); }
inline CompletionChannel& self(ibv_comp_channel* channel) {
  return *static_cast<CompletionChannel*>(channel);
}
inline Cq& self(ibv_cq_ex* cq) { return *static_cast<Cq*>(cq); }
inline Cq& self(ibv_cq* cq) { return self(reinterpret_cast<ibv_cq_ex*>(cq)); }
inline Srq& self(ibv_srq* srq) { return *static_cast<Srq*>(srq); }
inline ExtendedQp& self(ibv_qp_ex* qp) { return *static_cast<ExtendedQp*>(qp); }
inline Qp& self(ibv_qp* qp) {
  return *reinterpret_cast<Qp*>(reinterpret_cast<std::byte*>(qp) - sizeof(Qp));
}
static_assert(sizeof(PlainQp) == sizeof(Qp) + sizeof(ibv_qp));
static_assert(sizeof(ExtendedQp) == sizeof(Qp) + sizeof(ibv_qp_ex) + sizeof(ExtendedQp::builder));

void raise_in_every_context(ibv_event_type type);
void for_every_context(void (*change)(verbs_context& context));

// Each file of verbs fills in the operations that rdma-core's inline functions call.
void add_memory_operations(verbs_context& context);
void add_completion_operations(verbs_context& context);
void add_queue_pair_operations(verbs_context& context);
void add_posting_operations(verbs_context& context);
void add_shared_receive_operations(verbs_context& context);
void add_unsupported_operations(verbs_context& context);

}  // namespace iwarp::dropin
