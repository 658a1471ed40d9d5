// The initiator, from connect to its result.
#include <cerrno>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

const Settings kRevision1{.mpa = {.revision = 1}};
const Settings kNoRetries{.refusal_grace = 0s};

void complete_handshake(Script& s) {
  s.peer_sends(Input::syn_ack).expect(State::one_side_established, {send_ack});
  s.driver_reports(Input::ack_sent).expect(State::mpareq_sent, {send_frame, CmEvent::mpa_connect});
}

void expect_connected(const Reaction& reaction, Reaction::Line line = Reaction::Line::current()) {
  reaction.expect(State::offloaded,
                  {send_ack, start_stream, CmEvent::connected, IwEvent::connect_reply}, line);
}

TEST(ActiveOpen, GoesFromSynToOffloaded) {
  Script s;
  s.app_calls(Input::bind).expect(State::inited);
  s.app_calls(Input::connect, {.private_data = ascii("hi"), .ird = 16, .ord = 8})
      .expect(State::syn_sent, {send_syn});
  s.peer_sends(Input::syn_ack).expect(State::one_side_established, {send_ack});
  s.driver_reports(Input::ack_sent).expect(State::mpareq_sent, {send_frame, CmEvent::mpa_connect});
  EXPECT_EQ(s.sent_frame(), request("50 02 0006 8010 c008 6869"));

  s.peer_sends(Input::ack).expect_ignored();
  s.peer_sends(join(reply("50 02 0006 8002 8010"), ascii("ok")))
      .expect(State::offloaded,
              {send_ack, start_stream, CmEvent::connected, IwEvent::connect_reply});

  EXPECT_EQ(s.node().end_status().error, 0);
  EXPECT_EQ(s.node().peer_frame()->private_data, ascii("ok"));
  EXPECT_EQ(s.node().mpa_parameters(), (MpaParameters{.role = Role::initiator,
                                                      .revision = 2,
                                                      .crc = true,
                                                      .rtr = Rtr::write,
                                                      .ird = 16,
                                                      .ord = 2,
                                                      .ird_negotiated = true}));
  s.wait(24h).expect_silence();
}

TEST(ActiveOpen, AcknowledgesARepeatedSynAckWithoutRepeatingTheRequest) {
  Script s{State::mpareq_sent};
  s.peer_sends(Input::syn_ack).expect(State::mpareq_sent, {send_ack});
  expect_connected(s.peer_sends(kReply));
}

// irdma takes a split frame for a malformed one.
TEST(ActiveOpen, TakesAReplySplitAtAnyByte) {
  for (std::size_t cut = 0; cut < kReply.size(); ++cut) {
    SCOPED_TRACE(cut);
    Script s{State::mpareq_sent};
    s.peer_sends(Bytes{kReply}.first(cut)).expect_ignored();
    expect_connected(s.peer_sends(Bytes{kReply}.subspan(cut)));
  }
}

// Without an RTR, a siw responder may send straight after its reply.
TEST(ActiveOpen, LeavesBytesBehindTheReplyForTheDataPath) {
  Script s{State::mpareq_sent};
  expect_connected(s.peer_sends(join(kReply, ascii("first FPDU"))));
  EXPECT_EQ(s.unread(), ascii("first FPDU"));
}

// irdma answers it with a FIN of its own and never tells the application.
TEST(ActiveOpen, IgnoresAFinBeforeTheSynAck) {
  Script s{State::syn_sent};
  s.peer_sends(Input::fin).expect_ignored();
  complete_handshake(s);
}

TEST(Connect, CarriesUpTo508BytesInRevision2) {
  Script s{State::inited};
  s.app_calls(Input::connect, {.private_data = pattern(509)}).expect_refused();
  s.app_calls(Input::connect, {.private_data = pattern(508)}).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), join(request("50 02 0200 8000 c000"), pattern(508)));
}

TEST(Connect, CarriesUpTo512BytesInRevision1) {
  Script s{State::inited, kRevision1};
  s.app_calls(Input::connect, {.private_data = pattern(513)}).expect_refused();
  s.app_calls(Input::connect, {.private_data = pattern(512)}).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), join(request("40 01 0200"), pattern(512)));
}

TEST(Connect, RefusesDepthsThatWouldSpillIntoTheRtrFlags) {
  Script s{State::inited};
  s.app_calls(Input::connect, {.ird = 0x4000}).expect_refused();
  s.app_calls(Input::connect, {.ord = 0x4000}).expect_refused();
  s.app_calls(Input::connect, {.ird = 0x3FFF, .ord = 0x3FFF}).expect(State::syn_sent, {send_syn});
}

// irdma reports three of these four as ECONNRESET.

TEST(ConnectResult, IsRefusedWhenNothingListens) {
  Script s{State::syn_sent, kNoRetries};
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::refused});
  EXPECT_EQ(s.node().end_status().error, ECONNREFUSED);
  EXPECT_FALSE(s.node().peer_frame()) << "irdma hands the caller its own private data here";
}

TEST(ConnectResult, IsRejectedWhenThePeerSaysNo) {
  Script s{State::mpareq_sent};
  s.peer_sends(kRejection)
      .expect(State::mparej_rcvd,
              {send_ack, CmEvent::mpa_reject, IwEvent::connect_reply, Outcome::rejected});
  EXPECT_EQ(s.node().end_status().error, ECONNREFUSED);
  EXPECT_EQ(s.node().peer_frame()->private_data, ascii("busy"));
}

TEST(ConnectResult, IsTimedOutWhenThePeerStaysSilent) {
  Script s{State::mpareq_sent};
  s.wait(10s - 1ns).expect_silence();
  s.wait(1ns).expect(State::closed,
                     {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::timed_out});
  EXPECT_EQ(s.node().end_status().error, ETIMEDOUT);
}

TEST(ConnectResult, IsResetWhenThePeerCutsOffTheExchange) {
  Script s{State::mpareq_sent, kRevision1};
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
  EXPECT_EQ(s.node().end_status().error, ECONNRESET);
}

TEST(FailedConnect, ATricklingPeerGainsNoTime) {
  Script s{State::mpareq_sent};
  s.wait(9s).expect_silence();
  s.peer_sends(Bytes{kReply}.first(10)).expect_ignored();
  s.peer_sends(Input::syn_ack).expect(State::mpareq_sent, {send_ack});
  s.wait(1s).expect(State::closed,
                    {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::timed_out});
}

TEST(FailedConnect, ThePeerClosesBeforeTheRequestIsSent) {
  Script s{State::one_side_established};
  s.peer_sends(Input::fin)
      .expect(State::last_ack,
              {send_fin, CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
}

TEST(FailedConnect, ThePeerResetsBeforeTheRequestIsSent) {
  Script s{State::one_side_established};
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
}

TEST(FailedConnect, BothSidesConnectAtOnce) {
  Script s{State::syn_sent};
  s.peer_sends(Input::syn)
      .expect(State::closed,
              {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::protocol_error});
}

TEST(FailedConnect, AWebServerAnswers) {
  Script s{State::mpareq_sent};
  s.peer_sends(ascii("HTTP/1.1 400"))
      .expect(State::closed,
              {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::not_iwarp});
}

TEST(FailedConnect, AnEchoServerAnswers) {
  Script s{State::mpareq_sent};
  s.peer_sends(s.sent_frame())
      .expect(State::closed,
              {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::protocol_error});
}

// RFC 6581 wants a Terminate for these two, where irdma resets.

TEST(UnusableReply, WantsAnRtrThatWasNotOffered) {
  Script s{State::mpareq_sent};
  s.peer_sends(kReplyWantingSendRtr)
      .expect(State::fin_wait1, {send_terminate, send_fin, CmEvent::aborted, IwEvent::connect_reply,
                                 Outcome::protocol_error});
  EXPECT_EQ(s.node().disagreement(), Disagreement::no_matching_rtr);
}

TEST(UnusableReply, WantsMoreReadsThanCanBeServed) {
  Script s{State::mpareq_sent, {.mpa = {.max_ird = 0x20}}};
  s.peer_sends(reply("d0 02 0004 8004 8021"))
      .expect(State::fin_wait1, {send_terminate, send_fin, CmEvent::aborted, IwEvent::connect_reply,
                                 Outcome::protocol_error});
  EXPECT_EQ(s.node().disagreement(), Disagreement::insufficient_ird);
  EXPECT_TRUE(s.node().mpa_parameters().send_markers)
      << "the Terminate is framed as the reply asked";
}

// irdma judges the terms first, and so loses the rejection.
TEST(Rejection, CountsEvenIfItsMpaParametersAreUnusable) {
  Script s{State::mpareq_sent};
  s.peer_sends(reply("70 02 0004 c004 1000"))
      .expect(State::mparej_rcvd,
              {send_ack, CmEvent::mpa_reject, IwEvent::connect_reply, Outcome::rejected});
  EXPECT_EQ(s.node().peer_frame()->enhanced->ord, 0x1000);
}

TEST(Rejection, IsFollowedByThePeersFin) {
  Script s{State::mparej_rcvd};
  s.peer_sends(Input::fin).expect(State::last_ack, {send_fin});
  s.peer_sends(Input::ack).expect(State::closed);
  EXPECT_EQ(s.node().end_status().outcome, Outcome::rejected);
}

TEST(Rejection, MayBeFollowedByOurFinFirst) {
  Script s{State::mparej_rcvd};
  s.app_calls(Input::disconnect).expect(State::fin_wait1, {send_fin});
}

// A responder that knows only revision 1 closes on an enhanced request, one way or the other.

TEST(Fallback, TriesRevision1AfterAReset) {
  Script s{State::inited};
  s.app_calls(Input::connect, {.private_data = ascii("hi")}).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  s.peer_sends(Input::rst).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), request("40 01 0002 6869"));
  expect_connected(s.peer_sends(kRevision1Reply));
  EXPECT_EQ(s.node().mpa_parameters().revision, 1);
  EXPECT_EQ(s.node().mpa_parameters().rtr, Rtr::none) << "irdma sends a Read RTR all the same";
}

// irdma falls back on a reset alone.
TEST(Fallback, TriesRevision1AfterAFin) {
  Script s{State::mpareq_sent};
  s.peer_sends(Input::fin).expect(State::syn_sent, {send_rst, send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), kRevision1Request);
}

TEST(Fallback, HasADeadlineOfItsOwn) {
  Script s{State::mpareq_sent};
  s.peer_sends(Input::ack).expect_ignored();
  s.wait(9s).expect_silence();
  s.peer_sends(Input::rst).expect(State::syn_sent, {send_syn});
  s.wait(10s).expect(State::closed,
                     {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::timed_out});
}

TEST(Fallback, HappensOnce) {
  Script s{State::mpareq_sent};
  s.peer_sends(Input::fin).expect(State::syn_sent, {send_rst, send_syn});
  complete_handshake(s);
  s.peer_sends(Input::fin)
      .expect(State::last_ack,
              {send_fin, CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
}

TEST(Fallback, IsPointlessOnceThePeerHasBegunToReply) {
  Script s{State::mpareq_sent};
  s.peer_sends(Bytes{kReply}.first(1)).expect_ignored();
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
}

TEST(Fallback, IsNotNeededIfThePeerRepliesInRevision1) {
  Script s{State::mpareq_sent};
  expect_connected(s.peer_sends(kRevision1Reply));
  EXPECT_EQ(s.node().mpa_parameters().revision, 1);
}

TEST(Fallback, ThatIsRefusedMeansTheListenerDied) {
  Script s{State::mpareq_sent, kNoRetries};
  s.peer_sends(Input::rst).expect(State::syn_sent, {send_syn});
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
}

// Programs written for InfiniBand may connect just before the peer listens.

TEST(Retry, ReachesAListenerThatCameLate) {
  Script s{State::syn_sent};
  s.peer_sends(Input::rst).expect(State::inited);
  s.wait(4ms).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), kRequest) << "a refusal is no reason to fall back";
  expect_connected(s.peer_sends(kReply));
  EXPECT_EQ(s.node().refusals(), 1U);
}

TEST(Retry, DoublesItsGapsAndGivesUpAfterHalfASecond) {
  Script s{State::syn_sent};
  for (const auto gap : {4ms, 8ms, 16ms, 32ms, 64ms, 128ms, 500ms - 252ms}) {
    s.peer_sends(Input::rst).expect(State::inited);
    s.wait(gap).expect(State::syn_sent, {send_syn});
  }
  s.peer_sends(Input::rst)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::refused});
}

TEST(Retry, OffersARestartedListenerRevision2Again) {
  Script s{State::mpareq_sent};
  s.peer_sends(Input::rst).expect(State::syn_sent, {send_syn});
  s.peer_sends(Input::rst).expect(State::inited);
  s.wait(4ms).expect(State::syn_sent, {send_syn});
  complete_handshake(s);
  EXPECT_EQ(s.sent_frame(), kRequest);
}

TEST(Retry, LeavesNoRoomForASecondConnect) {
  Script s{State::syn_sent};
  s.peer_sends(Input::rst).expect(State::inited);
  s.app_calls(Input::connect).expect_refused();
}

TEST(Retry, CanBeCalledOff) {
  Script s{State::syn_sent};
  s.peer_sends(Input::rst).expect(State::inited);
  s.app_calls(Input::disconnect)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::local_error});
  s.wait(24h).expect_silence();
}

}  // namespace
}  // namespace iwarp::cm
