// Verdicts on ends that the input shows only in part.
#include <gmock/gmock.h>

#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/diagnosis/superseded.hpp"
#include "tools/explain/evidence/recording.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kServer = "192.0.2.2:7174";

End traced_for_a_minute(Role role) {
  End end{.role = role,
          .process = std::make_shared<Process>(Process{.fully_traced = true}),
          .observed_until = 60s};
  (role == Role::initiator ? end.remote : end.local) = kServer;
  return end;
}

void tell(End& end, const ProgramEvent& event) {
  record_moment(end, {.time = event.time, .text = event.name});
  end.application.events.push_back(event);
}

Diagnosis verdict_on(Connection connection, const std::vector<Listener>& listeners = {}) {
  Report report{.connections = {std::move(connection)}};
  diagnose(report, listeners);
  return report.connections.at(0).diagnosis;
}

TEST(PartialEvidence, ALaterReportOfALiveSessionSupersedesAnAttempt) {
  const End client = traced_for_a_minute(Role::initiator);
  const auto told = [](End end, const ProgramEvent& event) {
    tell(end, event);
    return Connection{.initiator = std::move(end)};
  };
  const auto refused = [&](Timestamp time) {
    return told(client, {time, "RDMA_CM_EVENT_REJECTED", -ECONNREFUSED});
  };
  const ProgramEvent established{3s, "RDMA_CM_EVENT_ESTABLISHED"};
  DroppedAttempts attempts;
  const auto report_on = [&](std::vector<Connection> connections) {
    Report report{.connections = std::move(connections)};
    diagnose(report, {});
    attempts.excuse_superseded(report, {});
    return report;
  };

  ASSERT_TRUE(report_on({refused(1s), refused(5s)}).connections.at(0).diagnosis.failed);
  const End other_client = traced_for_a_minute(Role::initiator);
  EXPECT_THAT(report_on({told(other_client, established)}).superseded, testing::IsEmpty());

  const Report last = report_on({refused(2s), told(client, established)});
  EXPECT_THAT(last.superseded, testing::ElementsAre(testing::FieldsAre(1, 5)));
  EXPECT_THAT(last.connections.at(0).diagnosis.summary, HasSubstr("working connection #5"));
}

TEST(PartialEvidence, AnInitiatorOnAnAdapterMeetsAnOverrunListener) {
  End client = traced_for_a_minute(Role::initiator);
  tell(client, {5s, "RDMA_CM_EVENT_UNREACHABLE", -ETIMEDOUT});
  for (const auto& [error, cause] : {std::pair{0, "backlog_full"}, {EMFILE, "resource_limit"}}) {
    const Diagnosis verdict = verdict_on(
        {.initiator = client}, {{.address = kServer, .pauses = {{.from = 1s, .error = error}}}});
    EXPECT_EQ(verdict.cause, cause);
    EXPECT_EQ(verdict.outcome, "timed_out");
  }
}

TEST(PartialEvidence, AFailedConnectIsNotBlamedOnTheEventBeforeIt) {
  End client = traced_for_a_minute(Role::initiator);
  tell(client, {1s, "RDMA_CM_EVENT_ROUTE_RESOLVED"});
  client.application.failed_calls.push_back({2s, "rdma_connect", EHOSTUNREACH});
  EXPECT_THAT(verdict_on({.initiator = client}).summary,
              testing::ContainsRegex("cannot reach .*: EHOSTUNREACH .* from rdma_connect"));
}

End reset_with_nothing_seen_before() {
  End end = traced_for_a_minute(Role::responder);
  record_transition(end, 1s, {State::offloaded, State::closed, Input::rst});
  record_end_status(
      end, {.time = 1s, .outcome = Outcome::reset, .state = State::offloaded, .input = Input::rst});
  return end;
}

TEST(PartialEvidence, AResetInASnapshotIsNotOneOfTheSetUp) {
  EXPECT_EQ(verdict_on({.responder = reset_with_nothing_seen_before()}).cause, "reset");
}

TEST(PartialEvidence, ACaptureDoesNotShowThatNothingWasOutstanding) {
  End captured = reset_with_nothing_seen_before();
  captured.process = nullptr;
  EXPECT_THAT(verdict_on({.responder = captured}).summary, Not(HasSubstr("outstanding")));
}

TEST(PartialEvidence, ACloseThatOnlyOneEndShowsGetsANote) {
  End client = traced_for_a_minute(Role::initiator);
  record_end_status(client, {.time = 2s,
                             .outcome = Outcome::closed,
                             .state = State::offloaded,
                             .input = Input::disconnect});
  End server = traced_for_a_minute(Role::responder);
  record_transition(server, 1s, {State::accepting, State::offloaded, Input::rtr});
  Report report{.connections = {{.initiator = client, .responder = server}}};
  diagnose(report, {});
  EXPECT_THAT(report.connections.at(0).remarks,
              testing::ElementsAre(HasSubstr("responder had not seen the close")));
}

End holding_a_request() {
  End end = traced_for_a_minute(Role::responder);
  record_transition(end, 2s, {State::established, State::mpareq_rcvd, Input::mpa_request});
  tell(end, {2s, "RDMA_CM_EVENT_CONNECT_REQUEST"});
  return end;
}

TEST(PartialEvidence, AnAnswerCountsThoughItsFrameWasNotRecorded) {
  End server = holding_a_request();
  record_transition(server, 2001ms, {State::mpareq_rcvd, State::accepting, Input::accept});
  EXPECT_FALSE(verdict_on({.responder = server}).failed);
}

TEST(PartialEvidence, AnAnswerCountsThoughOnlyThePeerShowsIt) {
  End client = traced_for_a_minute(Role::initiator);
  record_transition(client, 2001ms, {State::mpareq_sent, State::offloaded, Input::mpa_reply});
  EXPECT_FALSE(verdict_on({.initiator = client, .responder = holding_a_request()}).failed);
}

TEST(PartialEvidence, ARequestHoldsUpNoListenerThatWasClosedBeforeIt) {
  End server = holding_a_request();
  record_transition(server, 2001ms, {State::mpareq_rcvd, State::offloaded, Input::accept});
  server.application.unacknowledged = {"RDMA_CM_EVENT_CONNECT_REQUEST"};
  const auto cause_if_closed_at = [&](Timestamp time) {
    return verdict_on({.responder = server},
                      {{.address = kServer, .process = server.process, .closed_at = time}})
        .cause;
  };
  EXPECT_EQ(cause_if_closed_at(1s), "open");
  EXPECT_EQ(cause_if_closed_at(3s), "event_not_acknowledged");
}

}  // namespace
}  // namespace iwarp::tools
