// Listeners and the ends of connections. Any threads may call one at once, and the last to let go
// of it takes it down. Each has an event channel of its own, so that its events come in order.
#pragma once

#include <memory>
#include <optional>

#include "tests/fuzz/spinner/queues.hpp"

namespace iwarp::spinner {

class Endpoint {
 public:
  static std::shared_ptr<Endpoint> connect(Commons& commons, Choices& choices, sockaddr_in remote);
  // Takes over the id of a request.
  static std::shared_ptr<Endpoint> accept(Commons& commons, Choices& choices, rdma_cm_id* id,
                                          const Card& peer);
  // Its queues are to be connected by hand.
  static std::shared_ptr<Endpoint> without_id(Commons& commons, Choices& choices);

  Queues& queues() { return *queues_; }
  void take_event();
  void disconnect();
  bool has_ended() const { return stage_.load(std::memory_order_relaxed) == Stage::ended; }

 private:
  enum class Stage : std::uint8_t { opening, established, ended };

  Endpoint(Commons& commons, bool drains) : commons_{commons}, drains_{drains} {}
  static std::shared_ptr<Endpoint> make(Commons& commons, Choices& choices);
  rdma_conn_param parameters(Choices& choices);
  void expect(rdma_cm_event_type type);
  void take_down();

  Commons& commons_;
  bool drains_;  // or it is destroyed in full flight
  std::mutex mutex_;
  rdma_event_channel* channel_ = nullptr;
  rdma_cm_id* id_ = nullptr;
  bool is_initiator_ = false;
  std::optional<Queues> queues_;
  std::atomic<Stage> stage_{Stage::opening};
};

class Listener {
 public:
  static std::shared_ptr<Listener> start(Choices& choices);

  const sockaddr_in& address() const { return address_; }
  // Null if there is no request, or if it is not accepted.
  std::shared_ptr<Endpoint> answer_request(Commons& commons, Choices& choices);

 private:
  void take_down();

  rdma_event_channel* channel_ = nullptr;
  rdma_cm_id* id_ = nullptr;
  sockaddr_in address_{};
};

}  // namespace iwarp::spinner
