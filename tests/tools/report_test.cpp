// Pairing and verdicts, on ends that are hard to provoke with real programs.
#include <gmock/gmock.h>

#include "tools/explain/joining/pairing.hpp"

namespace iwarp::tools {
namespace {

using testing::ElementsAre;
using Names = std::vector<std::string>;

constexpr const char* kClient = "192.0.2.1:40000";
constexpr const char* kServer = "192.0.2.2:7174";

End end_at(int second, Role role, const std::string& name, const std::string& local,
           const std::string& remote) {
  const Timestamp time = std::chrono::seconds{second};
  return {.role = role,
          .local = local,
          .remote = remote,
          .process = std::make_shared<Process>(Process{.name = name}),
          .timeline = {{.time = time}},
          .connected_at = time};
}

End client(const std::string& name, int second) {
  return end_at(second, Role::initiator, name, kClient, kServer);
}

End server(const std::string& name, int second) {
  return end_at(second, Role::responder, name, kServer, kClient);
}

// Such as "a-A", or "a-" for an end without its peer.
Names pairs_among(std::vector<End> ends) {
  Names pairs;
  for (const Connection& connection : pair_ends(std::move(ends))) {
    pairs.push_back((connection.initiator ? connection.initiator->process->name : "") + '-' +
                    (connection.responder ? connection.responder->process->name : ""));
  }
  return pairs;
}

TEST(Pairing, KeepsTheOrderOfAReusedPortWhateverTheClocksSay) {
  EXPECT_THAT(pairs_among({server("B", 30), client("a", 10), client("b", 20), server("A", 21)}),
              ElementsAre("a-A", "b-B"));
}

TEST(Pairing, ChoosesByTimeWhenOneSideRecordedLess) {
  EXPECT_THAT(pairs_among({client("a", 10), client("b", 20), client("c", 30), server("B", 21)}),
              ElementsAre("a-", "b-B", "c-"));
  EXPECT_THAT(pairs_among({server("A", 10), server("B", 20), client("b", 19)}),
              ElementsAre("-A", "b-B"));
}

TEST(Pairing, GivesNoPeerToAConnectThatWasRefused) {
  End refused = client("a", 10);
  refused.connected_at.reset();
  EXPECT_THAT(pairs_among({refused, server("B", 11)}), ElementsAre("a-", "-B"));
}

TEST(Pairing, SeesThroughInterfaceIndexesAndMappedAddresses) {
  EXPECT_THAT(
      pairs_among(
          {end_at(1, Role::initiator, "a", "[fe80::1%2]:9", "[fe80::2%2]:7"),
           end_at(1, Role::responder, "A", "[fe80::2%5]:7", "[fe80::1%5]:9"), client("b", 2),
           end_at(2, Role::responder, "B", "[::ffff:192.0.2.2]:7174", "[::ffff:192.0.2.1]:40000")}),
      ElementsAre("a-A", "b-B"));
}

std::string verdict_of(const std::string& first, const std::string& second, const Names& states) {
  Connection connection{client("a", 0), server("A", 0)};
  connection.initiator->fate = Fate{Timestamp{1}, first};
  connection.responder->fate = Fate{Timestamp{2}, second};
  for (const std::string& state : states) connection.initiator->visits.push_back({.state = state});
  connection.responder->visits = connection.initiator->visits;
  return connection.witness()->fate->outcome;
}

TEST(Verdict, BelievesTheEndThatKnowsTheCause) {
  EXPECT_EQ(verdict_of("reset", "timed_out", {}), "timed_out");
  EXPECT_EQ(verdict_of("closed", "terminated", {"OFFLOADED"}), "terminated");
  EXPECT_EQ(verdict_of("closed", "reset", {"OFFLOADED"}), "closed");
  EXPECT_EQ(verdict_of("closed", "reset", {"ACCEPTING"}), "reset");
  EXPECT_EQ(verdict_of("protocol_error", "terminated", {}), "protocol_error");
}

}  // namespace
}  // namespace iwarp::tools
