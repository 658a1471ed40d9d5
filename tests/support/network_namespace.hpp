// A network namespace, which needs root. It lasts as long as the process that holds it.
#pragma once

#include <stdexcept>
#include <string>

#include "tests/support/process.hpp"

namespace iwarp::test {

class NetworkNamespace {
 public:
  NetworkNamespace() {
    if (!wait_until([&] { return holder_.out() == "ready\n"; }))
      throw std::runtime_error{"no network namespace: " + holder_.err()};
  }

  pid_t pid() const { return holder_.pid(); }
  // What to put before a command to run it there.
  Arguments enter() const { return {"nsenter", "--net", "--target", std::to_string(pid())}; }

  // Its output. Throws if it fails.
  std::string run(const Arguments& program, const std::string& input = {}) const {
    const Result result = test::run({.arguments = enter() + program, .input = input});
    if (!result.succeeded()) throw std::runtime_error{result.err};
    return result.out;
  }
  void ip(const std::string& commands) const { run({"ip", "-batch", "-"}, commands); }

  // With a veth pair called eth0: this becomes 192.0.2.1 and 2001:db8::1, and `other` gets the 2s.
  void join(const NetworkNamespace& other) const {
    ip("link add eth0 type veth peer name eth0 netns " + std::to_string(other.pid()) + "\n");
    take_address("1");
    other.take_address("2");
  }

 private:
  void take_address(const std::string& host) const {
    ip("address add 192.0.2." + host + "/24 dev eth0\naddress add 2001:db8::" + host +
       "/64 dev eth0 nodad\nlink set eth0 up\n");
  }

  Process holder_{
      {{"unshare", "--net", "sh", "-ec", "ip link set lo up; echo ready; exec sleep 600"}}};
};

}  // namespace iwarp::test
