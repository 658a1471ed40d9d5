// Joining ends that are hard to provoke with real programs.
#include <gmock/gmock.h>

#include "tools/explain/evidence/recording.hpp"
#include "tools/explain/joining/finished.hpp"
#include "tools/explain/joining/pairing.hpp"
#include "tools/explain/output/facts.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Kind = Moment::Kind;
using Names = std::vector<std::string>;

constexpr const char* kClient = "192.0.2.1:40000";
constexpr const char* kOtherClient = "192.0.2.1:40001";
constexpr const char* kServer = "192.0.2.2:7174";

// Its name is its first moment. Each role has a clock of its own.
End end_at(Timestamp time, Role role, const std::string& name, const std::string& local,
           const std::string& remote) {
  static const auto process = std::make_shared<Process>();
  return {.role = role,
          .local = local,
          .remote = remote,
          .clock = name_of(role),
          .process = process,
          .node = 1,
          .timeline = {{.time = time, .text = name}},
          .connected_at = time};
}

End client(const std::string& name, Timestamp time, const std::string& address = kClient) {
  return end_at(time, Role::initiator, name, address, kServer);
}

End server(const std::string& name, Timestamp time, const std::string& peer = kClient) {
  return end_at(time, Role::responder, name, kServer, peer);
}

End by_clock(const std::string& clock, End end) {
  end.clock = clock;
  return end;
}

End captured(End end) {
  end.process = nullptr;
  return by_clock("capture", std::move(end));
}

// Such as "a-A", or "a-" for an end without its peer.
Names pairs_among(std::vector<End> ends) {
  const auto name = [](const std::optional<End>& end) {
    return end ? end->timeline.front().text : "";
  };
  Names pairs;
  for (const Connection& connection : pair_ends(std::move(ends))) {
    pairs.push_back(name(connection.initiator) + '-' + name(connection.responder));
  }
  return pairs;
}

TEST(Pairing, KeepsTheOrderOfAReusedPortWhateverTheClocksSay) {
  EXPECT_THAT(pairs_among({server("B", 30s), client("a", 10s), client("b", 20s), server("A", 21s)}),
              ElementsAre("a-A", "b-B"));
}

TEST(Pairing, ChoosesByTimeWhenOneSideRecordedLessAndNothingElseTells) {
  EXPECT_THAT(pairs_among({client("a", 10s), client("b", 20s), client("c", 30s), server("B", 21s)}),
              ElementsAre("a-", "b-B", "c-"));
  EXPECT_THAT(pairs_among({server("A", 10s), server("B", 20s), client("b", 19s)}),
              ElementsAre("-A", "b-B"));
}

TEST(Pairing, TakesTheOffsetOfTwoClocksFromOtherConnections) {
  EXPECT_THAT(pairs_among({client("a", 10s), client("b", 20s), client("c", 30s),
                           client("d", 40s, kOtherClient), server("B", 5h + 20s),
                           server("D", 5h + 40s, kOtherClient)}),
              ElementsAre("a-", "b-B", "c-", "d-D"));
}

TEST(Pairing, TakesTheOffsetOfTwoClocksFromTheRhythmOfOnePort) {
  EXPECT_THAT(pairs_among({client("a", 10s), client("b", 20s), client("c", 23s), client("d", 40s),
                           server("B", 5h + 20s), server("C", 5h + 23s)}),
              ElementsAre("a-", "b-B", "c-C", "d-"));
}

TEST(Pairing, BelievesOneClock) {
  EXPECT_THAT(pairs_among({by_clock("one", client("a", 0s)), by_clock("one", server("B", 5h))}),
              ElementsAre("a-", "-B"));
}

TEST(Pairing, KeepsTheLoopbackAddressesOfHostsApart) {
  for (const std::string host : {"127.0.0.1", "[::1]"}) {
    const End near = end_at(1s, Role::initiator, "a", host + ":9", host + ":7");
    const End far = end_at(2s, Role::responder, "A", host + ":7", host + ":9");
    EXPECT_THAT(pairs_among({near, far}), ElementsAre("a-", "-A"));
    EXPECT_THAT(pairs_among({near, by_clock(near.clock, far)}), ElementsAre("a-A"));
  }
}

TEST(Pairing, GivesNoPeerToAConnectThatWasRefused) {
  End refused = client("a", 10s);
  record_transition(refused, 10s, {State::inited, State::syn_sent, Input::connect});
  record_transition(refused, 10s, {State::syn_sent, State::closed, Input::rst});
  EXPECT_THAT(pairs_among({refused, server("B", 11s)}), ElementsAre("a-", "-B"));
}

TEST(Pairing, FindsThePeerOfAnEndThatBeginsInMidConnection) {
  End late = by_clock("one", client("a", 5h));
  late.connected_at.reset();
  record_transition(late, 5h, {State::offloaded, State::fin_wait1, Input::disconnect});
  End whole = by_clock("one", server("A", 0s));
  record_transition(whole, 5h, {State::offloaded, State::close_wait, Input::fin});
  EXPECT_THAT(pairs_among({late, whole}), ElementsAre("a-A"));
}

TEST(Pairing, SeesThroughInterfaceIndexesAndMappedAddresses) {
  EXPECT_THAT(pairs_among({end_at(1s, Role::initiator, "a", "[fe80::1%2]:9", "[fe80::2%2]:7"),
                           end_at(1s, Role::responder, "A", "[fe80::2%5]:7", "[fe80::1%5]:9"),
                           client("b", 2s),
                           end_at(2s, Role::responder, "B", "[::ffff:192.0.2.2]:7174",
                                  "[::ffff:192.0.2.1]:40000")}),
              ElementsAre("a-A", "b-B"));
}

TEST(Pairing, PrefersATracesEndsToACaptures) {
  const End left = captured(client("x", 1h));
  const End right = captured(server("X", 1h));
  EXPECT_THAT(pairs_among({left, right, client("a", 1s), server("A", 1s)}), ElementsAre("a-A"));
  EXPECT_THAT(pairs_among({left, right, server("A", 1s)}), ElementsAre("x-A"));
  EXPECT_THAT(pairs_among({left, right, client("b", 1s, kOtherClient)}), ElementsAre("b-", "x-X"));
}

TEST(Pairing, CopesWithOnePortUsedVeryOften) {
  constexpr int uses = 20'000;
  std::vector<End> ends;
  for (int use = 0; use < uses; ++use) {
    const Timestamp time = use * 1s + use * use * 1us;
    ends.push_back(client(std::to_string(use), time));
    if (use >= 100) ends.push_back(server(std::to_string(use), time + 30h));
  }
  const Names pairs = pairs_among(std::move(ends));
  ASSERT_EQ(pairs.size(), uses);
  EXPECT_EQ(pairs[99], "99-");
  EXPECT_EQ(pairs[100], "100-100");
  EXPECT_EQ(pairs.back(), "19999-19999");
}

// The request takes 3 ms, the reply 1 ms and the FIN 0.5 ms.
Connection exchange_with_clock_ahead_by(Timestamp offset) {
  End initiator = client("a", 0ms);
  End responder = server("A", offset);
  record_moment(initiator, {1ms, Kind::sent, "MPA request"});
  record_moment(responder, {offset + 4ms, Kind::received, "MPA request"});
  record_moment(responder, {offset + 9ms, Kind::sent, "MPA reply"});
  record_moment(initiator, {10ms, Kind::received, "MPA reply"});
  record_moment(initiator, {20ms, Kind::sent, "FIN"});
  record_moment(responder, {offset + 20500us, Kind::received, "FIN"});
  return pair_ends({initiator, responder}).at(0);
}

TEST(Clocks, AreAlignedSoThatNothingArrivesBeforeItWasSent) {
  for (const Timestamp offset : {Timestamp{-3h}, Timestamp{}, Timestamp{7s}}) {
    EXPECT_EQ(exchange_with_clock_ahead_by(offset).clock_offset, offset - 250us);
  }
  EXPECT_THAT(exchange_with_clock_ahead_by(2ms).remarks, IsEmpty());
  EXPECT_THAT(exchange_with_clock_ahead_by(-7s).remarks, ElementsAre(HasSubstr("7.00 s behind")));
}

TEST(Clocks, AreMentionedOnce) {
  for (const Timestamp offset : {Timestamp{2ms}, Timestamp{7s}}) {
    const Connection connection = exchange_with_clock_ahead_by(offset);
    EXPECT_EQ(std::ranges::count(facts_of(connection), std::string_view{"Clocks"}, &Fact::label) +
                  std::ssize(connection.remarks),
              1);
  }
}

// Both ends of a captured TCP connection that carries a request, and then a FIN.
void add_attempt(std::vector<End>& ends, Timestamp time, const std::string& address,
                 std::uint8_t revision, Role hangs_up) {
  for (End end : {client("a", time, address), server("A", time, address)}) {
    const bool initiates = end.role == Role::initiator;
    record_transition(end, time,
                      {{}, initiates ? State::mpareq_sent : State::established, Input::ack});
    record_frame(end, time, initiates, {.revision = revision});
    record_moment(end, {time + 1ms, end.role == hangs_up ? Kind::sent : Kind::received, "FIN"});
    ends.push_back(captured(std::move(end)));
  }
}

std::vector<Connection> two_attempts(Role hangs_up, Timestamp gap, std::uint8_t second_revision) {
  std::vector<End> ends;
  add_attempt(ends, 0s, kClient, 2, hangs_up);
  add_attempt(ends, gap, kOtherClient, second_revision, Role::initiator);
  return pair_ends(std::move(ends));
}

TEST(Fallback, IsOneConnectionOnlyIfTheResponderHungUpAndRevision1FollowedAtOnce) {
  const std::vector<Connection> folded = two_attempts(Role::responder, 2ms, 1);
  ASSERT_EQ(folded.size(), 1);
  EXPECT_EQ(folded[0].address_of(Role::initiator), kOtherClient);
  EXPECT_EQ(folded[0].start(), 0s);
  EXPECT_THAT(folded[0].remarks, ElementsAre(HasSubstr("again with revision 1")));

  EXPECT_EQ(two_attempts(Role::initiator, 2ms, 1).size(), 2);
  EXPECT_EQ(two_attempts(Role::responder, 1min, 1).size(), 2);
  EXPECT_EQ(two_attempts(Role::responder, 2ms, 2).size(), 2);
}

End finished(End end) {
  end.end_status = EndStatus{.time = *end.connected_at};
  return end;
}

TEST(FinishedEnds, WaitsLongerForAPeerThatHasNotFinished) {
  const End done = finished(client("a", 0s));
  const End also_done = finished(server("A", 0s));
  const End open = server("A", 0s);
  EXPECT_THAT(finished_ends(std::array{&done, &also_done}, 1ms), IsEmpty());
  EXPECT_THAT(finished_ends(std::array{&done, &also_done}, 1s),
              UnorderedElementsAre(&done, &also_done));
  EXPECT_THAT(finished_ends(std::array{&done, &open}, 1s), IsEmpty());
  EXPECT_THAT(finished_ends(std::array{&done, &open}, 1min), UnorderedElementsAre(&done, &open));
  EXPECT_THAT(finished_ends(std::array{&open}, 1h), IsEmpty());
}

TEST(FinishedEnds, LeavesTheNextUserOfAPortAlone) {
  const End done = finished(client("a", 0s));
  const End next = client("b", 1ms);
  EXPECT_THAT(finished_ends(std::array{&done, &next}, 1min), UnorderedElementsAre(&done));
}

}  // namespace
}  // namespace iwarp::tools
