// What rdma_cm's programs do for themselves on RoCE: taking the queue pair through its states.
#pragma once

#include "iwarp/connection.hpp"
#include "transport/connect/roce/call.hpp"

namespace iwarp::api {

class RoceEnd {
 public:
  explicit RoceEnd(std::shared_ptr<core::Device> device)
      : device_{std::static_pointer_cast<connect::NetworkDevice>(std::move(device))},
        call_{*device_, false} {}

  connect::RoceCall& call() { return call_; }
  // What the connection carries, in the place of the program's queue pair.
  core::QueuePair& placeholder() { return *placeholder_; }

  // Throws if the parameters or the queue pair are unfit.
  cm::ConnParam offer(connect::RoceCall::Step step, core::QueuePair& queue_pair,
                      const ConnectParameters& parameters, const trace::TraceId& trace_id);
  // Once the peer's message has come.
  void connect_queue_pair(const trace::TraceId& trace_id);
  // Safe under a connection's lock.
  void flush();

 private:
  std::shared_ptr<connect::NetworkDevice> device_;
  connect::RoceCall call_;
  std::shared_ptr<core::QueuePair> queue_pair_;
  std::shared_ptr<core::QueuePair> placeholder_;
};

}  // namespace iwarp::api
