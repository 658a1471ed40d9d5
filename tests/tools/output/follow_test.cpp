// What `iwarp explain --follow` prints of a real live session.
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/tools/daemons.hpp"

namespace iwarp::test {
namespace {

TEST(Follow, PrintsEachListedConnectionWhileTheSessionRuns) {
  const TracedUser user;
  const Relay relay{user, "127.0.0.1"};
  user.lttng({"create", "watched", "--live=20000", "--set-url", relay.url()});
  user.start_tracing();
  relay.await_metadata(user);
  Process viewer{{{iwarp_command(), "explain", "--follow", relay.live_url("watched"), "--json",
                   "--outcome", "refused"}}};

  // A viewer is sent nothing from before it joined, so this goes on until one is reported.
  const std::uint16_t served = free_port();
  const std::uint16_t unserved = free_port();
  ASSERT_TRUE(wait_until([&] {
    user.play_rping(served);
    run(user.on_iwarp0(rping("-c", unserved), {"--strict"}));
    return !viewer.out().empty() || !viewer.running();
  }));
  viewer.send(SIGINT);
  const Result result = viewer.wait();

  ASSERT_EQ(result.exit_code, 1) << result;
  ASSERT_FALSE(result.out.empty());
  int last_number = 0;
  for (const std::string& line : lines_of(result.out)) {
    const auto connection = nlohmann::json::parse(line);
    EXPECT_EQ(connection.at("responder"), "127.0.0.1:" + std::to_string(unserved));
    EXPECT_GT(connection.at("number"), last_number);
    last_number = connection.at("number");
  }
}

TEST(Follow, TakesNoPathsAndWritesNoPage) {
  const Arguments follow{"explain", "--follow", "net://127.0.0.1"};
  EXPECT_THAT(run_iwarp(follow + Arguments{"trace"}), is_complaint_about("excludes"));
  EXPECT_THAT(run_iwarp(follow + Arguments{"--html", "page.html"}), is_complaint_about("excludes"));
  EXPECT_THAT(run_iwarp(follow), is_complaint_about("/host/HOST/SESSION"));
}

}  // namespace
}  // namespace iwarp::test
