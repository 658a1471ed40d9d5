// Which end is believed when the two disagree.
#include <gmock/gmock.h>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {
namespace {

Named<Outcome> verdict_of(Outcome first, Outcome second, const std::vector<State>& states) {
  Connection connection{End{.role = Role::initiator}, End{.role = Role::responder}};
  connection.initiator->end_status = EndStatus{Timestamp{1}, first};
  connection.responder->end_status = EndStatus{Timestamp{2}, second};
  for (const State state : states) connection.initiator->visits.push_back({.state = state});
  connection.responder->visits = connection.initiator->visits;
  return connection.witness()->end_status->outcome;
}

TEST(Verdict, BelievesTheEndThatKnowsTheCause) {
  EXPECT_EQ(verdict_of(Outcome::reset, Outcome::timed_out, {}), Outcome::timed_out);
  EXPECT_EQ(verdict_of(Outcome::closed, Outcome::terminated, {State::offloaded}),
            Outcome::terminated);
  EXPECT_EQ(verdict_of(Outcome::closed, Outcome::reset, {State::offloaded}), Outcome::closed);
  EXPECT_EQ(verdict_of(Outcome::closed, Outcome::reset, {State::accepting}), Outcome::reset);
  EXPECT_EQ(verdict_of(Outcome::protocol_error, Outcome::terminated, {}), Outcome::protocol_error);
}

}  // namespace
}  // namespace iwarp::tools
