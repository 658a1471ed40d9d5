// The key-value example. IWARP_TEST_KEY_VALUE names a folder with another build of its programs.

#include <gmock/gmock.h>

#include <csignal>
#include <ctime>
#include <deque>
#include <future>
#include <sstream>

#include "examples/key_value/client.hpp"
#include "tests/examples/server_address.hpp"
#include "tests/support/files.hpp"
#include "tests/support/sanitizer.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

using Stats = std::map<std::string, std::size_t>;

// Runs it with the limits on descriptors that the least of ordinary users have.
Arguments key_value_program(const std::string& name) {
  const char* folder = std::getenv("IWARP_TEST_KEY_VALUE");
  return {"prlimit", "--nofile=1024:4096",
          folder != nullptr ? std::filesystem::path{folder} / name : example(name)};
}

class KeyValue : public testing::Test {
 protected:
  void TearDown() override {
    server.send(SIGTERM);
    const Result result = server.wait();
    EXPECT_TRUE(result.succeeded()) << result;
  }

  Result ask(const Arguments& request) const {
    return run({key_value_program("kv-client") + Arguments{address} + request});
  }

  Command load(int clients, int rounds) const {
    return {key_value_program("kv-load") +
            Arguments{address, std::to_string(clients), std::to_string(rounds)}};
  }

  Stats stats() {
    Stats all;
    std::istringstream lines{client.stats()};
    for (std::string name; lines >> name;) lines >> all[name];
    return all;
  }

  // "fd" or "task"
  std::ptrdiff_t count_of(const char* kind) const {
    const std::filesystem::path folder{"/proc/" + std::to_string(server.pid())};
    return std::distance(std::filesystem::directory_iterator{folder / kind}, {});
  }

  std::chrono::nanoseconds cpu_time() const {
    clockid_t clock{};
    timespec time{};
    EXPECT_EQ(clock_getcpuclockid(server.pid(), &clock), 0);
    EXPECT_EQ(clock_gettime(clock, &time), 0);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  }

  Process server{{key_value_program("kv-server") + Arguments{"127.0.0.1:0"}}};
  std::string address = address_of(server);
  Device device;
  kv::Client client{device, Address::parse(address)};
};

TEST_F(KeyValue, PutsGetsAndErases) {
  EXPECT_EQ(ask({"get", "colour"}).exit_code, 1);
  for (const std::string value : {"blue", "", "green"}) {
    EXPECT_TRUE(ask({"put", "colour", value}).succeeded());
    EXPECT_EQ(ask({"get", "colour"}).out, value + '\n');
  }
  EXPECT_TRUE(wait_until([&] {
    return server.out().find("got 5 bytes and put 0: the peer closed the connection") !=
           std::string::npos;
  })) << server.out();
  EXPECT_THAT(ask({"stats"}).out, HasSubstr("keys 1\n"));
  EXPECT_EQ(ask({"erase", "colour"}).exit_code, 0);
  EXPECT_EQ(ask({"erase", "colour"}).exit_code, 1);

  EXPECT_EQ(ask({"get", std::string(251, 'k')}).err, "kv-client: a key has at most 250 bytes\n");
  EXPECT_THAT(ask({"get"}).err, HasSubstr("usage"));
}

TEST_F(KeyValue, ServesAThousandClientsWithNoFurtherThread) {
  const std::ptrdiff_t threads = count_of("task");
  std::deque<kv::Client> clients;
  for (int i = 0; i < 1000; ++i) clients.emplace_back(device, Address::parse(address));
  for (int i = 0; i < 1000; ++i) clients[i].start_put(std::to_string(i), std::to_string(-i));
  for (kv::Client& each : clients) each.finish_put();
  for (int i = 0; i < 1000; ++i) clients[i].start_get(std::to_string(999 - i));
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(clients[i].finish_get(), std::to_string(i - 999));
  EXPECT_EQ(stats()["clients"], 1001);
  EXPECT_EQ(count_of("task"), threads);

  // A second in which none of its threads ran at all. TSan has one that wakes ten times in that.
  EXPECT_TRUE(wait_until([&] {
    const auto before = cpu_time();
    return !wait_until([&] { return cpu_time() - before > (is_sanitized() ? 10ms : 0ms); }, 1s);
  })) << "the server never falls idle";
  EXPECT_EQ(clients.back().get("1"), "-1");
}

TEST_F(KeyValue, SurvivesClientsThatAreKilledAndKeepsNothingOfThem) {
  ASSERT_TRUE(run(load(1, 1)).succeeded());
  ASSERT_TRUE(wait_until([&] { return stats()["clients"] == 1; }));
  const Stats before = stats();
  const std::ptrdiff_t descriptors = count_of("fd");

  // While they connect, and while they have requests outstanding over TCP and over shared memory.
  for (const char* moment : {"", "round 1:", "round 5:"}) {
    const Process victim{load(*moment == '\0' ? 1000 : 200, 1'000'000)};
    ASSERT_TRUE(wait_until([&] {
      return stats()["clients"] > 50 && victim.out().find(moment) != std::string::npos;
    })) << victim.err();
    victim.send(SIGKILL);
    ASSERT_TRUE(wait_until([&] { return stats()["clients"] == 1; }));
  }

  Stats after;
  EXPECT_TRUE(wait_until([&] {
    after = stats();
    return after["values"] == before.at("values") && after["receives"] == before.at("receives");
  })) << testing::PrintToString(after);
  EXPECT_TRUE(wait_until([&] { return count_of("fd") <= descriptors; }));
  const Result survivors = run(load(1000, 3));
  EXPECT_THAT(survivors.out, HasSubstr("round 3: 1000 clients served")) << survivors;
}

TEST_F(KeyValue, KeepsAReplacedValueUntilItHasBeenRead) {
  kv::Client reader{device, Address::parse(address)};
  client.put("key", "old value");
  reader.start_get("key");
  // A put that overtakes the get frees the old value, and one that follows it cannot.
  std::string expected = "old value";
  for (int version = 0;; ++version) {
    client.put("key", std::to_string(version));
    if (stats()["values"] == 2) break;
    expected = std::to_string(version);
  }
  ASSERT_TRUE(client.erase("key"));
  EXPECT_EQ(reader.finish_get(), expected);
  EXPECT_TRUE(wait_until([&] { return stats()["values"] == 0; }));
}

TEST_F(KeyValue, GivesWholeValuesWhileLongOnesAreReplaced) {
  constexpr std::size_t kLong = 2 << 20;
  client.put("key", std::string(kLong, 'a'));
  auto writing = std::async(std::launch::async, [&] {
    for (char letter = 'b'; letter <= 'z'; ++letter) client.put("key", std::string(kLong, letter));
  });
  kv::Client reader{device, Address::parse(address)};
  for (char last = 'a'; last != 'z';) {
    const std::string value = reader.get("key").value();
    ASSERT_GE(value.front(), last);
    last = value.front();
    ASSERT_TRUE(value == std::string(kLong, last));
  }
  writing.get();
}

TEST_F(KeyValue, DropsOnlyTheClientThatBreaksTheProtocol) {
  const std::size_t receives = stats()["receives"];
  const std::vector<std::pair<kv::Message, std::string>> mistakes{
      {{.type = kv::Type::full}, "unknown type"},
      {{.type = kv::Type::put, .value_size = ~0U}, "too long"},
      {{.type = kv::Type::put, .value_size = 8, .key = "nowhere"}, "remote_access_error"}};
  for (const auto& [request, complaint] : mistakes) {
    const CompletionQueue completions{device, 8};
    QueuePair queue_pair{ProtectionDomain{device}, completions, completions, kv::kQueueSizes};
    Connection connection = Connection::connect(queue_pair, Address::parse(address));
    request.send(queue_pair);
    EXPECT_NE(connection.wait_until_ended(kPatience), Outcome::open);
    const std::string& expected = complaint;
    EXPECT_TRUE(wait_until([&] { return server.err().find(expected) != std::string::npos; }))
        << server.err();
  }
  EXPECT_EQ(client.get("nowhere"), std::nullopt);
  EXPECT_TRUE(wait_until([&] { return stats()["clients"] == 1; }));
  EXPECT_EQ(stats()["receives"], receives);
}

}  // namespace
}  // namespace iwarp::test
