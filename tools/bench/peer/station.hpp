// One end of any number of connections, on rdma-core's public API. They share a protection domain
// and a completion queue. The device's objects are left for the process's exit to release.
#pragma once

#include <rdma/rdma_cma.h>

#include <array>

#include "tools/bench/peer/messages.hpp"

namespace iwarp::tools::bench {

class Station {
 public:
  explicit Station(const Part& part, Waiting waiting = Waiting::polling);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;

  // Connects or accepts, with a new id and queue pair.
  rdma_cm_id* open();
  // Serves events until so many connections have ended since the start. Their ids are destroyed.
  void await_closed(int total);
  // For a station with one connection. The client disconnects, and the server waits for that.
  void close();

  // The one connection that carries messages.
  void open_for_messages();
  void post_sends(int count);
  void post_receives(int count);
  Completed next_completion();

 private:
  // Returns the id if the event says that it is established.
  rdma_cm_id* serve_event();
  void add_queue_pair(rdma_cm_id* id);
  void make_shared_objects(ibv_context* device);
  void wait_for_completions();

  Part part_;
  Waiting waiting_;
  rdma_event_channel* channel_;
  ibv_pd* domain_ = nullptr;
  ibv_comp_channel* completion_channel_ = nullptr;
  ibv_cq* completions_ = nullptr;
  ibv_mr* region_ = nullptr;
  std::array<char, 2 * kMessageSize> buffers_{};  // to receive into, then to send from
  rdma_cm_id* first_ = nullptr;                   // of those that are open
  int closed_ = 0;

  bool next_carries_messages_ = false;
  ibv_qp* carrier_ = nullptr;
  ibv_sge room_{};
  ibv_sge message_{};
  // Linked in order, so that the last few are a list.
  std::array<ibv_send_wr, kLongestBatch> sends_{};
  std::array<ibv_recv_wr, kLongestBatch> receives_{};
  Epoll epoll_;
  bool is_armed_ = false;
};

}  // namespace iwarp::tools::bench
