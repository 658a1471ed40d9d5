// One end of any number of connections, on rdma-core's public API. They share a protection domain
// and a completion queue. The device's objects are left for the process's exit to release.
#pragma once

#include <rdma/rdma_cma.h>

#include <array>

#include "tools/bench/peer/works.hpp"

namespace iwarp::tools::bench {

class Station {
 public:
  explicit Station(const Part& part);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;

  // Connects or accepts, with a new id and queue pair.
  rdma_cm_id* open();
  // Serves events until so many connections have ended since the start. Their ids are destroyed.
  void await_closed(int total);
  int closed() const { return closed_; }

  // Opens the one connection that carries messages.
  rdma_cm_id* open_for_messages();
  // One round trip on it, polled.
  void exchange();

 private:
  // Returns the id if the event says that it is established.
  rdma_cm_id* serve_event();
  void add_queue_pair(rdma_cm_id* id);
  void post_receive();
  void post_send();
  void await_completion(int& unclaimed);

  Part part_;
  rdma_event_channel* channel_;
  ibv_pd* domain_ = nullptr;
  ibv_cq* completions_ = nullptr;
  ibv_mr* region_ = nullptr;
  std::array<char, 2 * kMessageSize> buffers_{};  // to receive into, then to send from
  int closed_ = 0;

  bool next_carries_messages_ = false;
  ibv_qp* carrier_ = nullptr;
  int sends_done_ = 0;
  int receives_done_ = 0;
};

}  // namespace iwarp::tools::bench
