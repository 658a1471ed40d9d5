// Seeded lives of a connection over the simulated network. Each checks, while it runs and at its
// end, the properties that simulation.cpp, application.cpp and guarded_memory.cpp require.

#include <gmock/gmock.h>

#include "tests/fuzz/simulation/simulation.hpp"

namespace iwarp::fuzz {
namespace {

using Mishaps = Simulation::Mishaps;

// `--gtest_random_seed=N` moves on to other lives.
template <typename Inspect>
void live(unsigned lives, Mishaps mishaps, Inspect inspect) {
  const unsigned first = GTEST_FLAG_GET(random_seed) * lives;
  for (unsigned seed = first; seed < first + lives && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 generator{seed};
    const test::Buffer bytes = draw_bytes(generator, 4096);
    Choices choices{bytes};
    Simulation simulation{choices, mishaps};
    ASSERT_NO_THROW(simulation.run());
    inspect(simulation);
  }
}

TEST(SimulatedLink, KeepsEveryPropertyThroughAnyMishaps) {
  std::set<cm::State> states;
  std::set<Outcome> outcomes;
  live(1000, Mishaps::any, [&](Simulation& simulation) {
    for (const End* end : simulation.ends()) {
      states.insert(end->states().begin(), end->states().end());
      outcomes.insert(end->node().end_status().outcome);
    }
  });

  // The lives are as varied as they are meant to be.
  using enum Outcome;
  EXPECT_EQ(states.size(), cm::kStateCount);
  EXPECT_THAT(outcomes, testing::IsSupersetOf({closed, refused, rejected, timed_out, unreachable,
                                               reset, terminated, local_error}));
}

TEST(SimulatedLink, DeliversEveryMessageThroughSplitsDelaysAndLoss) {
  std::size_t messages = 0;
  std::size_t reads = 0;
  live(150, Mishaps::none, [&](Simulation& simulation) {
    ASSERT_NE(simulation.responder(), nullptr);
    End& initiator = simulation.initiator();
    End& responder = *simulation.responder();
    EXPECT_EQ(initiator.node().end_status().outcome, Outcome::closed);
    EXPECT_EQ(responder.node().end_status().outcome, Outcome::closed);
    EXPECT_EQ(responder.application().received().size(), initiator.application().sent().size());
    EXPECT_EQ(initiator.application().received().size(), responder.application().sent().size());
    messages += responder.application().received().size();
    reads += responder.application().reads().size();
  });
  EXPECT_GT(messages, 500);
  EXPECT_GT(reads, 50);
}

}  // namespace
}  // namespace iwarp::fuzz
