// Following a live session through a real relay daemon.
#include <future>
#include <mutex>

#include "tests/tools/daemons.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class LiveSession : public testing::Test {
 protected:
  LiveSession() {
    user.lttng({"create", "watched", "--live=20000", "--set-url", relay.url()});
    user.start_tracing();
  }
  // A viewer that still waits then loses its relay.
  ~LiveSession() override { relay.kill(); }

  // A viewer is sent nothing from before it joined, so this connects until one is reported.
  void join() {
    viewer = std::async(std::launch::async, [this] {
      tools::follow(relay.live_url("watched"), [this](const tools::Report& report) {
        const std::scoped_lock lock{mutex_};
        std::ranges::copy(report.connections, std::back_inserter(seen_.connections));
        std::ranges::copy(report.gaps.damage, std::back_inserter(seen_.gaps.damage));
      });
    });
    const std::uint16_t port = free_port();
    ASSERT_TRUE(wait_until([&] {
      user.play_rping(port);
      return !seen_on(port).connections.empty();
    }));
  }

  tools::Report seen_on(std::uint16_t port) {
    const std::scoped_lock lock{mutex_};
    tools::Report seen = seen_;
    std::erase_if(seen.connections, [&](const tools::Connection& connection) {
      return connection.address_of(cm::Role::responder) != "127.0.0.1:" + std::to_string(port);
    });
    return seen;
  }

  // All that came before it has then been read.
  std::uint16_t see_a_connection(const Arguments& server_options = {}) {
    const std::uint16_t port = free_port();
    user.play_rping(port, server_options);
    EXPECT_TRUE(wait_until([&] { return !seen_on(port).connections.empty(); }));
    return port;
  }

  const TracedUser user;
  const Relay relay{user, "127.0.0.1"};

 private:
  std::mutex mutex_;
  tools::Report seen_;

 protected:
  std::future<void> viewer;
};

TEST_F(LiveSession, ReportsEachConnectionOnceAndTheOpenOnesAtTheEnd) {
  join();
  const std::uint16_t open_port = free_port();
  OpenRping open{user, open_port};
  const std::uint16_t plain = see_a_connection();
  const std::uint16_t fallback = see_a_connection({"--mpa-revision", "1"});
  EXPECT_THAT(seen_on(open_port).connections, IsEmpty());

  user.lttng({"destroy"});
  viewer.get();
  EXPECT_THAT(outcomes_of(seen_on(plain)), ElementsAre("closed"));
  EXPECT_THAT(outcomes_of(seen_on(fallback)), ElementsAre("closed"));
  EXPECT_THAT(outcomes_of(seen_on(open_port)), ElementsAre("open"));
  EXPECT_THAT(seen_on(plain).gaps.damage, IsEmpty());
  open.kill_client();
}

TEST_F(LiveSession, DoesNotWaitForAnEndThatWasKilled) {
  join();
  const std::uint16_t port = free_port();
  OpenRping{user, port}.kill_client();
  ASSERT_TRUE(wait_until([&] { return !seen_on(port).connections.empty(); }));
  EXPECT_EQ(seen_on(port).connections.at(0).ends().size(), 2);
}

TEST_F(LiveSession, ReportsWhatIsOpenWhenInterrupted) {
  join();
  const std::uint16_t port = free_port();
  OpenRping open{user, port};
  see_a_connection();
  std::raise(SIGINT);
  viewer.get();
  EXPECT_THAT(outcomes_of(seen_on(port)), ElementsAre("open"));
  EXPECT_THAT(seen_on(port).gaps.damage, IsEmpty());
  open.kill_client();
}

TEST_F(LiveSession, IsPrintedByTheCommandUntilCtrlC) {
  Process command{{{iwarp_command(), "explain", "--follow", relay.live_url("watched")}}};
  const std::uint16_t port = free_port();
  ASSERT_TRUE(wait_until([&] {
    user.play_rping(port);
    return command.out().find("-> 127.0.0.1:" + std::to_string(port)) != std::string::npos;
  }));
  command.send(SIGINT);
  const Result result = command.wait();
  EXPECT_TRUE(result.succeeded()) << result;
}

TEST_F(LiveSession, SaysSoWhenTheRelayGoesAway) {
  join();
  relay.kill();
  viewer.get();
  EXPECT_THAT(seen_on(0).gaps.damage, ElementsAre(HasSubstr("broke off")));
}

TEST_F(LiveSession, NamesWhyItCannotBeJoined) {
  const auto following = [](const std::string& url) {
    return [url] { tools::follow(url, [](const tools::Report&) {}); };
  };
  const auto fails_with = [](const char* cause) {
    return ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  EXPECT_THAT(following(relay.live_url("other")), fails_with("no such live session"));
  EXPECT_THAT(following("net://127.0.0.1:" + std::to_string(free_port()) + "/host/a/b"),
              fails_with("no lttng-relayd answers"));
  EXPECT_THAT(following("net://127.0.0.1"), fails_with("/host/HOST/SESSION"));
}

}  // namespace
}  // namespace iwarp::test
