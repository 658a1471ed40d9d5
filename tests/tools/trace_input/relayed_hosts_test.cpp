// Two hosts, made of namespaces, send their traces to one relay daemon.
#include <fmt/format.h>

#include <map>
#include <regex>

#include "tests/tools/daemons.hpp"
#include "tools/explain/traces/catalogue.hpp"
#include "tools/explain/traces/metadata.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A network and a name of its own, for as long as the process that holds them.
class NamedHost {
 public:
  explicit NamedHost(const std::string& name)
      : holder_{{{"unshare", "--net", "--uts", "sh", "-ec",
                  "hostname " + name + "; ip link set lo up; echo ready; exec sleep 600"}}} {
    if (!wait_until([&] { return holder_.out() == "ready\n"; })) {
      throw std::runtime_error{"no namespaces: " + holder_.err()};
    }
  }

  pid_t id() const { return holder_.pid(); }
  Arguments enter() const {
    return {"nsenter", "--net", "--uts", "--target", std::to_string(id())};
  }
  void ip(const std::string& commands) const {
    const Result result =
        run({.arguments = enter() + Arguments{"ip", "-batch", "-"}, .input = commands});
    if (!result.succeeded()) throw std::runtime_error{result.err};
  }

 private:
  Process holder_;
};

void rping_between(const TracedUser& client, const TracedUser& server, const std::string& address) {
  const Arguments options{"-a", address, "-p", "7174", "-C", "3", "-V"};
  Process listener{server.on_iwarp0(Arguments{"rping", "-s"} + options)};
  ASSERT_TRUE(wait_until([&] {
    return !run(server.command({"ss", "--no-header", "-ltn", "sport = 7174"})).out.empty();
  }));
  const Result result = run(client.on_iwarp0(Arguments{"rping", "-c"} + options));
  ASSERT_TRUE(result.succeeded()) << result;
  ASSERT_TRUE(listener.wait().succeeded());
}

void set_clock_ahead(const fs::path& host, std::chrono::nanoseconds amount) {
  for (const tools::StoredTrace& trace : tools::find_traces({&host, 1})) {
    const fs::path file = trace.directories.at(0) / "metadata";
    const std::string text = tools::Metadata::read(file).text;
    std::smatch offset;
    ASSERT_TRUE(std::regex_search(text, offset, std::regex{"offset = ([0-9]+);"}));
    write_file(file, fmt::format("{}offset = {};{}", offset.prefix().str(),
                                 std::stoll(offset[1]) + amount.count(), offset.suffix().str()));
  }
}

void expect_frames_to_run_forwards(const tools::Connection& connection) {
  std::map<std::string, tools::Timestamp> flights;
  for (const tools::End* end : connection.ends()) {
    for (const tools::Moment& moment : end->timeline) {
      if (!moment.text.starts_with("MPA re")) continue;
      const tools::Timestamp time = connection.aligned(*end, moment.time);
      flights[moment.text] += moment.kind == tools::Moment::Kind::sent ? -time : time;
    }
  }
  EXPECT_EQ(flights.size(), 2);
  for (const auto& [frame, flight] : flights) EXPECT_GE(flight, 0s) << frame;
}

TEST(RelayedHosts, MergeIntoSingleConnectionsWhateverTheirClocksSay) {
  const NamedHost left_host{"left"};
  const NamedHost right_host{"right"};
  left_host.ip(fmt::format(
      "link add eth0 type veth peer name eth0 netns {}\naddress add 192.0.2.1/24 dev eth0\n"
      "link set eth0 up\n",
      right_host.id()));
  right_host.ip("address add 192.0.2.2/24 dev eth0\nlink set eth0 up\n");
  const TracedUser left{left_host.enter()};
  const TracedUser right{right_host.enter()};
  const Relay relay{left, "192.0.2.1"};
  for (const TracedUser* host : {&left, &right}) {
    host->lttng({"create", "cluster", "--set-url", relay.url()});
    host->start_tracing();
  }
  rping_between(left, right, "192.0.2.2");
  rping_between(right, left, "192.0.2.1");
  rping_between(left, right, "192.0.2.2");
  for (const TracedUser* host : {&left, &right}) host->lttng({"destroy"});

  EXPECT_THAT(outcomes_of(tools::analyse({{relay.output() / "left"}})),
              testing::AllOf(testing::SizeIs(3), testing::Each("closed at one end")));
  const tools::Report agreeing = tools::analyse({{relay.output()}});
  ASSERT_THAT(outcomes_of(agreeing), ElementsAre("closed", "closed", "closed"));
  EXPECT_THAT(agreeing.connections[0].remarks, Not(Contains(HasSubstr("clock"))));
  const Result printed = run_iwarp({"explain", relay.output()});
  EXPECT_EQ(printed.exit_code, 0) << printed;

  set_clock_ahead(relay.output() / "right", -3h);
  const tools::Report apart = tools::analyse({{relay.output()}});
  ASSERT_THAT(outcomes_of(apart), ElementsAre("closed", "closed", "closed"));
  for (std::size_t index = 0; index < apart.connections.size(); ++index) {
    const tools::Connection& connection = apart.connections[index];
    const tools::Connection& before = agreeing.connections[index];
    const bool to_the_right = index != 1;
    EXPECT_EQ(connection.address_of(cm::Role::initiator), before.address_of(cm::Role::initiator));
    EXPECT_EQ(connection.clock_offset - before.clock_offset, to_the_right ? -3h : 3h);
    EXPECT_THAT(connection.remarks, Contains(HasSubstr(to_the_right ? "behind" : "ahead of")));
    expect_frames_to_run_forwards(connection);
  }
}

}  // namespace
}  // namespace iwarp::test
