// The table and its vocabulary, read as data.
#include <algorithm>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

bool has_unguarded_row(State state, Input input) {
  return std::ranges::any_of(table_rows(), [=](const RowInfo& row) {
    return row.from == state && row.input == input && row.guard.empty();
  });
}

template <typename Enum>
void expect_numbered_from(unsigned number, std::initializer_list<Enum> enumerators) {
  for (const Enum enumerator : enumerators) EXPECT_EQ(static_cast<unsigned>(enumerator), number++);
}

TEST(Table, DecidesEveryInputInEveryState) {
  for (std::size_t pair = 0; pair < kStateCount * kInputCount; ++pair) {
    const auto state = static_cast<State>(pair / kInputCount);
    const auto input = static_cast<Input>(pair % kInputCount);
    EXPECT_TRUE(has_unguarded_row(state, input) || disposition_without_row(state, input))
        << testing::PrintToString(input) << " is undecided in " << testing::PrintToString(state);
  }
}

TEST(Table, NeverLeavesClosed) {
  EXPECT_EQ(std::ranges::count(table_rows(), State::closed, &RowInfo::from), 0);
}

TEST(Table, NamesGuardsAndActionsAsTheCodeDoes) {
  const auto first_row_for = [](Input input) {
    return *std::ranges::find(table_rows(), input, &RowInfo::input);
  };
  EXPECT_EQ(first_row_for(Input::mpa_reply).guard, "reply_is_usable");
  EXPECT_EQ(first_row_for(Input::mpa_reply).action, "offload");
  EXPECT_EQ(first_row_for(Input::bind).guard, "");
  EXPECT_EQ(first_row_for(Input::bind).action, "");
}

TEST(Vocabulary, StatesHaveIrdmasValues) {
  using enum State;
  expect_numbered_from(0, {unknown,
                           inited,
                           listening,
                           syn_rcvd,
                           syn_sent,
                           one_side_established,
                           established,
                           accepting,
                           mpareq_sent,
                           mpareq_rcvd,
                           mparej_rcvd,
                           offloaded,
                           fin_wait1,
                           fin_wait2,
                           close_wait,
                           time_wait,
                           last_ack,
                           closing,
                           listener_destroyed,
                           closed});
  EXPECT_EQ(kStateCount, 20U);
}

TEST(Vocabulary, CmEventsHaveIrdmasValues) {
  using enum CmEvent;
  expect_numbered_from(0, {unknown, established, mpa_req, mpa_connect, mpa_accept, mpa_reject,
                           mpa_established, connected, reset, aborted});
}

TEST(Vocabulary, IwEventsHaveTheKernelsValues) {
  expect_numbered_from(1, {IwEvent::connect_request, IwEvent::connect_reply, IwEvent::established,
                           IwEvent::disconnect, IwEvent::close});
}

// Traces and JSON carry these words.
TEST(Vocabulary, OutcomesPrintAsTheirNames) {
  std::string names;
  for (std::uint8_t value = 0; value <= 11; ++value) {
    names.append(to_string(Outcome{value})).append(" ");
  }
  EXPECT_EQ(names,
            "open closed refused rejected timed_out unreachable reset terminated protocol_error "
            "not_iwarp local_error unknown ");
}

}  // namespace
}  // namespace iwarp::cm
