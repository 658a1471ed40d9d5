// Our reading of RoCE and InfiniBand against Wireshark's, which also vouches for the wrappings.
#include <map>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/tools/captures/roce_packets.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

// A message counts once, by its last packet. No queue pair number is used twice in these files,
// except by both hosts.
Json counts_by_tshark(const std::filesystem::path& file) {
  Arguments command{"tshark", "-n", "-r", file, "-Y", "infiniband.bth.destqp > 1", "-T", "fields"};
  for (const char* field : {"infiniband.bth.opcode", "infiniband.bth.destqp", "infiniband.bth.psn",
                            "_ws.col.Destination"}) {
    command = command + Arguments{"-e", field};
  }
  const Result result = run({command});
  EXPECT_TRUE(result.succeeded()) << result;
  std::istringstream lines{result.out};
  std::set<std::string> packets;
  std::map<int, int> of_opcode;
  for (std::string line; std::getline(lines, line);) {
    if (packets.insert(line).second) ++of_opcode[std::stoi(line) & 0x1F];
  }
  const auto sum = [&](std::initializer_list<int> opcodes) {
    int total = 0;
    for (const int opcode : opcodes) total += of_opcode[opcode];
    return total;
  };
  return counts(sum({2, 3, 4, 5, 22, 23}), sum({8, 9, 10, 11}), sum({12}), sum({15, 16}));
}

Json our_counts(const std::filesystem::path& file) {
  Json total = counts(0, 0, 0, 0);
  for (const Json& connection : connections_in(explain_file(file))) {
    for (const auto& [kind, count] : connection.at("messages").items()) {
      total[kind] = total[kind].get<int>() + count.get<int>();
    }
  }
  return total;
}

TEST(TsharkOnRoce, CountsAsWeDo) {
  std::vector files{rxe_pair("rping6/client.pcap"), rxe_pair("lossy-write/server.pcap")};
  for (const auto& folder : {rxe_file(""), public_roce_directory()}) {
    if (!is_directory(folder)) continue;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder}) {
      if (file.extension() == ".pcap") files.push_back(file);
    }
  }
  ASSERT_GE(files.size(), 15);
  for (const auto& file : files) EXPECT_EQ(our_counts(file), counts_by_tshark(file)) << file;
}

TEST(TsharkOnRoce, ReadsEveryWrapping) {
  const TemporaryDirectory scratch;
  for (const Wrapping& wrap : wrappings()) {
    if (wrap.link_type == 247)
      continue;  // libpcap names this link type, and Wireshark 4.0 does not
    write_file(scratch / "wrapped", wrap(rxe_capture("rping.pcap")).content());
    EXPECT_EQ(counts_by_tshark(scratch / "wrapped"), counts(12, 3, 3, 3)) << wrap.name;
  }
}

}  // namespace
}  // namespace iwarp::test
