// Where one id's events go. Its lock is taken after a connection's or a listener's.
#pragma once

#include <netinet/in.h>  // ahead of the kernel's header, which then leaves its types alone
#include <rdma/rdma_user_cm.h>

#include <memory>
#include <mutex>

#include "transport/dropin/event_queue.hpp"
#include "transport/progress/scheduler.hpp"

namespace iwarp::dropin {

using CmParameters = decltype(rdma_ucm_event_resp::param);

struct CmEvent {
  std::uint32_t handle = 0;  // of the id; for a connect request, of the listener
  std::uint32_t type = 0;
  int status = 0;
  CmParameters parameters{};
  std::uint32_t join = 0;  // the handle of a multicast join
};
using CmEvents = EventQueue<CmEvent>;

class IdEvents {
 public:
  IdEvents(std::uint32_t handle, std::shared_ptr<CmEvents> queue)
      : handle_{handle}, queue_{std::move(queue)} {}

  // These two are for the commands, whose lock keeps the queue from changing.
  CmEvents& queue() const { return *queue_; }
  // Waiting events move along.
  void migrate(std::shared_ptr<CmEvents> queue);

  void report(CmEvent event);
  // At that time, unless it stops first.
  static void report_at(const std::shared_ptr<IdEvents>& events, progress::Time time,
                        std::uint32_t type);
  // Nothing more is reported.
  void stop();

 private:
  std::uint32_t handle_;
  bool has_stopped_ = false;
  std::mutex mutex_;
  std::shared_ptr<CmEvents> queue_;
  progress::Alarm alarm_;
};

}  // namespace iwarp::dropin
