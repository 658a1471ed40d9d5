// Those who know a queue pair's number and are not its peer, and junk on our sockets.
#include <arpa/inet.h>
#include <poll.h>

#include <random>

#include "tests/cm/hex.hpp"
#include "tests/transport/roce/rig.hpp"

namespace iwarp::test {
namespace {

constexpr std::uint16_t kPeersPort = 0x7000;

sockaddr_in at(const char* host, std::uint32_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {inet_addr(host)}};
}

void send_to(const Descriptor& socket, const sockaddr_in& address, Bytes bytes) {
  must(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
  checked(static_cast<int>(send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)), "send");
}

Buffer mpa_frame(const std::string& key, const Buffer& private_data) {
  Buffer lengths = hex("0001 0000");
  store_be<std::uint16_t>(lengths, 2, static_cast<std::uint16_t>(private_data.size()));
  const Bytes text = std::as_bytes(std::span{key});
  return join(join(Buffer{text.begin(), text.end()}, lengths), private_data);
}

// Empty at the end of the stream.
Buffer receive_from(const Descriptor& socket) {
  Buffer bytes(256);
  bytes.resize(std::max<ssize_t>(recv(socket.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

TEST(Stranger, WithAQueuePairOfItsOwnReachesNoMemory) {
  const Queues victim;
  const Queues peer;
  const Queues stranger;
  must(bring_up(stranger, victim.qp->qp_num));
  stranger.write("mine", victim.address(), victim.mr->rkey);
  pair_up(victim, peer);
  EXPECT_EQ(stranger.next_completion().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(victim.buffer[0], 0);
  peer.write("ours", victim.address(), victim.mr->rkey);
  EXPECT_EQ(peer.next_completion().status, IBV_WC_SUCCESS);
}

// The test is both the caller and the holder of the peer's port, on the other host.
TEST(Stranger, OnThePeersHostIsAnsweredOnlyIfThePeersPortVouchesForIt) {
  const Descriptor port = socket_on_other_host(SOCK_STREAM);
  const sockaddr_in peers = at("192.0.2.2", kPeersPort);
  must(bind(port.get(), reinterpret_cast<const sockaddr*>(&peers), sizeof peers));
  must(listen(port.get(), 4));
  const Queues victim;
  Path path;
  path.address.grh.dgid = gid_from("::ffff:192.0.2.2");
  must(bring_up(victim, kPeersPort << 8, path));

  const auto call_with = [&](std::uint8_t token) {
    Buffer hello = hex("000000 c0000202 Z(12) 7000 Z(8) 00700000 Z(8) Z(4) ffffffff 00");
    hello[21] = std::byte{token};
    store_be<std::uint32_t>(hello, 41, victim.qp->qp_num);
    Descriptor caller = socket_on_other_host(SOCK_STREAM);
    send_to(caller, at("192.0.2.9", victim.qp->qp_num >> 8), mpa_frame("MPA ID Req Frame", hello));
    Descriptor asked{checked(::accept(port.get(), nullptr, nullptr), "accept")};
    const Buffer question = receive_from(asked);
    EXPECT_EQ(question.at(question.size() - 17), std::byte{token});
    return std::pair{std::move(caller), std::move(asked)};
  };
  const auto answer = [](const Descriptor& asked, bool vouches) {
    Buffer reply = mpa_frame("MPA ID Rep Frame", {});
    if (!vouches) reply[16] = std::byte{0x20};
    EXPECT_EQ(send(asked.get(), reply.data(), reply.size(), 0), std::ssize(reply));
    EXPECT_TRUE(receive_from(asked).empty());
  };

  const auto [stranger, about_stranger] = call_with(1);
  answer(about_stranger, false);
  const auto [peer, about_peer] = call_with(2);
  answer(about_peer, true);
  const Buffer reply = receive_from(peer);
  ASSERT_GT(reply.size(), 20);
  EXPECT_EQ(reply[16] & std::byte{0x20}, std::byte{});
  pollfd heard{.fd = stranger.get(), .events = POLLIN};
  EXPECT_EQ(poll(&heard, 1, 0), 0);
}

TEST(Junk, OnEachSocketHarmsNobody) {
  const DatagramQueues a;
  const DatagramQueues b;
  Channel server;
  const std::uint16_t port = server.listen();
  std::mt19937 generator{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same junk each time
  const auto junk = [&](std::size_t size) {
    Buffer bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(generator());
    return bytes;
  };
  const Buffer for_datagrams = mpa_frame("MPA ID Req Frame", hex("03 Z(49)"));
  const sockaddr_in listener = at("127.0.0.1", b.qp->qp_num >> 8);
  for (std::size_t size = 1; size < 100; ++size) {
    send_to(Descriptor{socket(AF_INET, SOCK_DGRAM, 0)}, at("127.0.0.1", port), junk(size));
    for (const Buffer& bytes : {junk(size), mpa_frame("MPA ID Req Frame", junk(size)),
                                join(for_datagrams, junk(size * 40))}) {
      send_to(Descriptor{socket(AF_INET, SOCK_STREAM, 0)}, listener, bytes);
    }
  }
  b.receive(1);
  a.send_to(b.qp->qp_num, "whole");
  EXPECT_EQ(b.next_text(), "whole");
  const Queues queues;
  Channel client;
  client.connect(port, queues);
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_CONNECT_REQUEST);
}

}  // namespace
}  // namespace iwarp::test
