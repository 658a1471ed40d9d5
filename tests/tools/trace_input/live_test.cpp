// Following a live session through a real relay daemon.
#include <functional>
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
  explicit LiveSession(const char* flush_period_us = "20000") {
    user.lttng(
        {"create", "watched", "--live=" + std::string{flush_period_us}, "--set-url", relay.url()});
    user.start_tracing();
  }
  // A viewer that still waits then loses its relay.
  ~LiveSession() override { relay.kill(); }

  void start_viewer() {
    viewer_ = std::async(std::launch::async, [this] {
      tools::follow(relay.live_url("watched"), [this](const tools::Report& report) {
        const std::scoped_lock lock{mutex_};
        std::ranges::copy(report.connections, std::back_inserter(seen_.connections));
        std::ranges::copy(report.gaps.flaws, std::back_inserter(seen_.gaps.flaws));
        std::ranges::copy(report.gaps.damage, std::back_inserter(seen_.gaps.damage));
      });
    });
  }

  // Throws, with what the viewer has said, if that ends first or the time runs out.
  void await(const std::string& what, const std::function<bool()>& condition) {
    bool is_met = false;
    const bool is_in_time = wait_until([&] {
      const bool has_ended = viewer_has_ended();
      is_met = condition();
      return is_met || has_ended;
    });
    if (is_met) return;
    if (is_in_time) viewer_.get();
    const tools::Gaps gaps = seen_on(0).gaps;
    throw std::runtime_error{(is_in_time ? "the viewer ended before " : "no sign of ") + what +
                             ": " + testing::PrintToString(gaps.flaws + gaps.damage)};
  }

  void await_the_end() {
    await("its end", [this] { return viewer_has_ended(); });
    viewer_.get();
  }

  // A viewer is sent nothing from before it joined, so this connects until one is reported.
  void await_any_connection() {
    const std::uint16_t port = free_port();
    await("a first connection", [&] {
      user.play_rping(port);
      return !seen_on(port).connections.empty();
    });
  }

  void join() {
    relay.await_metadata(user);
    start_viewer();
    await_any_connection();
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
    await("the connection", [&] { return !seen_on(port).connections.empty(); });
    return port;
  }

  const TracedUser user;
  const Relay relay{user, "127.0.0.1"};

 private:
  bool viewer_has_ended() const {
    return viewer_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  }

  std::mutex mutex_;
  tools::Report seen_;
  std::future<void> viewer_;
};

TEST_F(LiveSession, ReportsEachConnectionOnceAndTheOpenOnesAtTheEnd) {
  join();
  const std::uint16_t open_port = free_port();
  OpenRping open{user, open_port};
  const std::uint16_t plain = see_a_connection();
  const std::uint16_t fallback = see_a_connection({"--mpa-revision", "1"});
  EXPECT_THAT(seen_on(open_port).connections, IsEmpty());

  user.lttng({"destroy"});
  await_the_end();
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
  await("the connection", [&] { return !seen_on(port).connections.empty(); });
  EXPECT_EQ(seen_on(port).connections.at(0).ends().size(), 2);
}

TEST_F(LiveSession, ReportsWhatIsOpenWhenInterrupted) {
  join();
  const std::uint16_t port = free_port();
  OpenRping open{user, port};
  see_a_connection();
  std::raise(SIGINT);
  await_the_end();
  EXPECT_THAT(outcomes_of(seen_on(port)), ElementsAre("open"));
  EXPECT_THAT(seen_on(port).gaps.damage, IsEmpty());
  open.kill_client();
}

TEST_F(LiveSession, IsPrintedByTheCommandUntilCtrlC) {
  relay.await_metadata(user);
  Process command{{{iwarp_command(), "explain", "--follow", relay.live_url("watched")}}};
  const std::uint16_t port = free_port();
  ASSERT_TRUE(wait_until([&] {
    user.play_rping(port);
    return !command.running() ||
           command.out().find("-> 127.0.0.1:" + std::to_string(port)) != std::string::npos;
  })) << command.err();
  EXPECT_TRUE(command.running());
  command.send(SIGINT);
  const Result result = command.wait();
  EXPECT_TRUE(result.succeeded()) << result;
}

TEST_F(LiveSession, SaysSoWhenTheRelayGoesAway) {
  join();
  relay.kill();
  await_the_end();
  EXPECT_THAT(seen_on(0).gaps.damage, ElementsAre(HasSubstr("broke off")));
}

TEST_F(LiveSession, AdmitsOneViewer) {
  join();
  const Result second = run_iwarp({"explain", "--follow", relay.live_url("watched")});
  EXPECT_EQ(second.exit_code, 2);
  EXPECT_THAT(second.err, HasSubstr("refuses: There is already a viewer"));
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

class SlowLiveSession : public LiveSession {
 protected:
  SlowLiveSession() : LiveSession{"300000"} {}

  // A first flush that comes before the metadata has a stream takes none along, and does no harm.
  bool first_flush_was_harmless() const {
    bool has_packets = false;
    bool has_metadata = false;
    for (const auto& file : std::filesystem::recursive_directory_iterator{relay.output()}) {
      if (!file.is_regular_file() || file.file_size() == 0) continue;
      has_metadata |= file.path().filename() == "metadata";
      has_packets |= file.path().extension() == ".idx" && file.file_size() > kIndexHeaderSize;
    }
    return has_packets && !has_metadata;
  }

 private:
  static constexpr std::uintmax_t kIndexHeaderSize = 16;
};

// The library fails on the packet. Once it has joined again, it aborts at the next beacon.
TEST_F(SlowLiveSession, IsJoinedAgainIfAPacketComesBeforeItsMetadata) {
  start_viewer();
  Process program{user.command({"env", "LD_LIBRARY_PATH=" + user.account().built("lib").string(),
                                test_program(user.account(), "slow_starter")})};
  await("two breaks",
        [&] { return seen_on(0).gaps.flaws.size() >= 2 || first_flush_was_harmless(); });
  program.send(SIGCONT);
  await_any_connection();
  EXPECT_THAT(seen_on(0).gaps.flaws, testing::Each(HasSubstr("joined again")));
  EXPECT_THAT(seen_on(0).gaps.damage, IsEmpty());
}

}  // namespace
}  // namespace iwarp::test
