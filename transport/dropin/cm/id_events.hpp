// Where one id's events go. Its lock is taken after a connection's or a listener's.
#pragma once

#include <netinet/in.h>  // ahead of the kernel's header, which then leaves its types alone
#include <rdma/rdma_user_cm.h>

#include <memory>
#include <mutex>

#include "transport/dropin/event_queue.hpp"
#include "transport/progress/progress.hpp"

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

class IdEvents final : public progress::EventHandler,
                       public std::enable_shared_from_this<IdEvents> {
 public:
  IdEvents(std::uint32_t handle, std::shared_ptr<CmEvents> queue)
      : handle_{handle}, queue_{std::move(queue)} {}

  // These two are for the commands, whose lock keeps the queue from changing.
  CmEvents& queue() const { return *queue_; }
  // Waiting events move along.
  void migrate(std::shared_ptr<CmEvents> queue);

  void report(CmEvent event);
  // At that time, unless it stops first.
  void report_at(progress::Time time, std::uint32_t type);
  // Nothing more is reported.
  void stop();

  void service(bool hung_up) override;
  void close_at_exit(bool is_final) override;

 private:
  std::uint32_t handle_;
  std::mutex mutex_;
  std::shared_ptr<CmEvents> queue_;
  bool has_stopped_ = false;
  progress::Registration timer_;
  progress::Time due_;
  std::uint32_t due_type_ = 0;
};

}  // namespace iwarp::dropin
