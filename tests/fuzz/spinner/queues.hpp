// A queue pair with its memory, and the verbs on it. Once it is made, any threads may call it at
// once. The program never touches memory that the device may, so any race there is the product's.
#pragma once

#include <mutex>

#include "tests/fuzz/choices.hpp"
#include "tests/fuzz/spinner/commons.hpp"

namespace iwarp::spinner {

using fuzz::Choices;

// What a peer needs to know. It fits the private data.
struct Card {
  std::uint64_t address = 0;
  std::uint64_t lent_address = 0;
  std::uint32_t key = 0;
  std::uint32_t lent_key = 0;  // of a region that may be withdrawn at any time
  std::uint32_t window_key = 0;
  std::uint32_t receive_size = 0;
};

class Queues {
 public:
  // With an id, the queue pair is the id's.
  Queues(Commons& commons, Choices& choices, rdma_cm_id* id);
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;

  const Card& card() const { return card_; }
  // Once.
  void learn_of_peer(const Card& peer);
  void connect_by_hand(const Queues& peer);

  void post_sends(Choices& choices);
  void post_receive();
  void poll(Choices& choices);
  void use_notifications(Choices& choices);
  void query_and_resize(Choices& choices);
  void change_lent_region(Choices& choices);
  void bind_window(Choices& choices);
  void move_to(ibv_qp_state state);

  // These two are for the last user. The first is for a queue pair that has failed.
  void wait_for_completions();
  void destroy();

 private:
  ibv_send_wr choose_send(Choices& choices, ibv_sge& slice);
  void take_notification();

  Commons& commons_;
  Commons::Account& account_;
  rdma_cm_id* id_;
  ibv_pd* domain_;
  ibv_comp_channel* channel_;  // null if the completion queue is the shared one
  ibv_cq* completions_;
  ibv_qp* queue_pair_ = nullptr;
  std::vector<std::byte> memory_;
  ibv_mr* region_;

  std::mutex changes_;  // for the verbs that write to the structure they are given
  std::vector<std::byte> lent_memory_;
  ibv_mr* lent_region_;
  ibv_mw* window_;

  Card card_;
  Card peer_;
  std::atomic<bool> knows_peer_{false};
};

}  // namespace iwarp::spinner
