// The example programs, as built, against each other.

#include <gtest/gtest.h>

#include "tests/examples/server_address.hpp"
#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {
namespace {

TEST(Examples, AnswerInCapitals) {
  for (const char* any_port : {"127.0.0.1:0", "[::1]:0"}) {
    Process server{{.arguments = {example("server"), any_port}}};
    const Result client =
        run({.arguments = {example("client"), address_of(server), "hello, iwarp"}});
    EXPECT_TRUE(client.succeeded()) << client;
    EXPECT_EQ(client.out, "HELLO, IWARP\n");
    const Result served = server.wait();
    EXPECT_TRUE(served.succeeded()) << served;
    EXPECT_TRUE(served.out.ends_with(" closed\n")) << served;
  }
}

TEST(Examples, BothFailOnAMessageThatIsTooLong) {
  Process server{{.arguments = {example("server"), "127.0.0.1:0"}}};
  const Result client =
      run({.arguments = {example("client"), address_of(server), std::string(257, 'a')}});
  EXPECT_EQ(client.exit_code, 1) << client;
  EXPECT_EQ(server.wait().exit_code, 1);
}

TEST(Examples, SayWhyTheyCannotConnect) {
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  const Result client = run({.arguments = {example("client"), address, "hello"}});
  EXPECT_EQ(client.exit_code, 1);
  EXPECT_EQ(client.err,
            "client: no connection with " + address + ": nothing listens on the port\n");
}

}  // namespace
}  // namespace iwarp::test
