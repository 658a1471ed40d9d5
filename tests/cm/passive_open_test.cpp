// The responder, from the SYN to the application's answer and its result.
#include <cerrno>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

void expect_request(const Reaction& reaction, Reaction::Line line = Reaction::Line::current()) {
  reaction.expect(State::mpareq_rcvd, {send_ack, CmEvent::mpa_req, IwEvent::connect_request}, line);
}

TEST(PassiveOpen, GoesFromSynToOffloaded) {
  Script s;
  s.app_calls(Input::listen).expect(State::listening);
  s.peer_sends(Input::syn).expect(State::syn_rcvd, {send_syn_ack});
  s.peer_sends(Input::ack).expect(State::established, {CmEvent::established});
  s.peer_sends(kRequest).expect(State::mpareq_rcvd,
                                {send_ack, CmEvent::mpa_req, IwEvent::connect_request});

  s.app_calls(Input::accept, {.private_data = ascii("ok"), .ird = 8, .ord = 2})
      .expect(State::accepting, {send_frame, start_stream, CmEvent::mpa_accept});
  EXPECT_EQ(s.sent_frame(), reply("50 02 0006 8008 8002 6f6b"));

  s.peer_sends(Input::ack).expect_ignored();
  s.driver_reports(Input::rtr)
      .expect(State::offloaded, {CmEvent::mpa_established, IwEvent::established});
  EXPECT_EQ(s.node().end_status().error, 0);
  EXPECT_EQ(s.node().mpa_parameters(), (MpaParameters{.role = Role::responder,
                                                      .revision = 2,
                                                      .crc = true,
                                                      .rtr = Rtr::write,
                                                      .ird = 8,
                                                      .ord = 2,
                                                      .ird_negotiated = true}));
  s.wait(24h).expect_silence();
}

// irdma resets such a request, so siw cannot connect to it.
TEST(PassiveOpen, IsDoneAtTheAcceptIfNoRtrIsToCome) {
  Script s{State::established};
  expect_request(s.peer_sends(kRequestWithoutRtr));
  s.app_calls(Input::accept)
      .expect(State::offloaded,
              {send_frame, start_stream, CmEvent::mpa_established, IwEvent::established});
  EXPECT_EQ(s.sent_frame(), reply("50 02 0004 0004 0004"));
}

TEST(PassiveOpen, AnswersARepeatedSynButKeepsItsDeadline) {
  Script s{State::syn_rcvd};
  s.wait(9s).expect_silence();
  s.peer_sends(Input::syn).expect(State::syn_rcvd, {send_syn_ack});
  s.wait(1s).expect(State::closed, {send_rst, CmEvent::aborted, Outcome::timed_out});
}

// irdma shows its own IRD, an ORD of 0 and four bytes too many.
TEST(Request, ReachesTheApplicationAsThePeerSentIt) {
  Script s{State::established};
  expect_request(s.peer_sends(join(request("50 02 0009 8002 c005"), ascii("hello"))));
  EXPECT_EQ(s.node().peer_frame()->enhanced->ird, 2);
  EXPECT_EQ(s.node().peer_frame()->enhanced->ord, 5);
  EXPECT_EQ(s.node().peer_frame()->private_data, ascii("hello"));
}

TEST(Request, MayArriveAByteAtATime) {
  Script s{State::established};
  for (const std::byte& byte : Bytes{kRequest}.first(kRequest.size() - 1)) {
    s.peer_sends(Bytes{&byte, 1}).expect_ignored();
  }
  expect_request(s.peer_sends(Bytes{kRequest}.last(1)));
}

TEST(Request, LeavesWhatFollowsItForTheDataPath) {
  Script s{State::established};
  expect_request(s.peer_sends(join(kRequest, ascii("early"))));
  EXPECT_EQ(s.unread(), ascii("early"));
  s.peer_sends(kRequest).expect_ignored();
  EXPECT_EQ(s.unread(), kRequest);
}

// The application never hears of a connection that fails before a valid request.

TEST(BadRequest, FromAWebClientIsTurnedAwayAtItsFirstByte) {
  Script s{State::established};
  s.peer_sends(ascii("G")).expect(State::closed, {send_rst, CmEvent::aborted, Outcome::not_iwarp});
}

TEST(BadRequest, GetsNoReply) {
  for (const Buffer& bad :
       {kReply, request("40 03 0000"), request("40 01 0201"), request("50 02 0003 000000")}) {
    Script s{State::established};
    s.peer_sends(bad).expect(State::closed, {send_rst, CmEvent::aborted, Outcome::protocol_error});
    EXPECT_EQ(s.node().end_status().error, EPROTO);
  }
}

TEST(BadRequest, IsAnyEnhancedOneForARevision1Listener) {
  Script s{State::established, {.mpa = {.revision = 1}}};
  s.peer_sends(kRequest).expect(State::closed,
                                {send_rst, CmEvent::aborted, Outcome::protocol_error});
}

TEST(Accept, CarriesUpTo508BytesInAnEnhancedReply) {
  Script s{State::mpareq_rcvd};
  s.app_calls(Input::accept, {.private_data = pattern(509)}).expect_refused();
  s.app_calls(Input::accept, {.private_data = pattern(508)})
      .expect(State::accepting, {send_frame, start_stream, CmEvent::mpa_accept});
  EXPECT_EQ(s.sent_frame(), join(reply("50 02 0200 8004 8000"), pattern(508)));
}

TEST(Accept, CarriesUpTo512BytesInRevision1) {
  Script s{State::established};
  expect_request(s.peer_sends(kRevision1Request));
  s.app_calls(Input::accept, {.private_data = pattern(513)}).expect_refused();
  s.app_calls(Input::accept, {.private_data = pattern(512)})
      .expect(State::offloaded,
              {send_frame, start_stream, CmEvent::mpa_established, IwEvent::established});
  EXPECT_EQ(s.sent_frame(), join(reply("40 01 0200"), pattern(512)));
}

TEST(Accept, RefusesDepthsThatWouldSpillIntoTheRtrFlags) {
  Script s{State::mpareq_rcvd};
  s.app_calls(Input::accept, {.ird = 0x4000}).expect_refused();
}

TEST(Accept, CannotBeRepeatedOrTakenBack) {
  Script s{State::accepting};
  s.app_calls(Input::accept).expect_refused();
  s.app_calls(Input::reject).expect_refused();
}

TEST(Accept, FailsIfTheInitiatorTerminatesInsteadOfSendingItsRtr) {
  Script s{State::accepting};
  s.driver_reports(Input::terminate)
      .expect(State::fin_wait1,
              {stop_stream, send_fin, CmEvent::aborted, IwEvent::established, Outcome::terminated});
  EXPECT_EQ(s.node().end_status().error, EPROTO);
}

TEST(Accept, FailsIfTheInitiatorClosesInsteadOfSendingItsRtr) {
  Script s{State::accepting};
  s.peer_sends(Input::fin)
      .expect(State::last_ack,
              {stop_stream, send_fin, CmEvent::aborted, IwEvent::established, Outcome::reset});
}

TEST(Accept, FailsIfTheApplicationDisconnectsBeforeTheRtr) {
  Script s{State::accepting};
  s.app_calls(Input::disconnect)
      .expect(State::fin_wait1, {stop_stream, send_fin, CmEvent::aborted, IwEvent::established,
                                 Outcome::local_error});
  s.driver_reports(Input::rtr).expect_ignored();
}

TEST(Reject, SendsItsReasonAndCloses) {
  Script s{State::mpareq_rcvd};
  s.app_calls(Input::reject, {.private_data = ascii("busy"), .ird = 4, .ord = 4})
      .expect(State::fin_wait1, {send_frame, send_fin, Outcome::rejected});
  EXPECT_EQ(s.sent_frame(), kRejection);
  s.peer_sends(Input::ack).expect(State::fin_wait2);
  s.peer_sends(Input::fin).expect(State::time_wait, {send_ack});
  s.wait(100ms).expect(State::closed);
}

TEST(Reject, WithTooMuchPrivateDataLeavesTheRequestOpen) {
  Script s{State::mpareq_rcvd};
  s.app_calls(Input::reject, {.private_data = pattern(509)}).expect_refused();
  s.app_calls(Input::reject, {.private_data = pattern(508)})
      .expect(State::fin_wait1, {send_frame, send_fin, Outcome::rejected});
}

// irdma overlooks the FIN, and would accept a connection that is gone.
TEST(LateAnswer, FindsThatThePeerHasClosed) {
  Script s{State::mpareq_rcvd};
  s.peer_sends(Input::fin).expect(State::last_ack, {send_fin, CmEvent::aborted, Outcome::reset});
  s.app_calls(Input::accept).expect_refused();
  s.app_calls(Input::reject).expect_ignored();
}

// In irdma the second reset hides the first.
TEST(LateAnswer, FindsThatThePeerHasResetHoweverOften) {
  Script s{State::mpareq_rcvd};
  s.peer_sends(Input::rst).expect(State::closed, {CmEvent::aborted, Outcome::reset});
  s.peer_sends(Input::rst).expect_ignored();
  s.app_calls(Input::accept).expect_refused();
  EXPECT_EQ(s.node().end_status().error, ECONNRESET);
}

TEST(ListenerDestruction, DropsANodeThatHasSentNothing) {
  Script s{State::listening};
  s.app_calls(Input::listener_closed).expect(State::closed, {CmEvent::aborted, Outcome::reset});
}

TEST(ListenerDestruction, ResetsWhatWasNotAccepted) {
  for (const State state : {State::syn_rcvd, State::established, State::mpareq_rcvd}) {
    SCOPED_TRACE(testing::PrintToString(state));
    Script s{state};
    s.app_calls(Input::listener_closed)
        .expect(State::listener_destroyed, {send_rst, CmEvent::aborted, Outcome::reset});
  }
}

TEST(ListenerDestruction, LeavesARequestThatCanOnlyBeRejected) {
  Script s{State::listener_destroyed};
  s.app_calls(Input::accept).expect_refused();
  s.app_calls(Input::reject).expect(State::closed);
}

TEST(ListenerDestruction, ForgetsAnUnansweredRequestAfterAMinute) {
  Script s{State::listener_destroyed};
  s.wait(60s).expect(State::closed);
}

TEST(ListenerDestruction, SparesWhatWasAccepted) {
  Script s{State::accepting};
  s.app_calls(Input::listener_closed).expect_ignored();
  s.driver_reports(Input::rtr)
      .expect(State::offloaded, {CmEvent::mpa_established, IwEvent::established});
  s.app_calls(Input::listener_closed).expect_ignored();
}

}  // namespace
}  // namespace iwarp::cm
