// The verbs and rdma_cm boilerplate that the tests of the drop-in library share.
#pragma once

#include <gtest/gtest.h>
#include <rdma/rdma_cma.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace iwarp::test {

inline constexpr int kAllAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
                                  IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC |
                                  IBV_ACCESS_MW_BIND;

// Throws with errno's text unless the call worked.
void must(int result);
template <typename Object>
Object* must(Object* object) {
  must(object == nullptr ? -1 : 0);
  return object;
}

// librdmacm's own, so that queues made from it fit any id.
ibv_context* the_context();

// A queue pair with all that it needs, and a registered buffer.
struct Queues {
  explicit Queues(int completions = 64, ibv_srq* shared_receives = nullptr,
                  ibv_context* context = the_context(), ibv_qp_type type = IBV_QPT_RC);
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  ~Queues();

  ibv_sge slice(std::size_t offset, std::uint32_t length) const;
  std::uint64_t address(std::size_t offset = 0) const { return slice(offset, 0).addr; }
  std::string_view text(std::size_t offset, std::size_t length) const {
    return {&buffer.at(offset), length};
  }

  void receive(std::uint64_t id, std::size_t offset = 0, std::uint32_t length = 64) const;
  // Signalled, with `text` inline.
  void post(ibv_send_wr request, std::string_view text = {}) const;
  void send(std::string_view text, std::uint64_t id = 0) const {
    post({.wr_id = id, .opcode = IBV_WR_SEND}, text);
  }
  void write(std::string_view text, std::uint64_t address, std::uint32_t key) const;
  ibv_wc next_completion() const;

  alignas(8) std::array<char, 4096> buffer{};
  ibv_pd* pd;
  ibv_comp_channel* channel;
  ibv_cq* cq;
  ibv_mr* mr;
  ibv_qp* qp;
};

// This process's address.
ibv_ah_attr by_gid();
ibv_ah_attr by_lid();
// Takes a queue pair to RTS by hand, with short masks. Returns what the step to RTR does.
int point(const Queues& from, std::uint32_t to, const ibv_ah_attr& address,
          unsigned access = IBV_ACCESS_REMOTE_WRITE);
inline int point(const Queues& from, const Queues& to, const ibv_ah_attr& address = by_gid(),
                 unsigned access = IBV_ACCESS_REMOTE_WRITE) {
  return point(from, to.qp->qp_num, address, access);
}

struct Event {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  std::string private_data;
  int responder_resources;
  int initiator_depth;
  rdma_ud_param datagram;  // without its private data
};

// An event channel with one id of its own, and any that its listener makes.
struct Channel {
  Channel() : Channel{RDMA_PS_TCP} {}
  explicit Channel(rdma_port_space space);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Returns the port.
  std::uint16_t listen(int backlog = 8) const;
  void resolve(std::uint16_t port);
  // Resolves first.
  void connect(std::uint16_t port, const Queues& queues, rdma_conn_param parameters = {});

  Event next_event();
  // Throws if it is another.
  Event expect(rdma_cm_event_type type);
  bool has_event() const;

  rdma_event_channel* channel;
  rdma_cm_id* id = nullptr;
  std::vector<rdma_cm_id*> requests;
};

sockaddr_in loopback(std::uint16_t port);
void accept(rdma_cm_id* request, const Queues& queues);
// Both ends, to the end of the set-up. Returns the accepted id.
rdma_cm_id* connect(Channel& client, const Queues& client_queues, Channel& server,
                    const Queues& server_queues);

ibv_async_event next_async_event();

}  // namespace iwarp::test
