// One RDMA connection: an rdma_cm id, its queue pair, and a ring of frames for each direction.
// Every method that calls rdma-core throws CallFailed.
//
// Messages are copied into the ring rather than registered. They then outlive any device, and a
// cancelled one can be freed at once.
#pragma once

#include <vector>

#include "trace/trace_id.hpp"
#include "transport/rds/protocol/session.hpp"
#include "transport/rds/rdma/device.hpp"
#include "transport/rds/rdma/ring_share.hpp"

namespace iwarp::rds {

class Connection {
 public:
  // Unique in the process. Events and completions carry it, since they may outlive the connection.
  using Number = std::uint64_t;

  Connection(CmId id, Number number);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  static Number number_in(const rdma_cm_id& id) { return reinterpret_cast<Number>(id.context); }
  static Number number_in(const ibv_wc& completion) { return completion.wr_id >> 1; }
  // The opcode of a failed completion is undefined.
  static bool is_send(const ibv_wc& completion) { return (completion.wr_id & 1) != 0; }

  Number number() const { return number_; }
  trace::TraceId trace_id() const;
  // Null until the address is resolved.
  ibv_context* context() const { return id_->verbs; }

  void resolve_address(Address from, const Address& to);
  void resolve_route();
  // Makes the queue pair, and posts all receives. Returns their number.
  std::uint32_t create_queues(std::shared_ptr<Device> device, RingShare::Size size);
  std::uint32_t receive_depth() const { return receive_depth_; }
  // On Linux's siw this blocks until TCP's handshake is over.
  void connect(const Greeting& request);
  void accept(const Greeting& reply);
  // These two cannot fail.
  void reject(Rejection rejection);
  void disconnect();

  // Posts what the session has, as far as the ring has room. False if it ran out.
  bool transmit(Session& session);
  // For successful completions, in their order. The frame is valid until refill().
  void send_completed() { sends_done_ += signal_interval_; }
  Bytes receive_completed(const ibv_wc& completion);
  // Posts the completed receives again, and returns their number.
  std::uint32_t refill();

 private:
  struct alignas(64) Slot {
    std::array<std::byte, kMaxFrameSize> bytes;
  };

  Slot& send_slot(std::uint64_t count) const { return slots_[count % send_depth_]; }
  Slot& receive_slot(std::uint64_t count) const {
    return slots_[send_depth_ + count % receive_depth_];
  }
  ibv_sge slice_of(const Slot& slot, std::size_t length) const;
  std::size_t post_sends(Session& session, std::size_t most);

  // Destroyed last: the device's context may go with the last id.
  CmId id_;
  Number number_;

  std::shared_ptr<Device> device_;
  std::optional<RingShare> share_;
  std::uint32_t send_depth_ = 0;
  std::uint32_t receive_depth_ = 0;
  std::uint32_t signal_interval_ = 0;
  std::unique_ptr<Slot[]> slots_;
  Owned<ibv_mr, ibv_dereg_mr> region_;

  std::uint64_t sends_posted_ = 0;
  std::uint64_t sends_done_ = 0;
  std::uint64_t receives_posted_ = 0;
  std::uint64_t receives_done_ = 0;
};

// For a request that has no Connection. A failure leaves the peer to find out by itself.
void reject_request(rdma_cm_id& id, Rejection rejection);
trace::TraceId trace_id_of(const rdma_cm_id& id, Connection::Number number);

}  // namespace iwarp::rds
