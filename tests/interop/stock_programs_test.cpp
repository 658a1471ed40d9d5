// perftest, ucmatose and rstream on our stack against the same on Linux's siw, in both roles.
#include <gmock/gmock.h>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;

// The guest is slow, and slower still on a busy machine.
constexpr std::chrono::minutes kSlowGuestLimit{3};

struct Results {
  Result ours;
  Result siw;
};

class StockProgramsOnSiw : public testing::Test {
 protected:
  void SetUp() override { lab_.add_latency(); }

  // The client is `program` with `to_server` and the server's address added.
  Results pair(Ours role, Arguments program, const Arguments& to_server) {
    const Arguments iwarp{iwarp_command(), "run", "--"};
    program = program + Arguments{"-p", std::to_string(++port_)};
    if (role == Ours::server) {
      Process server{lab_.on_host(iwarp + program)};
      EXPECT_TRUE(lab_.wait_until_host_listens(port_)) << server.err();
      const Result client =
          run(lab_.on_guest(program + to_server + Arguments{kIpv4.host}), kSlowGuestLimit);
      return {.ours = server.wait(), .siw = client};
    }
    Process server{lab_.on_guest(program)};
    EXPECT_TRUE(lab_.wait_until_guest_listens(port_)) << server.err();
    const Result client =
        run(lab_.on_host(iwarp + program + to_server + Arguments{kIpv4.guest}), kSlowGuestLimit);
    return {.ours = client, .siw = server.wait()};
  }

 private:
  Lab lab_{"default"};
  std::uint16_t port_ = 7100;
};

TEST_F(StockProgramsOnSiw, Perftest) {
  for (const char* tool :
       {"ib_send_bw", "ib_send_lat", "ib_write_bw", "ib_write_lat", "ib_read_bw", "ib_read_lat"}) {
    for (const Ours role : {Ours::client, Ours::server}) {
      SCOPED_TRACE(tool + std::string{role == Ours::server ? ", ours serves" : ", siw serves"});
      const auto [ours, siw] = pair(role, {tool, "-R", "-F", "-n", "20", "-s", "4096"}, {});
      EXPECT_TRUE(ours.succeeded()) << ours << siw;
      EXPECT_TRUE(siw.succeeded()) << siw << ours;
      EXPECT_THAT((role == Ours::client ? ours : siw).out, testing::ContainsRegex("\n 4096 +20 "));
    }
  }
}

TEST_F(StockProgramsOnSiw, UcmatoseAndRstream) {
  for (const Ours role : {Ours::client, Ours::server}) {
    SCOPED_TRACE(role == Ours::server ? "ours serves" : "siw serves");
    const Results ucmatose = pair(role, {"ucmatose", "-C", "5"}, {"-s"});
    // With -T v, the receiver checks the data.
    const Results rstream =
        pair(role, {"rstream", "-S", "4096", "-C", "4", "-I", "2", "-T", "v"}, {"-s"});
    for (const Result& result : {ucmatose.ours, ucmatose.siw, rstream.ours, rstream.siw}) {
      EXPECT_TRUE(result.succeeded()) << result;
    }
    EXPECT_THAT(ucmatose.ours.out, HasSubstr("data transfers complete"));
    EXPECT_THAT(rstream.ours.out, HasSubstr("custom"));
  }
}

}  // namespace
}  // namespace iwarp::test
