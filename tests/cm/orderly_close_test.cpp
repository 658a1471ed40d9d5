// From OFFLOADED through TCP's closing states. The application is told at the first step; the rest
// is between the two TCPs.
#include <cerrno>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

TEST(OrderlyClose, BegunHereEndsThroughTimeWait) {
  Script s{State::offloaded};
  s.app_calls(Input::disconnect)
      .expect(State::fin_wait1, {stop_stream, send_fin, IwEvent::close, Outcome::closed});
  s.peer_sends(Input::ack).expect(State::fin_wait2);
  s.peer_sends(Input::fin).expect(State::time_wait, {send_ack});
  s.wait(100ms).expect(State::closed);
  EXPECT_EQ(s.node().end_status().error, 0);
}

TEST(OrderlyClose, BegunByThePeerEndsThroughLastAck) {
  Script s{State::offloaded};
  s.peer_sends(Input::fin)
      .expect(State::close_wait,
              {stop_stream, send_ack, IwEvent::disconnect, IwEvent::close, Outcome::closed});
  s.app_calls(Input::disconnect).expect(State::last_ack, {send_fin});
  s.peer_sends(Input::ack).expect(State::closed);
  EXPECT_EQ(s.node().end_status().error, 0);
}

// irdma drops a crossing FIN, and so never reaches CLOSING.
TEST(OrderlyClose, BegunByBothEndsThroughClosing) {
  Script s{State::fin_wait1};
  s.peer_sends(Input::fin).expect(State::closing, {send_ack});
  s.peer_sends(Input::ack).expect(State::time_wait);
  s.wait(100ms).expect(State::closed);
}

// A reset could overtake the Terminate, which is the peer's only explanation.
TEST(OrderlyClose, FollowsATerminate) {
  Script s{State::offloaded};
  s.driver_reports(Input::terminate)
      .expect(State::fin_wait1, {stop_stream, send_fin, CmEvent::reset, IwEvent::disconnect,
                                 IwEvent::close, Outcome::terminated});
  EXPECT_EQ(s.node().end_status().error, EPROTO);
}

TEST(OrderlyClose, IsLeftToTheKernelWhenTheProcessExits) {
  Script s{State::offloaded};
  s.app_calls(Input::exit).expect(State::closed, {stop_stream, IwEvent::close, Outcome::closed});
}

TEST(OrderlyClose, IgnoresWhatWasAlreadyUnderWay) {
  Script s{State::fin_wait1};
  s.peer_sends(ascii("a late FPDU")).expect_ignored();
  s.driver_reports(Input::terminate).expect_ignored();
  s.app_calls(Input::disconnect).expect_ignored();
}

TEST(TimeWait, AnswersARepeatedFinButKeepsItsDeadline) {
  Script s{State::time_wait};
  s.wait(60ms).expect_silence();
  s.peer_sends(Input::fin).expect(State::time_wait, {send_ack});
  s.wait(40ms).expect(State::closed);
}

// RFC 1337.
TEST(TimeWait, OutlastsAReset) {
  Script s{State::time_wait};
  s.peer_sends(Input::rst).expect_ignored();
  s.wait(100ms).expect(State::closed);
}

TEST(TimeWait, EndsQuietlyWhenTheOwnerGoesAway) {
  Script{State::time_wait}.app_calls(Input::abort).expect(State::closed);
  Script{State::time_wait}.app_calls(Input::exit).expect(State::closed);
}

}  // namespace
}  // namespace iwarp::cm
