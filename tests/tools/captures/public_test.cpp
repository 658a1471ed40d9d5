// The iWARP samples of the Wireshark wiki, where they are at hand: being under the GPL, they are
// not in this tree. Nor are the RoCE captures of https://github.com/linlinw5/rdma_ib_tutorial,
// which are under CC BY-SA. The counts are tshark's.
#include "tests/support/files.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

struct PublicSample {
  const char* file;
  const char* outcome;
  Json messages;
  const char* note = nullptr;
  bool crc = false;
  bool markers = false;
};

std::filesystem::path public_directory() {
  const char* given = std::getenv("IWARP_PUBLIC_CAPTURES");
  return given != nullptr ? given : source_directory() / "../shared/captures/public";
}

std::vector<PublicSample> public_samples() {
  if (!std::filesystem::is_directory(public_directory())) return {};
  const char* first = "responder sent first";
  const Json two_sends = counts(2, 0, 0, 0);
  return {
      {"iwarp_connect_C00_M00.pcap", "closed", counts(0, 0, 0, 0)},
      {"iwarp_connect_C00_M00_reject.pcap", "rejected"},
      {"iwarp_connect_C11_M00.pcap", "closed", counts(0, 0, 0, 0), nullptr, true},
      {"iwarp_send_recv_snd_recv.pcap", "closed", two_sends, first},
      {"iwarp_send_recv_snd_recv_crc.pcap", "closed", two_sends, first, true},
      {"iwarp_send_recv_snd_recv_mrkr.pcap", "closed", two_sends, first, false, true},
      {"iwarp_send_recv_snd_recv_inv.pcap", "closed", two_sends, first},
      {"iwarp_send_recv_snd_recv_se.pcap", "closed", two_sends, first},
      {"iwarp_send_recv_snd_recv_se_inv.pcap", "closed", two_sends, first},
      {"iwarp_rdma_read.pcap", "closed", counts(3, 1, 1, 1), first},
      {"iwarp_rdma_write.pcap", "closed", counts(3, 1, 0, 0), first},
      {"smb_direct_chelsio.pcap", "open", counts(25, 0, 1, 0), "lacks 20 bytes", true},
  };
}

class PublicCapture : public testing::TestWithParam<PublicSample> {};

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(PublicCapture);

TEST_P(PublicCapture, IsExplainedAsTsharkShowsIt) {
  const PublicSample& sample = GetParam();
  const bool is_rejected = std::string_view{sample.outcome} == "rejected";
  const Result result = explain_file(public_directory() / sample.file);
  EXPECT_EQ(result.exit_code, is_rejected ? 1 : 0) << result;
  const Json connection = connection_in(result);
  EXPECT_EQ(connection.at("outcome"), sample.outcome);
  EXPECT_EQ(connection.at("messages"), sample.messages);
  if (sample.note != nullptr) {
    EXPECT_THAT(notes_of(connection), testing::HasSubstr(sample.note));
  }

  const Json& mpa = connection.at("mpa");
  EXPECT_EQ(mpa.at("revision"), 1);
  EXPECT_EQ(mpa.at("reply_private_data").get<std::string>().size(), 2 * 8);
  if (is_rejected) return;
  EXPECT_EQ(mpa.at("crc"), sample.crc);
  EXPECT_EQ(mpa.at("markers"), sample.markers);
}

INSTANTIATE_TEST_SUITE_P(, PublicCapture, testing::ValuesIn(public_samples()),
                         [](const auto& sample) { return identifier_from(sample.param.file); });

struct PublicRoceSample {
  const char* file;
  const char* type;
  std::vector<Json> messages;  // of each connection
  const char* outcome = "open";
  int atomics = 0;
};

std::vector<PublicRoceSample> public_roce_samples() {
  if (!std::filesystem::is_directory(public_roce_directory())) return {};
  const std::vector<Json> ring(2, counts(0, 32, 0, 0));
  const auto one = [](const Json& messages) { return std::vector<Json>(1, messages); };
  return {
      {"nccl_ring2_node0.pcap", "RC", ring},
      {"nccl_ring2_node1.pcap", "RC", ring},
      {"nccl_ring2_node2.pcap", "RC", ring},
      {"pingpong_rc.pcap", "RC", one(counts(10, 0, 0, 0))},
      {"pingpong_uc.pcap", "UC", one(counts(10, 0, 0, 0))},
      {"pingpong_ud.pcap", "UD", one(counts(10, 0, 0, 0))},
      {"rdma_atomic_bw.pcap", "RC", one(counts(0, 0, 0, 0)), "open", 5},
      {"rdma_cm.pcap", "RC", {counts(32, 0, 0, 0), counts(0, 5, 0, 0)}, "closed"},
      {"rdma_read_bw.pcap", "RC", one(counts(0, 0, 5, 5))},
      {"rdma_read_lat.pcap", "RC", one(counts(0, 0, 5, 5))},
      {"rdma_send_bw.pcap", "RC", one(counts(5, 0, 0, 0))},
      {"rdma_write_bw.pcap", "RC", one(counts(0, 5, 0, 0))},
      {"rdma_write_lat.pcap", "RC", one(counts(0, 10, 0, 0))},
      {"rping.pcap", "RC", one(counts(20, 5, 5, 5)), "closed"},
  };
}

class PublicRoceCapture : public testing::TestWithParam<PublicRoceSample> {};

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(PublicRoceCapture);

TEST_P(PublicRoceCapture, IsHealthy) {
  const PublicRoceSample& sample = GetParam();
  const Result result = explain_file(public_roce_directory() / sample.file);
  EXPECT_EQ(result.exit_code, 0) << result;
  std::vector<Json> messages;
  for (const Json& connection : connections_in(result)) {
    EXPECT_EQ(connection.at("outcome"), sample.outcome);
    EXPECT_EQ(connection.at("queue_pairs").at("type"), sample.type);
    EXPECT_EQ(connection.at("atomics"), sample.atomics);
    EXPECT_EQ(connection.at("notes"), Json::array());
    messages.push_back(connection.at("messages"));
  }
  EXPECT_EQ(messages, sample.messages);
}

INSTANTIATE_TEST_SUITE_P(, PublicRoceCapture, testing::ValuesIn(public_roce_samples()),
                         [](const auto& sample) { return identifier_from(sample.param.file); });

}  // namespace
}  // namespace iwarp::test
