// Scripts for two sessions.
#include <gmock/gmock.h>

#include "tests/transport/rds/simulation.hpp"

namespace iwarp::rds {
namespace {

using test::numbered;
using testing::ElementsAre;
using testing::IsEmpty;

class RdsSession : public testing::Test {
 protected:
  static constexpr const char* kA = "192.0.2.1:1";
  static constexpr const char* kB = "192.0.2.2:1";

  RdsSession() {
    connect(a, b);
    talk();
  }

  void talk() { EXPECT_EQ(converse(a, b), std::nullopt); }
  void send(std::uint64_t number, std::size_t size = 8, std::uint16_t port = 20) {
    a.session.send(from, port, numbered(number, size));
  }
  Header next_header() {
    EXPECT_TRUE(a.emit());
    return Header::parse(a.in_flight.back());
  }
  static std::vector<std::uint64_t> read_all(Side& side, Port& port) {
    std::vector<std::uint64_t> numbers;
    while (const auto number = side.read(port)) numbers.push_back(*number);
    return numbers;
  }
  // As if from a.
  Session::Verdict forge(const Header& header, std::size_t fragment) {
    Frame frame = numbered(0, kHeaderSize + fragment);
    header.emit(frame);
    return b.session.receive(frame);
  }

  Side a{kA, kB, 1, 16};
  Side b{kB, kA, 2, 16};
  Port& from = a.host.bind(10, {});
  Port& to = b.host.bind(20, {});
};

TEST_F(RdsSession, ResponderWaitsForTheFirstFrameAndMessagesForTheMap) {
  connect(a, b);
  send(1);
  EXPECT_FALSE(b.emit());
  EXPECT_TRUE(next_header().congestion_map);
  EXPECT_FALSE(a.emit());
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(1));
}

TEST_F(RdsSession, RepeatsTheHeaderOnEachFragment) {
  send(1, 16385);
  const Header first = next_header();
  EXPECT_EQ(first.sequence, 1);
  EXPECT_EQ(first.length, 16385);
  EXPECT_TRUE(next_header().is_of_same_message(first));
  EXPECT_THAT(a.in_flight, ElementsAre(testing::SizeIs(48 + 16384), testing::SizeIs(48 + 1)));
}

TEST_F(RdsSession, DemandsAnAckAfterEightMessagesAndOneAtATime) {
  for (int count = 1; count <= 10; ++count) {
    send(count);
    EXPECT_EQ(next_header().ack_required, count == 8) << count;
  }
}

TEST_F(RdsSession, DemandsAnAckWhenTheSendBufferIsHalfFull) {
  a.session.send(a.host.bind(11, {.send_buffer = 256}), 20, numbered(1, 100));
  EXPECT_TRUE(next_header().ack_required);
}

TEST_F(RdsSession, DemandsAnAckForWhatHasLeftAlready) {
  send(1);
  talk();
  EXPECT_EQ(from.unacknowledged, 1);
  a.session.demand_ack();
  talk();
  EXPECT_EQ(from.unacknowledged, 0);
  EXPECT_EQ(from.send_queued, 0);
}

TEST_F(RdsSession, SendsAgainOnlyWhatThePeerLacks) {
  send(1);
  talk();
  send(2);
  a.emit();
  connect(a, b);
  EXPECT_EQ(a.session.resumption().resent, 1);
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(1, 2));
  EXPECT_EQ(a.host.counters.send_retransmitted, 1);
  EXPECT_EQ(from.unacknowledged, 0);
}

TEST_F(RdsSession, DropsDuplicatesWhateverTheirFlagAndAllowsGaps) {
  for (const auto& [sequence, flag] : {std::pair{5U, false}, {5, true}, {3, false}, {9, true}}) {
    EXPECT_FALSE(forge({.sequence = sequence, .destination_port = 20, .retransmitted = flag}, 0));
  }
  EXPECT_EQ(to.received.size(), 2);
  EXPECT_EQ(b.host.counters.recv_drop_old_seq, 2);
  EXPECT_EQ(b.session.next_rx(), 10);
}

TEST_F(RdsSession, FinishesACancelledMessageThatIsHalfSentButNeverRepeatsIt) {
  for (const bool reconnects : {false, true}) {
    send(1, 33000);
    send(2);
    a.emit();
    EXPECT_EQ(a.session.cancel(from, 20), 2);
    EXPECT_EQ(from.send_queued, 0);
    send(3);
    if (reconnects) connect(b, a);
    talk();
    using Numbers = std::vector<std::uint64_t>;
    EXPECT_EQ(read_all(b, to), reconnects ? Numbers{3} : (Numbers{1, 3}));
    a.session.cancel(from, std::nullopt);
  }
}

TEST_F(RdsSession, DoubtsWhatHasLeftWholeWhenThePeerRestarts) {
  send(1);
  send(2, 33000);
  a.emit();
  a.emit();
  Side reborn{kB, kA, 3, 16};
  Port& port = reborn.host.bind(20, {});
  connect(reborn, a);
  EXPECT_EQ(converse(a, reborn), std::nullopt);
  EXPECT_THAT(read_all(reborn, port), ElementsAre(2));
  EXPECT_EQ(reborn.session.next_rx(), 2);
  EXPECT_THAT(a.host.take_in_doubt(from),
              ElementsAre(testing::FieldsAre(Endpoint{b.host.address, 20}, numbered(1, 8))));
  EXPECT_EQ(from.send_queued, 0);
}

TEST_F(RdsSession, IsNotFooledByALateRequestOfADeadIncarnation) {
  send(1);
  talk();
  Side dead{kA, kB, 99, 16};
  b.disconnect();
  EXPECT_EQ(b.session.accept(dead.session.request(16), 16).ack, 0);
  connect(a, b);
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(1));
  EXPECT_EQ(b.host.counters.conn_peer_restarted, 0);
}

TEST_F(RdsSession, KnowsTheRequestThatTheLoserGaveUp) {
  const Greeting crossed = b.session.request(16);
  connect(a, b);
  EXPECT_TRUE(a.session.is_withdrawn(crossed));
  EXPECT_FALSE(a.session.is_withdrawn(b.session.request(16)));
}

TEST_F(RdsSession, BothStartOverIfTheyDisagreeAboutThePast) {
  ASSERT_FALSE(forge({.sequence = 50, .destination_port = 99}, 0));
  send(1);
  const Greeting reply = b.session.accept(a.session.request(16), 16);
  EXPECT_EQ(a.session.accepted(reply.emit(), 16), Violation::bad_ack);
  connect(a, b);
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(1));
}

TEST_F(RdsSession, HoldsBackMessagesForACongestedPortAndLetsOthersPass) {
  Port& stalled = b.host.bind(21, {.receive_buffer = 256});
  for (int count = 0; count < 100; ++count) send(count, 8, 21);
  send(100);
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(100));
  EXPECT_LT(stalled.received.size(), a.depth);
  EXPECT_TRUE(a.session.is_congested(21));
  EXPECT_LE(from.send_queued, 128);

  for (std::uint64_t count = 0; count < 100; ++count) {
    talk();
    ASSERT_EQ(b.read(stalled), count);
  }
}

TEST_F(RdsSession, LosesNothingWhenTheOverdraftIsUsedUp) {
  Port& stalled = b.host.bind(21, {.receive_buffer = 128, .overdraft = 128});
  for (int count = 0; count < 3; ++count) send(count, 8, 21);
  send(3);
  EXPECT_EQ(converse(a, b), Violation::overdraft);
  connect(a, b);
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(3));
  EXPECT_THAT(read_all(b, stalled), ElementsAre(0, 1));
  talk();
  EXPECT_THAT(read_all(b, stalled), ElementsAre(2));
}

TEST_F(RdsSession, BoundsItsAnswersToPingsAndAnswersNoAnswer) {
  ASSERT_FALSE(forge({.sequence = 1}, 0));
  EXPECT_EQ(b.host.counters.send_pong, 0);
  for (std::uint64_t sequence = 2; sequence < 5000; ++sequence) {
    ASSERT_FALSE(forge({.sequence = sequence, .source_port = 10}, 0));
  }
  Snapshot snapshot;
  b.session.describe_queues(snapshot);
  EXPECT_EQ(snapshot.send_queue.size(), 1024);
  EXPECT_FALSE(b.session.has_messages());
}

TEST_F(RdsSession, NamesEachViolation) {
  const Header begun{.sequence = 1, .length = 17000};
  const struct {
    Header header;
    std::size_t fragment;
    Violation violation;
    bool follows_a_fragment = false;
  } cases[] = {
      {{}, 1, Violation::bad_length},
      {{.sequence = 1, .length = 10}, 9, Violation::bad_length},
      {{.sequence = 1, .length = 10}, 11, Violation::bad_length},
      {{.sequence = 1, .length = kMaxMessageSize + 1}, 16384, Violation::bad_length},
      {{.length = 10, .congestion_map = true}, 10, Violation::bad_length},
      {begun, 16384, Violation::bad_length, true},
      {{.destination_port = 20}, 0, Violation::bad_sequence},
      {{.sequence = 1, .length = 8192, .congestion_map = true}, 8192, Violation::bad_sequence},
      {{.length = 8192, .congestion_map = true}, 4096, Violation::bad_length},
      {{.length = 8192, .congestion_map = true}, 8192, Violation::changed_header, true},
      {{.ack = 1}, 0, Violation::bad_ack},
      {{.credits = 17}, 0, Violation::bad_credits},
      {{.sequence = 2, .length = 17000}, 616, Violation::changed_header, true},
      {{.sequence = 1, .length = 17000, .source_port = 1}, 616, Violation::changed_header, true},
  };
  for (const auto& each : cases) {
    connect(a, b);
    talk();
    if (each.follows_a_fragment) {
      ASSERT_FALSE(forge(begun, 16384));
    }
    EXPECT_EQ(forge(each.header, each.fragment), each.violation) << &each - cases;
  }
  EXPECT_EQ(b.session.receive(Frame(47)), Violation::bad_length);
  EXPECT_EQ(b.session.receive(numbered(1, 48)), Violation::bad_checksum);
  b.disconnect();
  EXPECT_EQ(forge({}, 0), Violation::early_frame);
  EXPECT_THAT(to.received, IsEmpty());
}

TEST_F(RdsSession, SaysGoodbyeWithItsLastAck) {
  send(1);
  talk();
  b.session.say_goodbye();
  talk();
  EXPECT_TRUE(a.session.has_heard_goodbye());
  EXPECT_EQ(from.unacknowledged, 0);
}

TEST_F(RdsSession, AMessageThatCrossesAGoodbyeGoesToTheSuccessorAlone) {
  send(1);
  talk();
  b.session.say_goodbye();
  ASSERT_TRUE(b.emit());
  send(2);
  ASSERT_TRUE(a.emit());
  talk();
  EXPECT_THAT(read_all(b, to), ElementsAre(1));

  Side successor{kB, kA, 3, 16};
  Port& again = successor.host.bind(20, {});
  connect(a, successor);
  EXPECT_EQ(converse(a, successor), std::nullopt);
  EXPECT_THAT(read_all(successor, again), ElementsAre(2));
  EXPECT_THAT(a.host.take_in_doubt(from), IsEmpty());
}

}  // namespace
}  // namespace iwarp::rds
