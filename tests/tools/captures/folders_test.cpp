// Folders of captures, and compression other than gzip.
#include "tests/support/files.hpp"
#include "tests/tools/captures/roce_packets.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

std::string packed_by(const char* program, const std::string& content) {
  const Result result = run({.arguments = {program, "-c"}, .input = content});
  if (!result.succeeded()) throw std::runtime_error{result.err};
  return result.out;
}

TEST(CaptureFile, MayBeCompressedWithXzOrZstd) {
  const std::string content = read_file(siw_file("rping-crc.pcapng"));
  const Json expected = connection_in(explain_input(content));
  EXPECT_EQ(expected.at("transport"), "iwarp");
  EXPECT_EQ(expected.at("retransmitted"), nullptr);
  for (const char* program : {"xz", "zstd"}) {
    EXPECT_EQ(connection_in(explain_input(packed_by(program, content))), expected);
    const std::string in_two_parts =
        packed_by(program, content.substr(0, 999)) + packed_by(program, content.substr(999));
    EXPECT_EQ(connection_in(explain_input(in_two_parts)), expected);
  }
}

TEST(CaptureFile, CompressedAndCutShortGivesWhatCameBefore) {
  QueuePairs wire;
  for (std::uint32_t psn = 0; psn < 5000; ++psn) wire.request(QueuePairs::send_only, psn, 200);
  for (const char* program : {"xz", "zstd"}) {
    const std::string packed = packed_by(program, wire.capture.content());
    const Result result = explain_input(packed.substr(0, packed.size() * 3 / 4));
    EXPECT_EQ(result.exit_code, 2) << result;
    EXPECT_THAT(result.err, testing::ContainsRegex("stopped reading.*truncated or damaged"));
    EXPECT_GT(connection_in(result).at("messages").at("send"), 1000);

    const Result stub = explain_input(packed.substr(0, 20));
    EXPECT_EQ(stub.exit_code, 2) << stub;
    EXPECT_THAT(stub.err, testing::HasSubstr("truncated or damaged"));
  }
}

TEST(CaptureFolder, IsReadWithWhateverElseItHolds) {
  const TemporaryDirectory folder;
  create_directory(folder / "host");
  write_file(folder / "README.md", "Taken on Tuesday.");
  write_file(folder / "._rping.pcap", "What macOS leaves behind.");
  write_file(folder / "host/no name", read_file(siw_file("rping-crc.pcapng")));
  write_file(folder / "rping.pcap.zst", packed_by("zstd", read_file(rxe_file("rping.pcap"))));
  const Result result =
      run({{iwarp_command(), "explain", "--json", folder.path(), folder / "host/no name"}});
  EXPECT_EQ(result.exit_code, 0) << result;
  EXPECT_EQ(connections_in(result).size(), 2);

  write_file(folder / "empty.pcap1", "");
  const Result flawed = explain_file(folder.path());
  EXPECT_EQ(flawed.exit_code, 2) << flawed;
  EXPECT_THAT(flawed.err, testing::HasSubstr("empty.pcap1 is empty"));
  EXPECT_EQ(connections_in(flawed).size(), 2);
}

}  // namespace
}  // namespace iwarp::test
