// Stock programs on our stack against the same programs on Linux's siw. A boot takes a while, so
// each test is all that one variant of the driver has to show.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;

struct Programs {
  Arguments server;
  Arguments client;
};

struct MpaParameters {
  int revision;
  bool crc;
  const char* rtr;
};

class Siw : public testing::Test {
 protected:
  void boot(const std::string& variant) { lab_.emplace(variant); }

  void add_latency() const { lab_->add_latency(); }

  // Enough data in each round for several FPDUs. The client checks what comes back.
  void rping(Ours ours, const Link& link, const Arguments& options,
             const MpaParameters& mpa_parameters) {
    const Arguments common{
        "-a", server_address(ours, link), "-p", next_port(), "-C", "3", "-S", "60000", "-V"};
    exchange(ours, {Arguments{"rping", "-s"} + common, Arguments{"rping", "-c"} + common}, options,
             mpa_parameters, /*sends=*/12);
  }

  // One Send each way.
  void rdma_client(const Arguments& options, const MpaParameters& mpa_parameters) {
    const Arguments common{"-s", kIpv4.guest, "-p", next_port()};
    exchange(Ours::client, {Arguments{"rdma_server"} + common, Arguments{"rdma_client"} + common},
             options, mpa_parameters, /*sends=*/2);
  }

 private:
  static const char* server_address(Ours ours, const Link& link) {
    return ours == Ours::server ? link.host : link.guest;
  }

  std::string next_port() { return std::to_string(++port_); }

  void exchange(Ours ours, const Programs& programs, const Arguments& options,
                const MpaParameters& mpa_parameters, int sends) {
    SCOPED_TRACE((ours == Ours::server ? "ours serves " : "siw serves ") +
                 testing::PrintToString(programs.client + options));
    const TemporaryDirectory trace;
    const Arguments iwarp =
        Arguments{iwarp_command(), "run", "--trace", trace.path()} + options + Arguments{"--"};
    const bool we_serve = ours == Ours::server;

    Process server{we_serve ? lab_->on_host(iwarp + programs.server)
                            : lab_->on_guest(programs.server)};
    ASSERT_TRUE(we_serve ? lab_->wait_until_host_listens(port_)
                         : lab_->wait_until_guest_listens(port_))
        << server.err();
    const Result client =
        run(we_serve ? lab_->on_guest(programs.client) : lab_->on_host(iwarp + programs.client));
    const Result served = server.wait();
    const std::string story = run({{iwarp_command(), "explain", trace.path()}}).out;
    ASSERT_TRUE(we_serve ? succeeded_on_guest(client) : client.succeeded()) << client << story;
    ASSERT_TRUE(we_serve ? served.succeeded() : succeeded_on_guest(served)) << served << story;

    SCOPED_TRACE(story);
    expect_one_good_connection(trace, mpa_parameters, sends);
  }

  static void expect_one_good_connection(const TemporaryDirectory& trace,
                                         const MpaParameters& mpa_parameters, int sends) {
    const json report =
        json::parse(run({{iwarp_command(), "explain", "--json", trace.path()}}).out);
    ASSERT_EQ(report.at("connections").size(), 1);
    const json& connection = report.at("connections")[0];
    EXPECT_EQ(connection.at("outcome"), "closed");
    EXPECT_EQ(connection.at("mpa").at("revision"), mpa_parameters.revision);
    EXPECT_EQ(connection.at("mpa").at("crc"), mpa_parameters.crc);
    EXPECT_EQ(connection.at("mpa").at("rtr"), mpa_parameters.rtr);
    EXPECT_EQ(connection.at("messages").at("send"), sends);
  }

  std::optional<Lab> lab_;
  std::uint16_t port_ = 7000;
};

TEST_F(Siw, Default) {
  boot("default");
  for (const Link& link : {kIpv4, kIpv6}) {
    rping(Ours::client, link, {}, {2, true, "write"});
    rping(Ours::server, link, {}, {2, true, "none"});
  }
  rping(Ours::server, kIpv4, {"--no-crc"}, {2, false, "none"});
  // Only a Write RTR can be repeated for an siw that has overlooked it.
  add_latency();
  rping(Ours::client, kIpv4, {"--no-crc", "--rtr", "none"}, {2, false, "none"});
  // An rping server on siw cannot Read in revision 1, where its ORD stays 0.
  rdma_client({"--mpa-revision", "1"}, {1, true, "none"});
}

TEST_F(Siw, AskingForCrc) {
  boot("crc");
  for (const Link& link : {kIpv4, kIpv6}) {
    rping(Ours::client, link, {}, {2, true, "write"});
    rping(Ours::server, link, {"--no-crc"}, {2, true, "none"});
  }
}

TEST_F(Siw, PeerToPeer) {
  boot("p2p");
  for (const Link& link : {kIpv4, kIpv6}) {
    rping(Ours::client, link, {}, {2, true, "write"});
    rping(Ours::server, link, {}, {2, true, "write"});
  }
  add_latency();
  rping(Ours::client, kIpv4, {"--rtr", "read"}, {2, true, "read"});
}

TEST_F(Siw, Revision1) {
  boot("v1");
  for (const Link& link : {kIpv4, kIpv6}) rping(Ours::server, link, {}, {1, true, "none"});
}

}  // namespace
}  // namespace iwarp::test
