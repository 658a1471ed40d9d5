// Which end is believed when the two disagree.
#include <gmock/gmock.h>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {
namespace {

using Names = std::vector<std::string>;

std::string verdict_of(const std::string& first, const std::string& second, const Names& states) {
  Connection connection{End{.role = Role::initiator}, End{.role = Role::responder}};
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
