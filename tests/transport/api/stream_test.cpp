// The device's bytes on the wire, however TCP cuts them, and what it touches while it makes them.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <atomic>

#include "tests/transport/api/raw_peer.hpp"

namespace {

std::atomic<std::size_t> allocations{0};

}  // namespace

// These replace the library's allocator too.
void* operator new(std::size_t size) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  if (void* memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc{};
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return std::malloc(std::max<std::size_t>(size, 1));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace iwarp::test {
namespace {

// Whole FPDUs, with CRCs that tshark finds good.
constexpr auto kReadRtr =
    "002e4141 00000000 00000001 00000001 00000000 00000001 Z(12) 00000001 Z(8) 27dbd7e7";
constexpr auto kReadRtrResponse = "000ec142 00000001 00000000 00000000 21a3e83e";
constexpr auto kWriteRtr = "000ec140 00000001 00000000 00000000 ebd34c5f";
constexpr auto kSendRtr = "00124143 00000000 00000000 00000001 00000000 587be8c4";
constexpr auto kSendHello =
    "00174143 00000000 00000000 00000001 00000000 68656c6c 6f000000 b990b10c";

constexpr RemoteAddress kTheirs{0x1000, Stag{0xAABBCCDD}};

void expect_bytes(const RawPeer& peer, std::string_view text) {
  const Buffer expected = hex(text);
  EXPECT_EQ(peer.receive(expected.size()), expected);
}

RawPeer respond_to(Endpoint& device, std::string_view mpa_parameters, Bytes behind = {}) {
  const RawListener listener;
  listener.listen();
  auto connecting = start_connecting(device, listener.address());
  RawPeer peer = listener.accept();
  peer.receive_mpa_frame();
  peer.send(join(mpa_reply(mpa_parameters), behind));
  connecting.get();
  return peer;
}

// The RTR comes right behind the request.
RawPeer initiate_with_read_rtr(Endpoint& device) {
  Listener listener{device.device, Address::parse(kIpv4)};
  RawPeer peer = RawPeer::connect_to(listener.local());
  peer.send(join(mpa_request(kReadRtrMpaParameters), hex(kReadRtr)));
  device.connection = next_request(listener).accept(device.queue_pair);
  EXPECT_EQ(peer.receive_mpa_frame(), mpa_reply(kReadRtrMpaParameters));
  expect_bytes(peer, kReadRtrResponse);
  return peer;
}

TEST(Vectors, OfEachRtrAreSent) {
  for (const auto& [mpa_parameters, rtr] : {std::pair{kReadRtrMpaParameters, kReadRtr},
                                            {kWriteRtrMpaParameters, kWriteRtr},
                                            {kSendRtrMpaParameters, kSendRtr}}) {
    Endpoint device{{.rtr = {.send = true, .write = true, .read = true}}};
    expect_bytes(respond_to(device, mpa_parameters), rtr);
  }
}

TEST(Vectors, OfRequestsAreSent) {
  Endpoint device;
  RawPeer peer = respond_to(device, kReadRtrMpaParameters);
  expect_bytes(peer, kReadRtr);
  peer.send(hex(kReadRtrResponse));
  device.store(0, ascii("hellookabc"));

  device.post({.signaled = false}, 0, 5);
  expect_bytes(peer, kSendHello);
  device.post({.operation = Operation::send_with_invalidate,
               .remote = kTheirs,
               .signaled = false,
               .solicited = true},
              5, 2);
  expect_bytes(peer, "00144146 aabbccdd 00000000 00000002 00000000 6f6b0000 a3736e98");
  device.post({.operation = Operation::write_with_immediate,
               .remote = kTheirs,
               .immediate = 0x01020304,
               .signaled = false},
              7, 3);
  expect_bytes(peer, "0011c140 aabbccdd 00000000 00001000 61626300 c96f6d65");
  EXPECT_EQ(peer.receive_ulpdu(), hex("4148 Z(8) 00000003 Z(4) 01020304 Z(4)"));

  device.post({.operation = Operation::read, .remote = kTheirs}, 0, 4);
  EXPECT_EQ(peer.receive_ulpdu(),
            join(hex("4141 Z(4) 00000001 00000002 Z(4)"), stag_and_offset(device.region.remote()),
                 be32(4), stag_and_offset(kTheirs)));
  peer.send_fpdu(read_response(device.region.remote(), ascii("abcd")));
  EXPECT_EQ(device.load(0, device.next_send().length), ascii("abcd"));

  device.post({.operation = Operation::fetch_add, .remote = kTheirs, .operand = 1}, 0, 8);
  EXPECT_EQ(peer.receive_ulpdu(),
            join(hex("414a Z(4) 00000001 00000003 Z(8) 00000003"), stag_and_offset(kTheirs),
                 be64(1), hex("Z(16) ffffffff ffffffff")));
}

TEST(Vectors, OfRequestsAreAnswered) {
  Endpoint device;
  const std::uint64_t word = 41;
  device.store(64, std::as_bytes(std::span{&word, 1}));
  for (const std::uint64_t id : {1, 2, 3}) device.post_receive(id, 8 * id, 8);
  RawPeer peer = initiate_with_read_rtr(device);

  peer.send(hex(kSendHello));
  EXPECT_EQ(device.load(8, device.next_receive().length), ascii("hello"));
  peer.send_fpdu(send_segment(2, ascii("abcd")));
  EXPECT_EQ(device.next_receive().id, 2);
  peer.send(hex("001a4148 00000000 00000000 00000003 00000000 01020304 05060708 ccb28c64"));
  EXPECT_EQ(device.next_receive().immediate, 0x01020304);
  peer.send_fpdu(read_request(2, device.region.remote(16), 4));
  expect_bytes(peer, "0012c142 11223344 00000000 00002000 61626364 05b91c76");
  peer.send_fpdu(fetch_add_request(3, device.region.remote(64)));
  expect_bytes(peer,
               "001e414b 00000000 00000003 00000001 00000000 00000007 00000000 00000029 b9ebafe8");
}

TEST(Vectors, OfTerminatesAreSent) {
  const std::string bad_read =
      "002e4141 00000000 00000001 00000002 00000000 11223344 00000000 00002000 00000004 aabbccdd "
      "00000000 00001000 ";
  const std::array<std::pair<std::string, std::string>, 3> exchanges{{
      {"000ec140 Z(16)", "00164147 00000000 00000002 00000001 00000000 20020000 7fe42585"},
      {kSendHello,
       "002a4147 00000000 00000002 00000001 00000000 1202c000 00174143 00000000 00000000 00000001 "
       "00000000 9b27256c"},
      {bad_read + "1183959a",
       "00464147 00000000 00000002 00000001 00000000 0100e000 " + bad_read + "e8921883"},
  }};
  for (const auto& [mistake, terminate] : exchanges) {
    Endpoint device{{.strict = true}};
    const RawPeer peer = initiate_with_read_rtr(device);
    peer.send(hex(mistake));
    expect_bytes(peer, terminate);
  }
}

TEST(Vectors, WithMarkersAreSent) {
  Endpoint device;
  const RawPeer peer = respond_to(device, "c0010000");
  device.post({}, 0, 488);
  expect_bytes(peer,
               "00000000 01fa4143 00000000 00000000 00000001 00000000 Z(488) 000001fc 38cf64e8");
}

TEST(Stream, MayArriveAByteAtATime) {
  for (const bool markers : {false, true}) {
    Endpoint device{{.markers = markers}};
    device.post_receive(1, 0, 700);
    Listener listener{device.device, Address::parse(kIpv4)};
    RawPeer peer = RawPeer::connect_to(listener.local());
    auto accepting = std::async(std::launch::async, [&] {
      device.connection = next_request(listener).accept(device.queue_pair);
    });
    const auto trickle = [&](Bytes bytes) {
      for (const std::byte& byte : bytes) {
        peer.send({&byte, 1});
        // Polling makes the device read the byte.
        ASSERT_TRUE(is_empty(device.sends));
      }
    };
    peer.framing.markers = markers;
    trickle(mpa_request(kWriteRtrMpaParameters));
    peer.receive_mpa_frame();
    trickle(peer.frame(write_segment({}, {})));
    accepting.get();
    trickle(peer.frame(write_segment(device.region.remote(1000), pattern(601))));
    trickle(peer.frame(send_segment(1, pattern(602))));
    EXPECT_EQ(device.load(0, device.next_receive().length), pattern(602));
    EXPECT_EQ(device.load(1000, 601), pattern(601));
  }
}

TEST(Stream, MayStartRightBehindTheReply) {
  Endpoint device;
  device.post_receive(1, 0, 8);
  const RawPeer peer = respond_to(device, "40010000", hex(kSendHello));
  EXPECT_EQ(device.load(0, device.next_receive().length), ascii("hello"));
}

TEST(Stream, MayHoldTheLongestUlpdusThatTheLengthFieldAllows) {
  constexpr std::size_t kPayload = 0xFFFF - 18;
  for (const bool markers : {false, true}) {
    Endpoint device{{.markers = markers}, {.memory = kPayload}};
    RawPeer peer = RawPeer::initiate(device);
    for (std::uint32_t msn = 1; msn <= 6; ++msn) {
      device.post_receive(msn, 0, kPayload);
      peer.send_fpdu(send_segment(msn, pattern(kPayload)));
    }
    for (int message = 0; message < 6; ++message) EXPECT_EQ(device.next_receive().length, kPayload);
    EXPECT_TRUE(device.memory == pattern(kPayload));
  }
}

TEST(Stream, HasNoMoreReadsOutstandingThanThePeersIrd) {
  Endpoint device;
  RawPeer peer = RawPeer::initiate(device, "50020004 80028010");
  for (int read = 0; read < 3; ++read) device.post({.operation = Operation::read});
  const auto next_opcode = [&] { return load_be<std::uint8_t>(peer.receive_ulpdu(), 1) & 0xF; };
  EXPECT_EQ(next_opcode(), 1);
  EXPECT_EQ(next_opcode(), 1);
  // The third Read would have come before this response.
  peer.send_fpdu(read_request(1, {}, 0));
  EXPECT_EQ(next_opcode(), 2);
  peer.send_fpdu(read_response({}, {}));
  EXPECT_EQ(next_opcode(), 1);
}

TEST(Stream, FitsItsFpdusToTheMssOfAnotherStack) {
  constexpr int kMss = 1000;
  for (const bool strict : {true, false}) {
    Endpoint device{{.strict = strict}};
    const RawPeer peer = RawPeer::initiate(device, kWriteRtrMpaParameters, kMss);
    device.post({.operation = Operation::write}, 0, 8000);
    std::size_t longest = 0;
    for (std::size_t received = 0; received < 8000;) {
      const std::size_t size = peer.receive_ulpdu().size();
      longest = std::max(longest, size);
      received += size - 14;
    }
    EXPECT_LE(longest + 6, kMss);
  }
}

// Once it is revoked, any access to its memory ends the test with a signal.
class DoomedRegion {
 public:
  explicit DoomedRegion(const ProtectionDomain& domain)
      : memory_{::mmap(nullptr, kFillsTheSockets, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)},
        region_{std::in_place, domain,
                MutableBytes{static_cast<std::byte*>(memory_), kFillsTheSockets}, kFullAccess} {}
  ~DoomedRegion() { ::munmap(memory_, kFillsTheSockets); }

  const MemoryRegion* operator->() const { return &*region_; }
  void revoke() {
    region_.reset();
    checked(::mprotect(memory_, kFillsTheSockets, PROT_NONE), "mprotect");
  }

 private:
  void* memory_;
  std::optional<MemoryRegion> region_;
};

TEST(DestroyedRegion, IsNotReadForASendThatIsUnderWay) {
  Endpoint device;
  DoomedRegion source{device.domain};
  const RawPeer peer = RawPeer::initiate(device);
  device.post({}, source->slice(0, kFillsTheSockets));
  source.revoke();
  EXPECT_EQ(peer.receive_terminate(), "0/0/00");
  EXPECT_EQ(device.next_send().status, Status::local_protection_error);
}

TEST(DestroyedRegion, IsNotReadForAResponseThatIsUnderWay) {
  Endpoint device;
  DoomedRegion source{device.domain};
  const RemoteAddress start = source->remote();
  RawPeer peer = RawPeer::initiate(device);
  peer.send_fpdu(read_request(1, start, kFillsTheSockets));
  Buffer ulpdu = peer.receive_ulpdu();
  source.revoke();
  std::size_t answered = 0;
  for (; ulpdu[1] == std::byte{0x42}; ulpdu = peer.receive_ulpdu()) answered += ulpdu.size() - 14;

  // The Terminate quotes what is left of the request (RFC 5040 section 4.8).
  EXPECT_EQ(ulpdu, join(hex("4147 Z(4) 00000002 00000001 Z(4) 0100e000 002e"),
                        hex("4141 Z(4) 00000001 00000001 Z(4) 11223344"), be64(0x2000 + answered),
                        be32(kFillsTheSockets - answered),
                        stag_and_offset({start.address + answered, start.stag})));
}

TEST(DestroyedRegion, IsNotWrittenByALateResponse) {
  Endpoint device;
  DoomedRegion sink{device.domain};
  const RemoteAddress place = sink->remote();
  RawPeer peer = RawPeer::initiate(device);
  device.post({.operation = Operation::read}, sink->slice(0, 4));
  peer.receive_ulpdu();
  sink.revoke();
  peer.send_fpdu(read_response(place, ascii("late")));
  EXPECT_EQ(peer.receive_terminate(), "1/1/00");
  EXPECT_EQ(device.next_send().status, Status::local_protection_error);
}

TEST(DestroyedRegion, IsNotWrittenByAPeerInFullFlow) {
  for (int round = 0; round < 10; ++round) {
    Endpoint writer{{}, {.memory = kMiB}};
    Endpoint target;
    DoomedRegion sink{target.domain};
    connect(writer, target);
    auto flow = std::async(std::launch::async, [&writer, place = sink->remote()] {
      do {
        writer.post({.operation = Operation::write_with_immediate, .remote = place}, 0, kMiB);
      } while (writer.next_send().status == Status::success);
    });
    for (std::uint64_t id = 0; id < 256; ++id) target.post_receive(id);
    target.next_receive();
    sink.revoke();
    // Only a Write that comes after the revocation can end the flow.
    target.post_receive(256);
    EXPECT_EQ(target.outcome(), Outcome::terminated);
    flow.get();
  }
}

TEST(SteadyState, AllocatesNothing) {
  Endpoint client;
  Endpoint server;
  const std::size_t before_connecting = allocations;
  connect(client, server);
  ASSERT_GT(allocations, before_connecting);
  const auto allocations_of_a_round = [&] {
    const std::size_t before = allocations;
    for (int i = 0; i < 100; ++i) {
      server.post_receive(1, 0, 4096);
      for (const Operation operation :
           {Operation::send, Operation::write, Operation::read, Operation::fetch_add}) {
        client.post({.operation = operation, .remote = server.region.remote()}, 0,
                    operation == Operation::fetch_add ? 8 : 4096);
        EXPECT_EQ(client.next_send().status, Status::success);
      }
      server.next_receive();
    }
    return allocations - before;
  };
  // Pools grow until the threads have met in every way that they can.
  int rounds = 0;
  while (rounds < 20 && allocations_of_a_round() != 0) ++rounds;
  EXPECT_LT(rounds, 20);
}

}  // namespace
}  // namespace iwarp::test
