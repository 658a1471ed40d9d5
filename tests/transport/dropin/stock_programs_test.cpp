// Debian's RDMA programs, unmodified.
#include "tests/transport/dropin/stock_programs.hpp"

#include <csignal>
#include <set>
#include <sstream>

namespace iwarp::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Pairing symmetric(const std::string& name, const std::string& line, const std::string& proof,
                  const std::string& target = "HOST") {
  return {name, line, line + " " + target, proof};
}

Pairing fio(const std::string& verb) {
  const std::string line = "fio --ioengine=rdma --port=PORT --bs=64k --size=8m --thread";
  return {"fio_" + verb, line + " --name=server --rw=read --iodepth=16",
          line + " --name=client --rw=write --iodepth=4 --hostname=HOST --verb=" + verb,
          "io=8192KiB"};
}

std::vector<Pairing> pairings() {
  std::vector<Pairing> all{
      {"rping_own_queue_pair", "rping -s -q -a HOST -p PORT -S 65000",
       "rping -c -q -a HOST -p PORT -S 65000 -C 3 -V -v", "rdma-ping-2"},
      symmetric("ucmatose", "ucmatose -p PORT -c 4", "test complete", "-s HOST"),
      symmetric("ucmatose_migrating", "ucmatose -p PORT -c 4 -m -t 32", "test complete", "-s HOST"),
      {"rdma_client", "rdma_server -s HOST -p PORT", "rdma_client -s HOST -p PORT", "end 0"},
      symmetric("rstream", "rstream -p PORT -S 4096 -C 100 -I 5 -T v", "custom +4k +100 +5",
                "-s HOST"),
      symmetric("ibv_rc_pingpong_lid", "ibv_rc_pingpong -p PORT -n 100 -c", "100 iters"),
      symmetric("ibv_rc_pingpong_gid", "ibv_rc_pingpong -p PORT -n 100 -c -g 0 -e -N", "100 iters"),
      symmetric("ibv_srq_pingpong", "ibv_srq_pingpong -p PORT -n 100 -c", "100 iters"),
      symmetric("ib_write_bw_1026_queue_pairs",
                "prlimit --nofile=1024:4096 ib_write_bw -F -R -p PORT -q 1026 -n 5 -s 1024",
                " 5130 +[0-9]+\\."),
      fi_pingpong("msg"),
      fi_pingpong("rdm"),
      fio("write"),
      fio("read"),
      fio("send")};
  // Later ones have other options, and tests/newer runs one of those.
  if (RDMA_CORE_RELEASE < 52)
    all.push_back({"cmtime", "cmtime -p PORT", "cmtime -p PORT -s HOST", "disconnect +:", false});
  for (const std::string verb : {"send", "write", "read", "atomic"}) {
    for (const char* measure : {"_bw", "_lat"}) {
      for (const bool with_rdma_cm : {false, true})
        all.push_back(perftest("ib_" + verb + measure, with_rdma_cm));
    }
  }
  for (const std::string test :
       {"rc_bw", "rc_bi_bw", "rc_lat", "rc_rdma_read_bw", "rc_rdma_read_lat", "rc_rdma_write_bw",
        "rc_rdma_write_lat", "rc_rdma_write_poll_lat", "rc_compare_swap_mr", "rc_fetch_add_mr",
        "ver_rc_compare_swap", "ver_rc_fetch_add"}) {
    for (const bool with_rdma_cm : {false, true}) {
      all.push_back({"qperf_" + test + (with_rdma_cm ? "_rdma_cm" : "_by_hand"), "qperf -lp PORT",
                     "qperf HOST -lp PORT -t 1 " + std::string{with_rdma_cm ? "-cm1 " : ""} + test,
                     "(bw|latency|msg_rate) += +[1-9]", false});
    }
  }
  return all;
}

class Unmodified : public StockPrograms, public testing::WithParamInterface<Pairing> {};
INSTANTIATE_TEST_SUITE_P(Stock, Unmodified, testing::ValuesIn(pairings()), name_of);

TEST_P(Unmodified, Works) { expect_to_work(GetParam()); }

TEST_F(StockPrograms, DevinfoDescribesTheDevice) {
  const Result result = run(under_iwarp("ibv_devinfo -v"));
  ASSERT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, ContainsRegex("hca_id:\tiwarp0\n\ttransport:\t+iWARP"));
  EXPECT_THAT(result.out, ContainsRegex("GID\\[ +0\\]:\t+fd69:7f00:0001:"));
}

TEST_F(StockPrograms, RcopyCopiesAFile) {
  std::string content;
  for (int line = 0; line < 300'000; ++line) content += std::to_string(line) + '\n';
  write_file(user.home() / "original", content);
  expect_to_work(
      {"rcopy", "rcopy -p PORT", "rcopy original HOST:copy -p PORT", "closing...done", false});
  EXPECT_TRUE(read_file(user.home() / "copy") == content);
}

std::string decoded_trace(const Account& user) {
  return run({{"babeltrace2", user.home() / "trace"}}).out;
}

TEST_F(StockPrograms, StrictModeRefusesQueuePairsConnectedByHandAndSaysSo) {
  Process server{
      under_iwarp("ibv_rc_pingpong -p PORT", {.options = {"--strict", "--trace", "trace"}})};
  ASSERT_TRUE(wait_until_listening(port));
  const Process client{under_iwarp("ibv_rc_pingpong -p PORT HOST")};
  EXPECT_THAT(server.wait().err, HasSubstr("Failed to modify QP to RTR"));
  EXPECT_THAT(decoded_trace(user), HasSubstr("kind = \"connected_by_hand\""));
}

TEST_F(StockPrograms, ForgivenessLeavesNotesInTheTrace) {
  expect_to_work(perftest("ib_send_bw", false));
  const std::string trace = decoded_trace(user);
  EXPECT_THAT(trace, HasSubstr("kind = \"connected_by_hand\""));
  EXPECT_THAT(trace, HasSubstr("to = \"OFFLOADED\""));
}

TEST_F(StockPrograms, ADomainFreedBeforeItsRegionLeavesANote) {
  write_file(user.home() / "careless.py", R"(from ctypes import *
verbs, memory = CDLL(None), create_string_buffer(8)
verbs.ibv_get_device_list.restype = POINTER(c_void_p)
verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = POINTER(c_char)
pd = verbs.ibv_alloc_pd(verbs.ibv_open_device(c_void_p(verbs.ibv_get_device_list(None)[0])))
verbs.ibv_reg_mr(pd, memory, c_size_t(8), 0)
verbs._exit(verbs.ibv_dealloc_pd(pd))
)");
  const Result result =
      run(under_iwarp("/usr/bin/python3 careless.py", {.options = {"--trace", "trace"}}));
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(decoded_trace(user), HasSubstr("kind = \"domain_freed_before_region\""));
}

TEST_F(StockPrograms, APortClashIsTracedWithThePort) {
  const Process holder{under_iwarp("qperf -lp PORT")};
  ASSERT_TRUE(wait_until_listening(port));
  EXPECT_THAT(run(under_iwarp("rping -s -a HOST -p PORT", {.options = {"--trace", "trace"}})).err,
              HasSubstr("Address already in use"));
  EXPECT_THAT(decoded_trace(user), ContainsRegex("socket_error.*127.0.0.1:" + std::to_string(port) +
                                                 ".*call = \"bind\", error = 98"));
}

TEST_F(StockPrograms, DatagramsFailWithATraceEvent) {
  const Result result =
      run(under_iwarp("ibv_ud_pingpong -p PORT", {.options = {"--trace", "trace"}}));
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(decoded_trace(user), ContainsRegex("iwarp_rdma:unsupported.*--device roce"));
}

TEST_F(StockPrograms, ASilentPeerIsUnreachable) {
  Process silent{under_iwarp("qperf -lp PORT")};
  ASSERT_TRUE(wait_until_listening(port));
  silent.send(SIGSTOP);
  EXPECT_THAT(
      run(under_iwarp("rping -c -a HOST -p PORT", {.options = {"--timeout-ms", "100"}})).err,
      HasSubstr("RDMA_CM_EVENT_UNREACHABLE, error -110"));
}

std::set<std::string> words_after(const std::string& label, const std::string& text) {
  std::set<std::string> words;
  for (std::size_t at = text.find(label); at != std::string::npos; at = text.find(label, at + 1)) {
    const std::size_t begin = at + label.size();
    words.insert(text.substr(begin, text.find_first_of(" \n", begin) - begin));
  }
  return words;
}

TEST_F(StockPrograms, PyverbsSuiteFailsOnlyWhereTheCompatibilityPageSays) {
  const Result result = run_pyverbs("--dev iwarp0 --gid 0", {});
  ASSERT_THAT(result.err, ContainsRegex("\nRan [0-9]+ tests")) << result;
  int passes = 0;
  std::istringstream lines{result.err};
  for (std::string line; std::getline(lines, line);)
    passes += line == "ok" || line.ends_with(" ... ok") ? 1 : 0;
  EXPECT_GE(passes, 50);
  const std::string page = read_file(source_directory() / "docs/compatibility.md");
  for (const char* label : {"\nERROR: ", "\nFAIL: "}) {
    for (const std::string& failed : words_after(label, result.err))
      EXPECT_THAT(page, HasSubstr('`' + failed + '`')) << result.err;
  }
}

std::set<std::string> exports_of(const std::string& library) {
  return words_after(" T ", run({{"nm", "--dynamic", "--defined-only", library}}).out);
}

TEST(Exports, AreOnlyWhatIsInterposed) {
  const auto ours = exports_of(build_directory() / "lib/libiwarp-dropin.so");
  EXPECT_THAT(
      ours, testing::Each(testing::MatchesRegex(
                "_?ibv_.*|rdma_((ack|get)_cm_event|(destroy|migrate)_id)@.*"
                "|(mlx4|mana)dv_.*|dlv?sym|write|close"
                "|(__)?(f|fre)?open(at)?(64)?(_2)?|(__)?[fl]?x?stat(at|x|v?fs)?(64)?|.*access(at)?"
                "|l?(get|list)xattr|.*dir(at|fd|_name)?(64)?(_r)?|glob(64)?@.*|n?ftw(64)?"
                "|(__)?(readlink(at)?|realpath|getcwd)(_chk)?|canonicalize_file_name"
                "|close(from|_range)|dup[23]|free|realloc|mmap(64)?|m(un|re)map|(pkey_)?"
                "mprotect|s?brk|shmdt|__[at]san_default_.*|_[eE]xit|pthread_cancel")));
}

}  // namespace
}  // namespace iwarp::test
