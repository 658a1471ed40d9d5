// One end of a connection that is made by hand, in a program that is not linked with rdma-core.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "tests/transport/discovery/library.hpp"

namespace iwarp::test {

// Throws unless `condition` holds, so that it can be used in either process.
void require(bool condition, const char* what);

// Where a program gets its verbs from.
struct Verbs {
  void* handle = RTLD_DEFAULT;  // as if it were linked
  const char* version = nullptr;
};
#define IWARP_VERB(verbs, name) \
  ::iwarp::test::function_in<decltype(name)>((verbs).handle, #name, (verbs).version)

// The other process, over a socket.
struct Peer {
  template <typename Message>
  Message exchange(Message message) const {
    exchange(&message, sizeof message);
    return message;
  }
  void exchange(void* message, std::size_t size) const;
  void meet() const { exchange('.'); }

  int socket;
  bool is_client;
};

// Runs `body` in two new processes. Returns whether both came to its end.
bool works_on_both_ends(const std::function<void(const Peer&)>& body);

// What the ends tell each other.
struct Card {
  ibv_gid gid;
  std::uint16_t lid;
  std::uint32_t queue_pair;
  std::uint64_t address;
  std::uint32_t key;
};

// How a program sets up a queue pair.
struct Settings {
  ibv_qp_cap sizes;
  unsigned access;
  ibv_mtu mtu;
  std::uint8_t reads;  // in flight, each way
  std::uint8_t min_rnr_timer;
  std::uint8_t rnr_retry;
  std::uint8_t timeout;
};

// The first device, with a domain, a completion queue and a buffer.
class End {
 public:
  explicit End(Verbs source);

  ibv_gid gid(int index) const;
  // In INIT.
  ibv_qp* new_queue_pair(const Settings& settings) const;
  Card card_of(const ibv_qp* qp) const;
  // To RTS.
  void connect(ibv_qp* qp, const Card& to, const Settings& settings) const;

  ibv_sge slice(std::size_t offset, std::uint32_t length) const;
  ibv_sge put(std::size_t offset, std::string_view text);
  bool holds(std::size_t offset, std::string_view text) const;
  static void receive(ibv_qp* qp, std::vector<ibv_sge> slices);
  static void post(ibv_qp* qp, ibv_send_wr request, std::vector<ibv_sge> slices);
  // Throws unless the next is a success of that kind.
  ibv_wc complete(ibv_wc_opcode opcode) const;
  // Waits on the completion channel.
  void await_event() const;

  Verbs verbs;
  ibv_context* context = nullptr;
  ibv_port_attr port{};
  int gid_index = -1;
  ibv_pd* pd = nullptr;
  ibv_comp_channel* channel = nullptr;
  ibv_cq* cq = nullptr;
  std::array<char, 4096> buffer{};
  ibv_mr* mr = nullptr;
};

}  // namespace iwarp::test
