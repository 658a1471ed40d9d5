// Stock programs between two network namespaces joined by a veth pair.
#include "tests/support/network_namespace.hpp"
#include "tests/transport/dropin/stock_programs.hpp"

namespace iwarp::test {
namespace {

Host host_in(const NetworkNamespace& network, const std::string& address) {
  return {address, network.enter(), {"--gid-address", address}};
}

class TwoHosts : public StockPrograms, public testing::WithParamInterface<Pairing> {
 protected:
  TwoHosts() { left.join(right); }

  NetworkNamespace left;
  NetworkNamespace right;
};

INSTANTIATE_TEST_SUITE_P(
    Stock, TwoHosts,
    testing::Values(Pairing{"rping", "rping -s -a HOST -p PORT",
                            "rping -c -a HOST -p PORT -C 3 -V -v", "rdma-ping-2"},
                    perftest("ib_send_lat", true), perftest("ib_write_bw", true),
                    perftest("ib_read_bw", true), perftest("ib_send_bw", false),
                    perftest("ib_atomic_lat", false), fi_pingpong("msg"), fi_pingpong("rdm")),
    name_of);

TEST_P(TwoHosts, Works) {
  expect_to_work(GetParam(), host_in(left, "192.0.2.1"), host_in(right, "192.0.2.2"));
}

}  // namespace
}  // namespace iwarp::test
