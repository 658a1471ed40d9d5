// What can cut a connection short in any state: a reset, a failed link, a deadline, or its owner
// going away. The states are grouped by what the application is owed.
#include <cerrno>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

using testing::PrintToStringParamName;
using testing::Values;

// Nothing is on the wire, so nothing is sent, and nobody waits for a result.
using Unused = InEachState;
INSTANTIATE_TEST_SUITE_P(, Unused, Values(State::unknown, State::inited, State::listening),
                         PrintToStringParamName());

TEST_P(Unused, EndsWhenItsOwnerLetsGo) {
  for (const Input call : {Input::disconnect, Input::abort, Input::exit}) {
    Script{GetParam()}.app_calls(call).expect(State::closed,
                                              {CmEvent::aborted, Outcome::local_error});
  }
}

TEST_P(Unused, HasNothingToResetOrTimeOut) {
  s.peer_sends(Input::rst).expect_ignored();
  s.link_fails(EHOSTUNREACH).expect_ignored();
  s.wait(24h).expect_silence();
}

// The connect gets its result. What a reset means here is part of the active open.
using Connecting = InEachState;
INSTANTIATE_TEST_SUITE_P(, Connecting,
                         Values(State::syn_sent, State::one_side_established, State::mpareq_sent),
                         PrintToStringParamName());

TEST_P(Connecting, TimesOut) {
  s.wait(10s).expect(State::closed,
                     {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::timed_out});
}

TEST_P(Connecting, LosesItsLink) {
  s.link_fails(EHOSTUNREACH)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::unreachable});
}

TEST_P(Connecting, IsGivenUp) {
  for (const Input call : {Input::disconnect, Input::abort}) {
    Script{GetParam()}.app_calls(call).expect(
        State::closed, {send_rst, CmEvent::aborted, IwEvent::connect_reply, Outcome::local_error});
  }
}

TEST_P(Connecting, EndsWithTheProcess) {
  s.app_calls(Input::exit)
      .expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, Outcome::local_error});
}

// The application has no call pending, so it gets no event.
using Unanswered = InEachState;
INSTANTIATE_TEST_SUITE_P(, Unanswered,
                         Values(State::syn_rcvd, State::established, State::mpareq_rcvd),
                         PrintToStringParamName());

// irdma would wait for ever in the last two.
TEST_P(Unanswered, TimesOut) {
  const bool waits_for_application = GetParam() == State::mpareq_rcvd;
  s.wait(waits_for_application ? 60s : 10s)
      .expect(State::closed, {send_rst, CmEvent::aborted, Outcome::timed_out});
}

TEST_P(Unanswered, IsReset) {
  s.peer_sends(Input::rst).expect(State::closed, {CmEvent::aborted, Outcome::reset});
}

TEST_P(Unanswered, IsClosedByThePeer) {
  s.peer_sends(Input::fin).expect(State::last_ack, {send_fin, CmEvent::aborted, Outcome::reset});
  s.peer_sends(Input::ack).expect(State::closed);
}

TEST_P(Unanswered, LosesItsLink) {
  s.link_fails(ENETDOWN).expect(State::closed, {CmEvent::aborted, Outcome::unreachable});
}

TEST_P(Unanswered, IsGivenUp) {
  for (const Input call : {Input::disconnect, Input::abort}) {
    Script{GetParam()}.app_calls(call).expect(State::closed,
                                              {send_rst, CmEvent::aborted, Outcome::local_error});
  }
}

TEST_P(Unanswered, EndsWithTheProcess) {
  s.app_calls(Input::exit).expect(State::closed, {CmEvent::aborted, Outcome::local_error});
}

// The data path is stopped, and the accept gets its result: IwEstablished with an error.
class Accepting : public testing::Test {
 protected:
  Script s{State::accepting};
};

TEST_F(Accepting, TimesOut) {
  s.wait(10s).expect(State::closed, {stop_stream, send_rst, CmEvent::aborted, IwEvent::established,
                                     Outcome::timed_out});
  EXPECT_EQ(s.node().end_status().error, ETIMEDOUT);
}

TEST_F(Accepting, IsReset) {
  s.peer_sends(Input::rst)
      .expect(State::closed, {stop_stream, CmEvent::aborted, IwEvent::established, Outcome::reset});
}

TEST_F(Accepting, LosesItsLink) {
  s.link_fails(ENETDOWN).expect(
      State::closed, {stop_stream, CmEvent::aborted, IwEvent::established, Outcome::unreachable});
}

TEST_F(Accepting, IsAborted) {
  s.app_calls(Input::abort)
      .expect(State::closed, {stop_stream, send_rst, CmEvent::aborted, IwEvent::established,
                              Outcome::local_error});
}

TEST_F(Accepting, EndsWithTheProcess) {
  s.app_calls(Input::exit)
      .expect(State::closed,
              {stop_stream, CmEvent::aborted, IwEvent::established, Outcome::local_error});
}

// The data path is stopped. IwClose comes after IwDisconnect unless the application asked for it.
class Offloaded : public testing::Test {
 protected:
  Script s{State::offloaded};
};

TEST_F(Offloaded, IsReset) {
  s.peer_sends(Input::rst)
      .expect(State::closed,
              {stop_stream, CmEvent::reset, IwEvent::disconnect, IwEvent::close, Outcome::reset});
  EXPECT_EQ(s.node().end_status().error, ECONNRESET);
}

TEST_F(Offloaded, LosesItsLink) {
  s.link_fails(ETIMEDOUT).expect(State::closed, {stop_stream, CmEvent::reset, IwEvent::disconnect,
                                                 IwEvent::close, Outcome::timed_out});
}

TEST_F(Offloaded, IsAborted) {
  s.app_calls(Input::abort)
      .expect(State::closed,
              {stop_stream, send_rst, CmEvent::reset, IwEvent::close, Outcome::local_error});
  EXPECT_EQ(s.node().end_status().error, ECONNABORTED);
}

TEST_F(Offloaded, SurvivesATimerLeftOverFromTheOpen) {
  s.driver_reports(Input::timeout).expect_ignored();
}

// The application has been told how it ended, and is not told again.
using WindingDown = InEachState;
INSTANTIATE_TEST_SUITE_P(, WindingDown,
                         Values(State::mparej_rcvd, State::fin_wait1, State::fin_wait2,
                                State::closing, State::close_wait, State::last_ack),
                         PrintToStringParamName());

// irdma would wait for ever in MPAREJ_RCVD, FIN_WAIT2 and CLOSING.
TEST_P(WindingDown, TimesOut) { s.wait(10s).expect(State::closed, {send_rst}); }

// irdma overlooks the reset in MPAREJ_RCVD and CLOSING.
TEST_P(WindingDown, IsReset) { s.peer_sends(Input::rst).expect(State::closed); }

TEST_P(WindingDown, LosesItsLink) { s.link_fails(ENETDOWN).expect(State::closed); }

TEST_P(WindingDown, IsAborted) { s.app_calls(Input::abort).expect(State::closed, {send_rst}); }

TEST_P(WindingDown, EndsWithTheProcess) { s.app_calls(Input::exit).expect(State::closed); }

TEST(ListenerDestruction, LeavesANodeThatEndsWhenItsOwnerLetsGo) {
  for (const Input call : {Input::disconnect, Input::abort, Input::exit}) {
    Script{State::listener_destroyed}.app_calls(call).expect(State::closed);
  }
}

TEST(HangUp, SendsAFinInTheMiddleOfTheMpaExchange) {
  for (const State state : {State::one_side_established, State::mpareq_sent}) {
    Script{state}
        .driver_reports(Input::hang_up)
        .expect(State::fin_wait1,
                {send_fin, CmEvent::aborted, IwEvent::connect_reply, Outcome::reset});
  }
  for (const State state : {State::established, State::mpareq_rcvd}) {
    Script{state}
        .driver_reports(Input::hang_up)
        .expect(State::fin_wait1, {send_fin, CmEvent::aborted, Outcome::reset});
  }
  Script{State::accepting}
      .driver_reports(Input::hang_up)
      .expect(State::fin_wait1,
              {stop_stream, send_fin, CmEvent::aborted, IwEvent::established, Outcome::reset});
  Script{State::syn_sent}.driver_reports(Input::hang_up).expect_refused();
}

TEST(LinkError, KeepsItsErrnoAndIsSortedByIt) {
  for (const auto& [error, outcome] : {std::pair{EHOSTDOWN, Outcome::unreachable},
                                       {EHOSTUNREACH, Outcome::unreachable},
                                       {ENETDOWN, Outcome::unreachable},
                                       {ENETUNREACH, Outcome::unreachable},
                                       {ETIMEDOUT, Outcome::timed_out},
                                       {ECONNRESET, Outcome::reset},
                                       {ENODEV, Outcome::local_error},
                                       {EMFILE, Outcome::local_error}}) {
    Script s{State::syn_sent};
    s.link_fails(error).expect(State::closed, {CmEvent::aborted, IwEvent::connect_reply, outcome});
    EXPECT_EQ(s.node().end_status().error, error);
  }
}

TEST(Deadlines, FollowTheSettings) {
  const Settings settings{.peer_timeout = 1s, .answer_timeout = 2s, .time_wait = 3s};
  Script{State::fin_wait2, settings}.wait(1s).expect(State::closed, {send_rst});
  Script{State::listener_destroyed, settings}.wait(2s).expect(State::closed);
  Script{State::time_wait, settings}.wait(3s).expect(State::closed);
}

}  // namespace
}  // namespace iwarp::cm
