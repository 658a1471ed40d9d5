// An rdma_cm client and server in one process, which print what they are told. The client's is
// connection 1 and the server's connection 2. The client sends five messages and disconnects.
//
//   converse reject   the server rejects
//   converse both     the server disconnects too, at the same time
//   converse again    afterwards, waits for the device and its port, and converses once more
#include <poll.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "tests/support/wait.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

constexpr int kMessages = 5;

struct Side {
  const char* name;
  Channel channel;
  Queues queues{};
  bool is_waiting = false;  // for the end of a connection
  bool is_established = false;

  void tell(const std::string& what) const { std::printf("%s: %s\n", name, what.c_str()); }
  Event take_event() {
    Event event = channel.next_event();
    tell(rdma_event_str(event.type) + std::strlen("RDMA_CM_EVENT_") +
         (event.status != 0 ? ' ' + std::to_string(event.status) : ""));
    is_established =
        event.type == RDMA_CM_EVENT_ESTABLISHED || event.type == RDMA_CM_EVENT_CONNECT_RESPONSE;
    is_waiting = is_established;
    return event;
  }
};

class Conversation {
 public:
  explicit Conversation(std::string_view mode) : mode_{mode} {
    for (int id = 0; id < kMessages; ++id) server_.queues.receive(id);
    client_.channel.connect(server_.channel.listen(), client_.queues);
    client_.is_waiting = true;
    while (client_.is_waiting || server_.is_waiting) step();
    server_.tell(std::to_string(received_ + take_messages()) + " messages");
  }

 private:
  void step() {
    std::array<pollfd, 2> channels{
        {{client_.channel.channel->fd, POLLIN}, {server_.channel.channel->fd, POLLIN}}};
    poll(channels.data(), channels.size(), 1);
    if (channels[0].revents != 0) client_.take_event();
    if (channels[1].revents != 0) serve(server_.take_event());
    for (; client_.is_established && server_.is_established && sent_ < kMessages; ++sent_)
      client_.queues.send("hello");
    received_ += take_messages();
    if (received_ == kMessages && server_.is_established && !std::exchange(has_left_, true)) {
      rdma_disconnect(client_.channel.id);
      if (mode_ == "both") rdma_disconnect(server_.channel.requests.back());
    }
  }

  void serve(const Event& event) {
    if (event.type != RDMA_CM_EVENT_CONNECT_REQUEST) return;
    rdma_conn_param parameters{.qp_num = server_.queues.qp->qp_num};
    if (mode_ == "reject") {
      rdma_reject(event.id, nullptr, 0);
    } else if (rdma_accept(event.id, &parameters) == 0) {
      server_.is_waiting = true;
    } else {
      server_.tell(std::string{"rdma_accept "} + strerrorname_np(errno));
    }
  }

  int take_messages() const {
    int count = 0;
    for (ibv_wc completion{}; ibv_poll_cq(server_.queues.cq, 1, &completion) == 1;) {
      count += completion.status == IBV_WC_SUCCESS ? 1 : 0;
    }
    return count;
  }

  std::string_view mode_;
  Side client_{"client"};
  Side server_{"server"};
  int sent_ = 0;
  int received_ = 0;
  bool has_left_ = false;
};

// Empty while there is no device.
std::string port_state() {
  int count = 0;
  ibv_free_device_list(ibv_get_device_list(&count));
  ibv_port_attr port{};
  must(ibv_query_port(the_context(), 1, &port));
  return count == 0 ? "" : ibv_port_state_str(port.state);
}

void await_the_device() {
  std::printf("device: %s\n", ibv_event_type_str(next_async_event().event_type));
  std::printf("port: %s\n", port_state().c_str());
  must(wait_until([] { return port_state() == "active"; }) ? 0 : ETIMEDOUT);
}

}  // namespace
}  // namespace iwarp::test

int main(int argc, char** argv) {
  using namespace iwarp::test;
  try {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    const Conversation first{mode};
    if (mode != "again") return 0;
    await_the_device();
    const Conversation second{mode};
  } catch (const std::exception& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
}
