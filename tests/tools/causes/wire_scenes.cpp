#include <linux/filter.h>

#include "tests/tools/causes/scenes.hpp"
#include "tests/transport/api/raw_peer.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

// A program connects, and the raw peer has read its request.
struct Calling {
  Calling() : peer{answer()} { peer.receive_mpa_frame(); }

  RawPeer answer() {
    listener.listen();
    client.connect(listener.address().port, queues,
                   {.responder_resources = 4, .initiator_depth = 4});
    return listener.accept();
  }
  // Returns when the RTR has come.
  void establish(std::string_view mpa_parameters = "50020004 80048004") {
    peer.send(mpa_reply(mpa_parameters));
    client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
    peer.receive_ulpdu();
  }

  RawListener listener;
  Channel client;
  Queues queues;
  RawPeer peer;
};

void reply_with(Bytes bytes) {
  Calling call;
  call.peer.send(bytes);
  call.client.next_event();
}

// Returns when the listener has hung up.
void request_with(Bytes bytes) {
  const Channel server;
  const RawPeer peer = RawPeer::connect_to({.port = server.listen()});
  peer.send(bytes);
  peer.receive_end();
}

void server_hangs_up() {
  Calling call;
  call.peer.finish();
  call.client.next_event();
}

void client_sends_no_rtr() {
  Channel server;
  const Queues queues;
  const RawPeer peer = RawPeer::connect_to({.port = server.listen()});
  peer.send(mpa_request(kWriteRtrMpaParameters));
  accept(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, queues);
  server.expect(RDMA_CM_EVENT_UNREACHABLE);
}

void server_is_still_silent() {
  Calling call;
  be_killed_in_a_while();
  call.client.next_event();
}

void closes_under_its_own_read() {
  Calling call;
  call.establish();
  ibv_sge sink = call.queues.slice(0, 8);
  call.queues.post({.sg_list = &sink, .num_sge = 1, .opcode = IBV_WR_RDMA_READ});
  must(rdma_disconnect(call.client.id));
  call.client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

// The reply is held back for as long as counts as slow.
void server_is_slow() {
  Calling call;
  std::this_thread::sleep_for(std::chrono::milliseconds{1100});
  call.establish();
}

template <typename Act>
void once_established(Act act) {
  Calling call;
  call.establish();
  act(call);
  call.client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

void terminate_with(std::string_view control) {
  once_established([&](Calling& call) {
    call.peer.send_fpdu(join(hex("4147 Z(4) 00000002 00000001 Z(4)"), hex(control)));
  });
}

void crc_is_wrong(Calling& call) {
  Buffer fpdu = call.peer.frame(send_segment(1, ascii("hello")));
  fpdu.back() ^= std::byte{1};
  call.peer.send(fpdu);
}

// With --markers. The second marker's pointer is off, and the CRC is not in use.
void marker_is_wrong() {
  Calling call;
  call.peer.send(mpa_reply("10020004 00040004"));
  call.client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
  call.peer.framing = {.crc = false, .markers = true};
  Buffer fpdu = call.peer.frame(send_segment(1, Buffer(600)));
  fpdu.at(515) ^= std::byte{8};
  call.peer.send(fpdu);
  call.client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

void leaves_in_mid_message(Calling& call) {
  const Buffer fpdu = call.peer.frame(send_segment(1, ascii("hello")));
  call.peer.send(Bytes{fpdu}.first(10));
  call.peer.finish();
}

// A filter on the peer's socket stands for the path.
void large_packets_are_dropped(Calling& call) {
  std::array<sock_filter, 4> program{
      {BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0), BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 1500, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, 0), BPF_STMT(BPF_RET | BPF_K, ~0U)}};
  const sock_fprog filter{program.size(), program.data()};
  must(setsockopt(call.peer.descriptor(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter));
  for (const std::uint32_t length : {4000, 8}) {
    ibv_sge source = call.queues.slice(0, length);
    call.queues.post({.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND});
    call.queues.next_completion();
  }
}

void resets_after_the_close() {
  Calling call;
  call.establish();
  must(rdma_disconnect(call.client.id));
  call.client.expect(RDMA_CM_EVENT_DISCONNECTED);
  call.peer.receive_end();
  call.peer.reset();
}

}  // namespace

Scenes wire_scenes() {
  return {
      {"client_speaks_http", [] { request_with(ascii("GET / HTTP/1.1\r\n\r\n")); }},
      {"server_speaks_ssh", [] { reply_with(ascii("SSH-2.0-server\r\n")); }},
      {"request_has_revision_3", [] { request_with(mpa_request("4003 0000")); }},
      {"request_is_too_long", [] { request_with(mpa_request("4001 0258")); }},
      {"server_echoes", [] { reply_with(mpa_request(kWriteRtrMpaParameters)); }},
      {"reply_wants_a_deep_ord", [] { reply_with(mpa_reply("50020004 800480c8")); }},
      {"reply_wants_a_send_rtr", [] { reply_with(mpa_reply("50020004 c0040004")); }},
      {"reply_wants_a_write_rtr", [] { reply_with(mpa_reply("50020004 80048004")); }},
      {"reply_rejects", [] { reply_with(mpa_reply("70020004 00000000")); }},
      {"server_is_silent", [] { reply_with({}); }},
      {"client_is_silent", [] { request_with({}); }},
      {"client_sends_no_rtr", client_sends_no_rtr},
      {"server_hangs_up", server_hangs_up},
      {"server_is_still_silent", server_is_still_silent},
      {"closes_under_its_own_read", closes_under_its_own_read},
      {"server_is_slow", server_is_slow},
      {"terminates_as_the_rfc_says", [] { terminate_with("1205 0000"); }},
      {"terminates_as_siw_does", [] { terminate_with("2105 0300 0005 4143 Z(8) 00000001 Z(4)"); }},
      {"crc_is_wrong", [] { once_established(crc_is_wrong); }},
      {"marker_is_wrong", marker_is_wrong},
      {"leaves_in_mid_message", [] { once_established(leaves_in_mid_message); }},
      {"large_packets_are_dropped", [] { once_established(large_packets_are_dropped); }},
      {"resets_at_rest", [] { once_established([](Calling& call) { call.peer.reset(); }); }},
      {"resets_after_the_close", resets_after_the_close},
  };
}

}  // namespace iwarp::test
