// Stock programs between two network namespaces joined by a veth pair.
#include "tests/transport/dropin/stock_programs.hpp"

namespace iwarp::test {
namespace {

// It lasts as long as the process that holds it.
class Namespace {
 public:
  Namespace() {
    if (!wait_until([&] { return holder_.out() == "ready\n"; }))
      throw std::runtime_error{"no network namespace: " + holder_.err()};
  }

  std::string id() const { return std::to_string(holder_.pid()); }
  Host host(const std::string& address) const {
    return {address, enter(), {"--gid-address", address}};
  }
  void ip(const std::string& commands) const {
    const Result result =
        run({.arguments = enter() + Arguments{"ip", "-batch", "-"}, .input = commands});
    if (!result.succeeded()) throw std::runtime_error{result.err};
  }

 private:
  Arguments enter() const { return {"nsenter", "--net", "--target", id()}; }

  Process holder_{
      {{"unshare", "--net", "sh", "-ec", "ip link set lo up; echo ready; exec sleep 600"}}};
};

class TwoHosts : public StockPrograms, public testing::WithParamInterface<Pairing> {
 protected:
  TwoHosts() {
    left.ip("link add eth0 type veth peer name eth0 netns " + right.id() +
            "\naddress add 192.0.2.1/24 dev eth0\nlink set eth0 up\n");
    right.ip("address add 192.0.2.2/24 dev eth0\nlink set eth0 up\n");
  }

  Namespace left;
  Namespace right;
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
  expect_to_work(GetParam(), left.host("192.0.2.1"), right.host("192.0.2.2"));
}

}  // namespace
}  // namespace iwarp::test
