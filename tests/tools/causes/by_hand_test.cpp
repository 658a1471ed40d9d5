// Queue pairs that are connected by hand, in the software device's trace and in an adapter's.
#include "tests/tools/causes/recorded.hpp"

namespace iwarp::test {
namespace {

struct Mistake {
  const char* scene;
  const char* on_device;  // the cause, as is the next
  const char* on_adapter;
  const char* summary;  // a regular expression that both match
  Arguments options = {"--device", "roce", "--strict"};
};

// clang-format off
const Mistake kMistakes[] = {
  {"number_is_stale", "stale_qpn", "stale_qpn", "dest_qp_num of queue pair .* is not the number of .* IBV_WC_RETRY_EXC_ERR"},
  {"peers_number_is_stale", "stale_qpn", "stale_qpn", "dest_qp_num of queue pair .* is not the number of .* IBV_WC_RETRY_EXC_ERR"},
  {"gid_is_wrong", "wrong_gid", "wrong_gid", "sends to GID fd69:.*, but .* has GID fd69:.* IBV_WC_RETRY_EXC_ERR", {}},
  {"peer_stays_in_init", "peer_not_ready", "peer_not_ready", "was still in INIT and never reached RTR.* IBV_WC_RETRY_EXC_ERR"},
  {"peer_is_destroyed", "peer_destroyed", "peer_destroyed", "of provoke.* was destroyed [0-9.]+ .?s earlier.* IBV_WC_RETRY_EXC_ERR"},
  {"peer_is_reset", "peer_destroyed", "peer_destroyed", "was reset .* IBV_WC_RETRY_EXC_ERR"},
  {"peer_exits", "peer_destroyed", "peer_destroyed", "by the exit of its process .* IBV_WC_RETRY_EXC_ERR", {}},
  {"psns_disagree", "adapter_rule", "psn_mismatch", "PSNs disagree.* IBV_WC_RETRY_EXC_ERR"},
  {"mtus_disagree", "adapter_rule", "mtu_mismatch", "path_mtu.* IBV_WC_REM_INV_REQ_ERR"},
  {"queue_pair_lacks_the_right", "qp_access_flags", "qp_access_flags", "qp_access_flags of .* IBV_WC_REM_ACCESS_ERR"},
  {"rkey_is_wrong", "terminated", "remote_access_error", "got IBV_WC_REM_ACCESS_ERR"},
  {"receive_is_too_short", "terminated", "invalid_request", "got IBV_WC_LOC_LEN_ERR.* got IBV_WC_REM_INV_REQ_ERR"},
  {"receive_has_a_wrong_key", "work_failed", "remote_operation_error", "got IBV_WC_LOC_PROT_ERR.* got IBV_WC_REM_OP_ERR"},
  {"retries_end_without_a_receive", "adapter_rule", "receiver_not_ready", "no receive posted.* IBV_WC_RNR_RETRY_EXC_ERR"},
  {"completions_overrun", "cq_overrun", "cq_overrun", "^A completion queue of .* overran"},
  {"key_is_wrong_at_itself", "work_failed", "work_failed", "got IBV_WC_LOC_PROT_ERR"},
};
// clang-format on

class MistakeByHand : public testing::TestWithParam<Mistake> {
 protected:
  static void expect_cause(const Recorded& recorded, const char* cause) {
    const nlohmann::json connections = recorded.report().at("connections");
    ASSERT_EQ(connections.size(), 1) << connections.dump(1);
    EXPECT_EQ(connections[0].at("cause"), cause) << connections.dump(1);
    EXPECT_EQ(connections[0].at("failed"), true);
    EXPECT_THAT(connections[0].at("summary").get<std::string>(),
                testing::ContainsRegex(GetParam().summary));
  }
};

INSTANTIATE_TEST_SUITE_P(Explain, MistakeByHand, testing::ValuesIn(kMistakes),
                         [](const auto& mistake) { return mistake.param.scene; });

TEST_P(MistakeByHand, IsNamedOnTheSoftwareDevice) {
  expect_cause({GetParam().options, provoke(GetParam().scene)}, GetParam().on_device);
}

TEST_P(MistakeByHand, IsNamedOnAnAdapter) {
  expect_cause(Recorded::as_on_an_adapter(GetParam().options, provoke(GetParam().scene)),
               GetParam().on_adapter);
}

void expect_healthy(const Recorded& recorded, std::size_t count) {
  const nlohmann::json connections = recorded.report().at("connections");
  EXPECT_EQ(connections.size(), count) << connections.dump(1);
  for (const nlohmann::json& connection : connections) {
    EXPECT_EQ(connection.at("cause"), "closed") << connection;
    EXPECT_EQ(connection.at("queue_pairs").at("type"), "RC");
    EXPECT_NE(connection.at("queue_pairs").at("initiator"),
              connection.at("queue_pairs").at("responder"));
  }
}

TEST(HealthyByHand, IsOneConnectionForEachTimeThatTwoQueuePairsAreConnected) {
  expect_healthy({{}, provoke("both_reconnect")}, 2);
  expect_healthy(Recorded::as_on_an_adapter({"--device", "roce"}, provoke("both_reconnect")), 2);
}

TEST(HealthyByHand, NeedsNoPeerThatConnectsBack) {
  expect_healthy({{}, provoke("peer_never_connects")}, 1);
}

}  // namespace
}  // namespace iwarp::test
