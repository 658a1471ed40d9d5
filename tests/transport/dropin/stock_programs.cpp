#include "tests/transport/dropin/stock_programs.hpp"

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
  Process server{under_iwarp(pairing.server, server_host)};
  ASSERT_TRUE(wait_until_listening(port, server.pid())) << server.out() << server.err();
  const Result client = run(under_iwarp(pairing.client, client_host));
  ASSERT_TRUE(client.succeeded()) << client << server.out() << server.err();
  EXPECT_THAT(client.out, testing::ContainsRegex(pairing.proof));
  if (pairing.server_ends) {
    const Result served = server.wait();
    EXPECT_TRUE(served.succeeded()) << served;
  }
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
