// Verdicts from rdma_cm's events alone, as on adapters that no test can have.
#include <gmock/gmock.h>

#include "tools/explain/diagnosis/diagnose.hpp"

namespace iwarp::tools {
namespace {

Diagnosis told(std::vector<ProgramEvent> events) {
  End end{.role = Role::initiator, .timeline = {{}}, .connected_at = Timestamp{}};
  end.application.events = std::move(events);
  Report report{.connections = {{.initiator = end}}};
  diagnose(report, {});
  return report.connections.at(0).diagnosis;
}

Diagnosis rejected_with(int status, std::vector<std::byte> data = {}) {
  return told({{{}, "RDMA_CM_EVENT_REJECTED", status, std::move(data)}});
}

TEST(ProgramView, TellsRejectionsApartAsFarAsTheirStatusAllows) {
  EXPECT_EQ(rejected_with(8).cause, "nothing_listening");
  EXPECT_EQ(rejected_with(28).cause, "rejected");
  EXPECT_EQ(rejected_with(-ECONNRESET, {std::byte{'x'}}).cause, "rejected");
  EXPECT_EQ(rejected_with(-ECONNRESET).cause, "set_up_cut_off");
  EXPECT_THAT(rejected_with(-ECONNREFUSED).summary, testing::HasSubstr("or because the listener"));
}

TEST(ProgramView, TellsACloseFromAFailedQueuePair) {
  const ProgramEvent established{.name = "RDMA_CM_EVENT_ESTABLISHED"};
  const ProgramEvent disconnected{.name = "RDMA_CM_EVENT_DISCONNECTED"};
  EXPECT_EQ(told({established}).outcome, "open");
  EXPECT_EQ(told({established, disconnected}).outcome, "closed");
  EXPECT_EQ(told({established, {.name = "IBV_EVENT_QP_ACCESS_ERR"}, disconnected}).cause,
            "work_failed");
}

TEST(ProgramView, SaysUnknownRatherThanGuess) {
  const Diagnosis error = told({{.name = "RDMA_CM_EVENT_CONNECT_ERROR", .status = -EINVAL}});
  EXPECT_EQ(error.cause, kUnknown);
  EXPECT_TRUE(error.failed);
  EXPECT_THAT(error.summary, testing::HasSubstr("CONNECT_ERROR with status -22"));
  EXPECT_EQ(told({}).outcome, kUnknown);
}

}  // namespace
}  // namespace iwarp::tools
