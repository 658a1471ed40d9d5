#include "tests/transport/dropin/stock_programs.hpp"

#include <csignal>
#include <sstream>

namespace iwarp::test {
namespace {

void replace(std::string& word, const std::string& name, const std::string& value) {
  if (const std::size_t at = word.find(name); at != std::string::npos)
    word.replace(at, name.size(), value);
}

}  // namespace

std::string name_of(const testing::TestParamInfo<Pairing>& pairing) { return pairing.param.name; }

Command StockPrograms::under_iwarp(const std::string& line, const Host& host) const {
  Arguments arguments = Arguments{"run"} + host.options + Arguments{"--"};
  std::istringstream words{line};
  for (std::string word; words >> word;) {
    replace(word, "PORT", std::to_string(port));
    replace(word, "HOST", server_address);
    arguments.push_back(word);
  }
  Command command = user.iwarp(arguments);
  command.arguments = host.enter + command.arguments;
  return command;
}

void StockPrograms::expect_to_work(const Pairing& pairing, const Host& server_host,
                                   const Host& client_host) {
  server_address = server_host.address;
  const std::filesystem::path trace = user.home() / "trace";
  const auto traced = [&](Host host) {
    host.options = host.options + Arguments{"--trace", trace};
    return host;
  };
  Process server{under_iwarp(pairing.server, traced(server_host))};
  ASSERT_TRUE(wait_until_listening(port, server.pid())) << server.out() << server.err();
  const Result client = run(under_iwarp(pairing.client, traced(client_host)));
  ASSERT_TRUE(client.succeeded()) << client << server.out() << server.err();
  EXPECT_THAT(client.out, testing::ContainsRegex(pairing.proof));
  if (!pairing.server_ends) server.send(SIGTERM);
  const Result served = server.wait();
  EXPECT_TRUE(served.succeeded() || !pairing.server_ends) << served;
  const Result verdict = run({{iwarp_command(), "explain", trace}});
  EXPECT_TRUE(verdict.succeeded()) << verdict;
}

Result StockPrograms::run_pyverbs(const std::string& options, const Host& host) const {
  const Result copied = run(
      user.command({"sh", "-c", "cp -r /usr/share/doc/rdma-core/tests . && gunzip tests/*.gz"}));
  EXPECT_TRUE(copied.succeeded()) << copied;
  // Later releases ask `rdma link`, which fails on a kernel that has no RDMA.
  write_file(user.home() / "rdma", "#!/bin/sh\necho []\n");
  std::filesystem::permissions(user.home() / "rdma", std::filesystem::perms{0755});
  return run(under_iwarp("env PATH=.:/usr/bin:/bin python3 tests/run_tests.py -v " + options, host),
             3 * kPatience);  // under TSan, or beside other work, it takes a minute
}

Pairing perftest(const std::string& tool, bool with_rdma_cm) {
  const std::string line = tool + " -F -p PORT -n 123" + (with_rdma_cm ? " -R" : "");
  return {tool + (with_rdma_cm ? "_rdma_cm" : "_by_hand"), line, line + " HOST",
          " 123 +[0-9]+\\.[0-9]+"};
}

Pairing fi_pingpong(const std::string& endpoint) {
  const std::string line = "fi_pingpong -p verbs -I 20 -c -e " + endpoint;
  return {"fi_pingpong_" + endpoint, line + " -B PORT", line + " -P PORT HOST", "\n1m +20 +=20"};
}

}  // namespace iwarp::test
