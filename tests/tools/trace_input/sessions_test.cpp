// The kinds of trace that a user's own LTTng session leaves.

#include "tests/tools/daemons.hpp"
#include "tools/explain/traces/catalogue.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class StoredSession : public testing::Test {
 protected:
  tools::Report report() const { return tools::analyse({{trace}}); }
  std::vector<tools::StoredTrace> traces() const { return tools::find_traces({&trace, 1}); }

  const TracedUser user;
  const fs::path trace = user.account().home() / "trace";
};

TEST_F(StoredSession, OverlappingSnapshotsShowEachEventOnce) {
  user.lttng({"create", "--snapshot", "--output", trace});
  user.start_tracing();
  user.play_rping(free_port());
  user.lttng({"snapshot", "record", "--name=first"});
  const tools::Report first = report();
  user.play_rping(free_port());
  user.lttng({"snapshot", "record", "--name=second"});
  user.lttng({"snapshot", "record", "--name=a-third"});

  ASSERT_EQ(traces().at(0).directories.size(), 3);
  const tools::Report all = report();
  ASSERT_THAT(outcomes_of(all), ElementsAre("closed", "closed"));
  EXPECT_EQ(states_of(*all.connections[0].initiator),
            states_of(*first.connections.at(0).initiator));
  EXPECT_EQ(all.gaps.lost_packets, 0);
  EXPECT_THAT(all.gaps.damage, IsEmpty());
}

TEST_F(StoredSession, ASnapshotMayBeginInMidConnection) {
  user.lttng({"create", "--snapshot", "--output", trace});
  user.start_tracing();
  OpenRping rping{user, free_port()};
  user.lttng({"clear"});
  rping.kill_client();
  user.lttng({"snapshot", "record"});

  const tools::Report late = report();
  ASSERT_EQ(late.connections.size(), 1);
  const tools::End& server = late.connections[0].responder.value();
  EXPECT_TRUE(server.end_status);
  EXPECT_THAT(states_of(server), Not(Contains("SYN_RCVD")));
  EXPECT_THAT(server.notes, Contains(HasSubstr("mid-connection")));
}

TEST_F(StoredSession, AConnectionSpansRotatedChunks) {
  user.lttng({"create", "--output", trace});
  user.start_tracing();
  OpenRping rping{user, free_port()};
  user.lttng({"rotate"});
  const fs::path first = fs::directory_iterator{trace / "archives"} -> path();
  EXPECT_THAT(outcomes_of(tools::analyse({{first}})), ElementsAre("open"));
  rping.kill_client();
  user.lttng({"destroy"});
  // Their names do not give their order.
  fs::rename(first, trace / "z");

  ASSERT_EQ(traces().at(0).directories.size(), 2);
  const tools::Report whole = report();
  ASSERT_EQ(whole.connections.size(), 1);
  const tools::End& server = whole.connections[0].responder.value();
  EXPECT_EQ(states_of(server).front(), "LISTENING");
  EXPECT_EQ(states_of(server).back(), "CLOSED");
  EXPECT_THAT(server.notes, Not(Contains(HasSubstr("mid-connection"))));
}

TEST_F(StoredSession, PerProcessBuffersShareAClockAndEndWhereTheirTracesDo) {
  user.lttng({"create", "--output", trace});
  user.start_tracing({"--buffers-pid"});
  user.play_rping(free_port());
  user.lttng({"destroy"});

  ASSERT_GE(traces().size(), 2);
  const tools::Report both = report();
  ASSERT_THAT(outcomes_of(both), ElementsAre("closed"));
  for (const tools::End* end : both.connections[0].ends()) {
    EXPECT_EQ(end->process->name, "rping");
    EXPECT_GT(end->observed_until, end->process->last_seen);
  }
}

TEST_F(StoredSession, AFallbackToRevision1IsOneConnection) {
  user.lttng({"create", "--output", trace});
  user.start_tracing();
  user.play_rping(free_port(), {"--mpa-revision", "1"});
  user.lttng({"destroy"});

  const tools::Report both = report();
  ASSERT_THAT(outcomes_of(both), ElementsAre("closed"));
  EXPECT_THAT(both.connections[0].remarks, Contains(HasSubstr("again with revision 1")));
}

}  // namespace
}  // namespace iwarp::test
