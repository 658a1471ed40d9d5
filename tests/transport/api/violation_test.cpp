// Each mistake of a peer gets its Terminate, flushes the work and changes no memory.

#include <gtest/gtest.h>

#include <array>

#include "tests/transport/api/raw_peer.hpp"

namespace iwarp::test {
namespace {

constexpr std::size_t kStart = 1024;
constexpr std::uint32_t kLength = 64;

// Its regions all cover the same few bytes, in the middle of memory that is checked afterwards.
struct Target : Endpoint {
  explicit Target(const Options& options = {}) : Endpoint{options} {
    store(0, pattern(memory.size()));
  }

  MutableBytes inside() { return MutableBytes{memory}.subspan(kStart, kLength); }
  RemoteAddress at(std::int64_t offset) const {
    return {open.remote().address + offset, open.remote().stag};
  }
  RemoteAddress unknown() const { return {at(0).address, Stag{0}}; }
  RemoteAddress wrong_key() const {
    return {at(0).address, Stag{static_cast<std::uint32_t>(at(0).stag) ^ 1}};
  }
  RemoteAddress wrapping() const { return {~std::uint64_t{3}, at(0).stag}; }

  MemoryRegion open{domain, inside(), kFullAccess};
  MemoryRegion local_only{domain, inside(), {.local_write = true}};
  ProtectionDomain other_domain{device};
  MemoryRegion foreign{other_domain, inside(), kFullAccess};
  RemoteAddress stale = MemoryRegion{domain, inside(), kFullAccess}.remote();
};

Buffer write_to(const RemoteAddress& sink) { return write_segment(sink, Buffer(8)); }
Buffer read_from(const RemoteAddress& source) { return read_request(1, source, 8); }
Buffer add_to(const RemoteAddress& target) { return fetch_add_request(1, target); }
Buffer invalidate(const RemoteAddress& place) {
  return join(hex("4144"), be32(static_cast<std::uint32_t>(place.stag)), hex("Z(4) 00000001 Z(4)"));
}

struct Mistake {
  const char* name;
  const char* cause;
  Buffer (*ulpdu)(const Target&);
  // A Read of 8 bytes, or an atomic, is outstanding when it comes.
  std::optional<Operation> outstanding;
};

using T = const Target&;

// clang-format off
constexpr auto kMistakes = std::to_array<Mistake>({
  {"WriteToStagZero",        "1/1/00", [](T t) { return write_to(t.unknown()); }},
  {"WriteWithWrongKey",      "1/1/00", [](T t) { return write_to(t.wrong_key()); }},
  {"WriteToStaleStag",       "1/1/00", [](T t) { return write_to(t.stale); }},
  {"WriteBeforeRegion",      "1/1/01", [](T t) { return write_to(t.at(-1)); }},
  {"WritePastRegion",        "1/1/01", [](T t) { return write_to(t.at(kLength - 7)); }},
  {"WriteToForeignStag",     "1/1/02", [](T t) { return write_to(t.foreign.remote()); }},
  {"WriteThatWraps",         "1/1/03", [](T t) { return write_to(t.wrapping()); }},
  {"WriteWithoutRight",      "1/1/00", [](T t) { return write_to(t.local_only.remote()); }},

  {"ReadWithWrongKey",       "0/1/00", [](T t) { return read_from(t.wrong_key()); }},
  {"ReadFromStaleStag",      "0/1/00", [](T t) { return read_from(t.stale); }},
  {"ReadBeforeRegion",       "0/1/01", [](T t) { return read_from(t.at(-1)); }},
  {"ReadPastRegion",         "0/1/01", [](T t) { return read_from(t.at(kLength - 7)); }},
  {"ReadOfFourGigabytes",    "0/1/01", [](T t) { return read_request(1, t.at(0), 0xFFFFFFFF); }},
  {"ReadWithoutRight",       "0/1/02", [](T t) { return read_from(t.local_only.remote()); }},
  {"ReadFromForeignStag",    "0/1/03", [](T t) { return read_from(t.foreign.remote()); }},
  {"ReadThatWraps",          "0/1/04", [](T t) { return read_from(t.wrapping()); }},
  {"ReadWithBadMsn",         "1/2/03", [](T t) { return read_request(2, t.at(0), 8); }},
  {"ReadWithExtraBytes",     "0/2/FF", [](T t) { return join(read_from(t.at(0)), Buffer(4)); }},

  {"AtomicOnStaleStag",      "0/1/00", [](T t) { return add_to(t.stale); }},
  {"AtomicPastRegion",       "0/1/01", [](T t) { return add_to(t.at(kLength)); }},
  {"AtomicWithoutRight",     "0/1/02", [](T t) { return add_to(t.local_only.remote()); }},
  {"AtomicOnForeignStag",    "0/1/03", [](T t) { return add_to(t.foreign.remote()); }},
  {"AtomicMisaligned",       "0/2/07", [](T t) { return add_to(t.at(4)); }},

  {"InvalidateStaleStag",    "0/2/09", [](T t) { return invalidate(t.stale); }},
  {"InvalidateForeignStag",  "0/1/09", [](T t) { return invalidate(t.foreign.remote()); }},
  {"InvalidateWithoutRight", "0/1/09", [](T t) { return invalidate(t.at(0)); }},

  {"EmptyUlpdu",             "1/0/00", [](T) { return Buffer{}; }},
  {"ShortTaggedHeader",      "1/0/00", [](T) { return hex("c140 Z(11)"); }},
  {"ShortUntaggedHeader",    "1/0/00", [](T) { return hex("4143 Z(15)"); }},
  {"TaggedDdpVersion",       "1/1/04", [](T) { return hex("c040 Z(12)"); }},
  {"UntaggedDdpVersion",     "1/2/06", [](T) { return hex("4243 Z(8) 00000001 Z(4)"); }},
  {"RdmapVersion",           "0/2/05", [](T) { return hex("4183 Z(8) 00000001 Z(4)"); }},
  {"UnassignedOpcode",       "0/2/06", [](T) { return hex("414c Z(8) 00000001 Z(4)"); }},
  {"TaggedSend",             "0/2/06", [](T) { return hex("c143 Z(12)"); }},
  {"SendOnTheReadQueue",     "0/2/06", [](T) { return hex("4143 Z(4) 00000001 00000001 Z(4)"); }},
  {"QueueNumber",            "1/2/01", [](T) { return hex("4143 Z(4) 00000004 00000001 Z(4)"); }},
  {"MsnZero",                "1/2/03", [](T) { return send_segment(0, Buffer(8)); }},
  {"MsnAhead",               "1/2/03", [](T) { return send_segment(2, Buffer(8)); }},
  {"MessageOffset",          "1/2/04", [](T) { return hex("4143 Z(8) 00000001 00000004 Z(8)"); }},
  {"ShortImmediateData",     "0/2/FF", [](T) { return hex("4148 Z(8) 00000001 Z(4) Z(4)"); }},

  {"UnaskedReadResponse",    "0/2/06", [](T t) { return read_response(t.at(0), Buffer(8)); }},
  {"UnaskedAtomicResponse",  "0/2/06", [](T) { return hex("414b Z(4) 00000003 00000001 Z(16)"); }},
  {"OversizedReadResponse",  "1/1/01", [](T t) { return read_response(t.at(0), Buffer(9)); }, Operation::read},
  {"ShortReadResponse",      "0/2/FF", [](T t) { return read_response(t.at(0), Buffer(7)); }, Operation::read},
  {"MisplacedReadResponse",  "1/1/01", [](T t) { return read_response(t.at(8), Buffer(8)); }, Operation::read},
  {"ReadResponseElsewhere",  "1/1/00", [](T t) { return read_response(t.local_only.remote(), Buffer(8)); }, Operation::read},
  {"ReadResponseToAnAtomic", "0/2/06", [](T t) { return read_response(t.at(0), Buffer(8)); }, Operation::fetch_add},
  {"AtomicResponseWrongId",  "0/2/FF", [](T) { return hex("414b Z(4) 00000003 00000001 Z(16)"); }, Operation::fetch_add},
});
// clang-format on

void expect_termination(Target& target, const RawPeer& peer, const char* cause,
                        Status of_receive = Status::flushed) {
  EXPECT_EQ(peer.receive_terminate(), cause);
  EXPECT_EQ(peer.receive_end(), 0);
  EXPECT_EQ(target.outcome(), Outcome::terminated);
  EXPECT_EQ(target.next_receive().status, of_receive);
  EXPECT_TRUE(target.memory == pattern(target.memory.size()));
}

class PeerMistake : public testing::TestWithParam<Mistake> {};

INSTANTIATE_TEST_SUITE_P(, PeerMistake, testing::ValuesIn(kMistakes),
                         [](const auto& mistake) { return mistake.param.name; });

TEST_P(PeerMistake, IsTerminated) {
  const Mistake& mistake = GetParam();
  Target target;
  target.post_receive(1, kStart, kLength);
  RawPeer peer = RawPeer::initiate(target);
  if (mistake.outstanding)
    target.post({.operation = *mistake.outstanding}, target.open.slice(0, 8));
  const Buffer offender = peer.frame(mistake.ulpdu(target));
  // Nothing behind the mistake may take effect.
  peer.send(join(offender, peer.frame(write_to(target.at(0)))));

  const bool invalidates = std::string_view{mistake.name}.starts_with("Invalidate");
  expect_termination(target, peer, mistake.cause,
                     invalidates ? Status::window_bind_error : Status::flushed);
  if (!mistake.outstanding) return;
  EXPECT_EQ(target.next_send().status, Status::flushed);
}

TEST(Violation, OfTheCrc) {
  Target target;
  target.post_receive(1);
  RawPeer peer = RawPeer::initiate(target);
  Buffer fpdu = peer.frame(write_to(target.at(0)));
  fpdu[20] ^= std::byte{1};
  peer.send(fpdu);
  expect_termination(target, peer, "2/0/02");
}

TEST(Violation, OfAMarker) {
  Target target{{.markers = true}};
  target.post_receive(1);
  RawPeer peer = RawPeer::initiate(target);
  // The marker lands four bytes early, so the device finds data where it should be.
  peer.framing.offset += 4;
  peer.send_fpdu(write_segment(target.region.remote(), Buffer(600)));
  expect_termination(target, peer, "2/0/03");
}

TEST(Violation, OfTheReceiveLength) {
  Target target;
  target.post_receive(1, kStart, kLength);
  target.post_receive(2, kStart, kLength);
  RawPeer peer = RawPeer::initiate(target);
  const Buffer unchanged = target.load(kStart, kLength);
  peer.send_fpdu(join(hex("0143 Z(8) 00000001 Z(4)"), unchanged));
  peer.send_fpdu(join(hex("4143 Z(8) 00000001"), be32(kLength), Buffer(1)));
  EXPECT_EQ(target.next_receive().status, Status::local_length_error);
  expect_termination(target, peer, "1/2/05");
}

TEST(Violation, OfTheIrd) {
  Target target;
  target.post_receive(1);
  RawPeer peer = RawPeer::initiate(target);
  Buffer reads;
  for (std::uint32_t msn = 1; msn <= 17; ++msn) {
    reads = join(reads, peer.frame(read_request(msn, target.at(0), 8)));
  }
  peer.send(reads);
  for (int answered = 0; answered < 16; ++answered) EXPECT_EQ(peer.receive_ulpdu().size(), 22);
  expect_termination(target, peer, "1/2/02");
}

TEST(Violation, OfAnStagThatThePeerInvalidated) {
  Target target;
  const MemoryRegion lent{target.domain,
                          target.inside(),
                          {.local_write = true, .remote_write = true, .remote_invalidate = true}};
  target.post_receive(1);
  target.post_receive(2);
  RawPeer peer = RawPeer::initiate(target);
  peer.send_fpdu(invalidate(lent.remote()));
  peer.send_fpdu(write_to(lent.remote()));
  EXPECT_EQ(target.next_receive().invalidated, lent.remote().stag);
  expect_termination(target, peer, "1/1/00");
}

TEST(Violation, OfTheAgreedRtr) {
  for (const std::string_view mpa_parameters :
       {kWriteRtrMpaParameters, kReadRtrMpaParameters, kSendRtrMpaParameters}) {
    for (const bool is_read : {false, true}) {
      Target target;
      target.post_receive(1);
      Listener listener{target.device, Address::parse(kIpv4)};
      RawPeer peer = RawPeer::connect_to(listener.local());
      peer.send(mpa_request(mpa_parameters));
      auto accepting =
          std::async(std::launch::async, [&] { next_request(listener).accept(target.queue_pair); });
      peer.receive_mpa_frame();
      peer.send_fpdu(is_read ? read_from(target.at(0)) : write_to(target.at(0)));
      EXPECT_EQ(peer.receive_terminate(), "2/0/07");
      EXPECT_EQ(outcome_of(std::move(accepting)), Outcome::terminated);
      EXPECT_EQ(target.next_receive().status, Status::flushed);
      EXPECT_TRUE(target.memory == pattern(target.memory.size()));
    }
  }
}

TEST(Violation, ByAStreamCutInsideAnFpduPlacesNothing) {
  for (std::size_t kept = 1; kept < 28; ++kept) {
    Target target;
    target.post_receive(1);
    RawPeer peer = RawPeer::initiate(target);
    peer.send(Bytes{peer.frame(write_to(target.at(0)))}.first(kept));
    peer.finish();
    EXPECT_EQ(target.next_receive().status, Status::flushed);
    EXPECT_EQ(peer.receive_end(), 0);
    EXPECT_TRUE(target.memory == pattern(target.memory.size()));
  }
}

TEST(Violation, ReportedByThePeerIsNotAnswered) {
  for (const char* body : {"", "12", "1202c000", "ffffffff Z(60)"}) {
    Target target;
    target.post_receive(1);
    RawPeer peer = RawPeer::initiate(target);
    peer.send_fpdu(join(hex("4147 Z(4) 00000002 00000001 Z(4)"), hex(body)));
    EXPECT_EQ(peer.receive_end(), 0);
    EXPECT_EQ(target.outcome(), Outcome::terminated);
    EXPECT_EQ(target.next_receive().status, Status::flushed);
  }
}

}  // namespace
}  // namespace iwarp::test
