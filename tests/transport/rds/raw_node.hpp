// One connection of an RDS peer that is written on plain verbs, and does only what it is told.
#pragma once

#include "tests/transport/dropin/peers.hpp"
#include "transport/rds/protocol/greeting.hpp"
#include "transport/rds/protocol/header.hpp"

namespace iwarp::test {

class RawNode {
 public:
  explicit RawNode(const Address& own, std::uint32_t incarnation = 1)
      : greeting{.sender = own, .credits = kReceives, .incarnation = incarnation} {}
  RawNode(const RawNode&) = delete;
  RawNode& operator=(const RawNode&) = delete;
  ~RawNode();

  // Both return nothing if the node accepts.
  std::optional<rds::Rejection> call(const Address& node) { return call(node, greeting.emit()); }
  std::optional<rds::Rejection> call(const Address& node, Bytes private_data);
  // Calls, and sends an empty congestion map.
  void come_up(const Address& node);

  // On the greeting's address.
  void listen() const;
  void await_request();
  void accept(Bytes private_data);
  void reject(rds::Rejection rejection);

  void send_frame(Bytes frame);
  void send(const rds::Header& header, Bytes fragment = {});
  void send_map();
  // The next that belongs to a message.
  rds::Header next_message();
  void await_disconnection() { channel_.expect(RDMA_CM_EVENT_DISCONNECTED); }

  rds::Greeting greeting;

 private:
  // Enough for any test, so that none is posted again.
  static constexpr std::uint32_t kReceives = 128;
  static constexpr std::size_t kSlotSize = 2 * rds::kMaxFrameSize;

  void create_queues(rdma_cm_id* id);
  ibv_sge slot(std::size_t index, std::size_t length);

  Channel channel_;
  rdma_cm_id* id_ = nullptr;
  std::vector<std::byte> slots_ = std::vector<std::byte>((kReceives + 1) * kSlotSize);
  ibv_mr* region_ = nullptr;
};

}  // namespace iwarp::test
