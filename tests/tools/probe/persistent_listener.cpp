// persistent_listener HOST PORT accept|reject: answers every request alike, until it is killed.
#include <rdma/rdma_cma.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void must(bool succeeded, const char* call) {
  if (succeeded) return;
  std::perror(call);
  std::exit(1);
}

bool accept_request(rdma_cm_id* id) {
  ibv_qp_init_attr attributes{
      .cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1},
      .qp_type = IBV_QPT_RC};
  return rdma_create_qp(id, nullptr, &attributes) == 0 && rdma_accept(id, nullptr) == 0;
}

// False if the connection is over.
bool handle(const rdma_cm_event& event, bool accepts) {
  if (event.event != RDMA_CM_EVENT_CONNECT_REQUEST) return event.event == RDMA_CM_EVENT_ESTABLISHED;
  if (accepts && accept_request(event.id)) return true;
  rdma_reject(event.id, nullptr, 0);
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  must(argc == 4, "usage: persistent_listener HOST PORT accept|reject");
  const rdma_addrinfo hints{.ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP};
  rdma_addrinfo* address = nullptr;
  must(rdma_getaddrinfo(argv[1], argv[2], &hints, &address) == 0, "rdma_getaddrinfo");
  rdma_event_channel* channel = rdma_create_event_channel();
  must(channel != nullptr, "rdma_create_event_channel");
  rdma_cm_id* listener = nullptr;
  must(rdma_create_id(channel, &listener, nullptr, RDMA_PS_TCP) == 0, "rdma_create_id");
  must(rdma_bind_addr(listener, address->ai_src_addr) == 0, "rdma_bind_addr");
  must(rdma_listen(listener, 16) == 0, "rdma_listen");

  for (;;) {
    rdma_cm_event* event = nullptr;
    must(rdma_get_cm_event(channel, &event) == 0, "rdma_get_cm_event");
    rdma_cm_id* id = event->id;
    const bool lives = handle(*event, std::string_view{argv[3]} == "accept");
    rdma_ack_cm_event(event);
    if (lives) continue;
    if (id->qp != nullptr) rdma_destroy_qp(id);
    rdma_destroy_id(id);
  }
}
