// The tracer on top of the software device, where it works as it does on an adapter.
#include <algorithm>
#include <csignal>

#include "tests/support/ports.hpp"
#include "tests/support/trace_text.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::SizeIs;

enum class Recorder { tracer_outside, tracer_inside, device_alone };

Command recorded(Recorder recorder, const TemporaryDirectory& trace, const Arguments& program) {
  const Arguments tracer{iwarp_command(), "trace", "--output", trace.path(), "--"};
  const Arguments device{iwarp_command(), "run", "--"};
  if (recorder == Recorder::tracer_outside) return {tracer + device + program};
  if (recorder == Recorder::tracer_inside) return {device + tracer + program};
  return {Arguments{iwarp_command(), "run", "--trace", trace.path(), "--"} + program};
}

Command unrecorded(const Arguments& program) {
  return {Arguments{iwarp_command(), "run", "--"} + program};
}

Arguments values(const TemporaryDirectory& trace, const std::string& event,
                 const std::string& field) {
  Arguments found = trace_lines(trace.path(), "iwarp_rdma:" + event + ':');
  for (std::string& line : found) line = field_of(line, field);
  return found;
}

void serve(const Command& server, std::uint16_t port, const Command& client) {
  Process serving{server};
  ASSERT_TRUE(wait_until_listening(port)) << serving.err();
  const Result asked = run(client);
  ASSERT_TRUE(asked.succeeded()) << asked;
  EXPECT_EQ(asked.err.find("iwarp"), std::string::npos) << asked;
  const Result served = serving.wait();
  ASSERT_TRUE(served.succeeded()) << served;
}

class EveryRecorder : public testing::TestWithParam<Recorder> {
 protected:
  TemporaryDirectory trace;
  std::uint16_t port = free_port();
};

INSTANTIATE_TEST_SUITE_P(, EveryRecorder,
                         testing::Values(Recorder::tracer_outside, Recorder::tracer_inside,
                                         Recorder::device_alone));

TEST_P(EveryRecorder, RecordsEachEventOfRpingOnce) {
  serve(unrecorded(rping("-s", port)), port, recorded(GetParam(), trace, rping("-c", port)));

  // rping may end before it has taken the DISCONNECTED.
  for (const char* event : {"cm_event", "ack"}) {
    Arguments names = values(trace, event, "event");
    std::erase(names, "RDMA_CM_EVENT_DISCONNECTED");
    EXPECT_THAT(names, ElementsAre(EndsWith("_ADDR_RESOLVED"), EndsWith("_ROUTE_RESOLVED"),
                                   EndsWith("_ESTABLISHED")));
    EXPECT_THAT(values(trace, event, "remote"), Each("127.0.0.1:" + std::to_string(port)));
  }
  EXPECT_THAT(values(trace, "cm_call", "call"), Contains("rdma_connect").Times(1));
  EXPECT_THAT(values(trace, "cm_call", "error"), Each("0"));
  EXPECT_THAT(values(trace, "device", "name"), Contains("iwarp0"));
  EXPECT_THAT(values(trace, "completion", "qp"), IsEmpty());

  const Result story = run_iwarp({"explain", trace.path()});
  EXPECT_THAT(story.out, AllOf(HasSubstr("_ESTABLISHED"), HasSubstr("1 connection: 1 closed")));
}

// One sleeping thread might only be waiting for a lock that another holds.
bool is_asleep(const std::string& pid) {
  const auto sleeps = [](const std::filesystem::path& task) {
    return read_file(task / "stat").find(") S ") != std::string::npos;
  };
  const std::filesystem::path process = "/proc/" + pid;
  return std::ranges::all_of(std::filesystem::directory_iterator{process / "task"}, sleeps) &&
         sleeps(process);
}

TEST_P(EveryRecorder, ShowsWhereAProgramHangs) {
  const Arguments server{"sh", "-c", "echo $$; exec rdma_server -s 127.0.0.1 -p $0",
                         std::to_string(port)};
  Process hanging{recorded(GetParam(), trace, server)};
  ASSERT_TRUE(wait_until_listening(port)) << hanging.err();
  const std::string pid = lines_of(hanging.out()).at(0);
  ASSERT_TRUE(wait_until([&] { return is_asleep(pid); }));
  hanging.send(SIGTERM);
  EXPECT_EQ(hanging.wait().signal, SIGTERM);

  const Arguments events = trace_lines(trace.path(), "iwarp_rdma:");
  ASSERT_FALSE(events.empty());
  EXPECT_THAT(events.back(), AllOf(HasSubstr(":wait_begin:"), HasSubstr("rdma_get_cm_event")));
}

TEST_P(EveryRecorder, RecordsFailuresAndChangesNoResult) {
  const Arguments program{build_directory() / "tests/bin/rough_usage"};
  const Result plain = run(unrecorded(program));
  const Result traced = run(recorded(GetParam(), trace, program));
  ASSERT_TRUE(traced.succeeded()) << traced;
  EXPECT_THAT(plain.out, AllOf(HasSubstr("poll: 2"), HasSubstr("cancelled: 1")));
  EXPECT_EQ(traced.out, plain.out);
  EXPECT_EQ(traced.err, "");

  // Two from a plain queue, then two from an extended one.
  EXPECT_THAT(values(trace, "completion_error", "wr_id"), ElementsAre("0x1", "0x2", "0x3", "0x4"));
  EXPECT_THAT(values(trace, "completion_error", "status"), Each("IBV_WC_WR_FLUSH_ERR"));
  const Arguments qps = values(trace, "qp_state", "qp");
  ASSERT_THAT(qps, SizeIs(3));
  EXPECT_THAT(values(trace, "completion_error", "qp"), ElementsAre(qps[0], qps[0], qps[1], qps[1]));
  EXPECT_THAT(values(trace, "async_event", "qp"), ElementsAre(qps[2]));
  EXPECT_THAT(values(trace, "ack", "event"), ElementsAre("IBV_EVENT_QP_LAST_WQE_REACHED"));
  EXPECT_THAT(values(trace, "cm_call", "error"), Contains(std::to_string(EINVAL)).Times(1));
  // The call on the channel that does not block is no wait.
  EXPECT_THAT(values(trace, "wait_begin", "call"), Contains("rdma_get_cm_event").Times(1));
  EXPECT_THAT(values(trace, "wait_end", "error"), Contains(std::to_string(ECANCELED)).Times(1));
}

TEST(Tracer, FollowsSynchronousIdsWithNodesOfItsOwn) {
  const TemporaryDirectory trace;
  const std::uint16_t port = free_port();
  const Arguments address{"-s", "127.0.0.1", "-p", std::to_string(port)};
  serve({Arguments{iwarp_command(), "trace", "--messages", "--output", trace.path(), "--"} +
         unrecorded(Arguments{"rdma_server"} + address).arguments},
        port, unrecorded(Arguments{"rdma_client"} + address));

  EXPECT_THAT(values(trace, "cm_event", "event"),
              ElementsAre(EndsWith("_CONNECT_REQUEST"), EndsWith("_ESTABLISHED"),
                          EndsWith("_DISCONNECTED")));
  EXPECT_THAT(values(trace, "wait_begin", "call"),
              IsSupersetOf({"rdma_get_request", "rdma_accept", "rdma_disconnect"}));
  EXPECT_THAT(values(trace, "post", "opcode"), ElementsAre("receive", "send"));
  EXPECT_THAT(values(trace, "completion", "opcode"), ElementsAre("receive", "send"));

  const std::string node = values(trace, "cm_event", "node").at(0);
  for (const char* event : {"cm_event", "ack", "qp_state", "post", "completion"}) {
    EXPECT_THAT(values(trace, event, "node"), AllOf(Contains(node), Each(node))) << event;
  }
  const Arguments device_events = trace_lines(trace.path(), "iwarp_cm:");
  EXPECT_FALSE(device_events.empty());
  for (const std::string& line : device_events) EXPECT_NE(field_of(line, "node"), node);
}

// Python loads an extension's libraries where RTLD_NEXT does not look.
TEST(Tracer, FindsALibraryThatAPlugInLoaded) {
  const TemporaryDirectory trace;
  const Result result =
      run(recorded(Recorder::tracer_outside, trace,
                   {"/usr/bin/python3", "-c", "import pyverbs.cmid as m; m.CMEventChannel()"}));
  EXPECT_TRUE(result.succeeded()) << result;
}

TEST(Tracer, EndsAsTheProgramDoesAndNeedsADirectory) {
  const TemporaryDirectory trace;
  EXPECT_EQ(run_iwarp({"trace", "--output", trace.path(), "--", "sh", "-c", "exit 7"}).exit_code,
            7);
  EXPECT_THAT(run_iwarp({"trace", "--", "true"}), is_complaint_about("--output"));
}

TEST(Tracer, ExportsOnlyWhatRdmaCoreDoesAtTheSameVersions) {
  const auto exports_of = [](const std::string& libraries) {
    return lines_of(run({{"sh", "-c", "nm -Dj --defined-only " + libraries + " | grep @"}}).out);
  };
  Arguments ours = exports_of('"' + (build_directory() / "lib/libiwarp-trace.so").string() + '"');
  EXPECT_EQ(std::erase(ours, "iwarp_passthrough_tracer@@IWARP_0"), 1);
  EXPECT_THAT(exports_of(RDMA_CORE_LIBRARIES), IsSupersetOf(ours));
}

}  // namespace
}  // namespace iwarp::test
