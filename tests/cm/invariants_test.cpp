// What holds whatever happens. These tests know nothing of the table: they try every stimulus in
// every situation that they can bring about.
#include <cerrno>
#include <set>
#include <tuple>
#include <vector>

#include "tests/cm/script.hpp"

namespace iwarp::cm {
namespace {

struct Stimulus {
  Input input;
  Buffer bytes;  // TCP data, or a call's private data
};
using History = std::vector<const Stimulus*>;

const Stimulus kAbort{Input::abort};
const Stimulus kTimeout{Input::timeout};
const std::vector<Stimulus> kStimuli{
    {Input::bind},
    {Input::connect},
    {Input::connect, pattern(513)},
    {Input::listen},
    {Input::accept},
    {Input::accept, pattern(513)},
    {Input::reject},
    {Input::reject, pattern(513)},
    {Input::disconnect},
    {Input::abort},
    {Input::listener_closed},
    {Input::exit},
    {Input::syn},
    {Input::syn_ack},
    {Input::ack},
    {Input::ack_sent},
    {Input::fin},
    {Input::rst},
    {Input::link_error},
    {Input::rtr},
    {Input::terminate},
    {Input::timeout},
    {Input::data, kRequest},
    {Input::data, kRevision1Request},
    {Input::data, kReply},
    {Input::data, kRevision1Reply},
    {Input::data, kReplyWantingSendRtr},
    {Input::data, kRejection},
    {Input::data, ascii("GET /")},
};

// A node, with a record of what it has given out.
class Life {
 public:
  explicit Life(const History& history) {
    for (const Stimulus* stimulus : history) apply(*stimulus);
  }

  Step apply(const Stimulus& stimulus) {
    const Step step = feed(stimulus);
    if (step.row && (step.input == Input::connect || step.input == Input::accept)) {
      dialogue += "call ";
    }
    for (const IwEvent event : step.iw_events) dialogue += word_for(event);
    for (const Command command : step.commands) {
      if (command == start_stream) stream += "start ";
      if (command == stop_stream) stream += "stop ";
    }
    if (step.new_end_status) ++end_statuses;
    steps_.emplace_back(step.from, step.input);
    return step;
  }

  // Everything that can be seen from outside.
  auto observed() const {
    return std::tuple{node.state(),
                      node.deadline(),
                      node.role(),
                      node.end_status().outcome,
                      node.own_frame(),
                      node.peer_frame(),
                      node.mpa_parameters(),
                      node.refusals(),
                      dialogue,
                      stream,
                      end_statuses};
  }

  std::string story() const { return "after " + testing::PrintToString(steps_); }

  Node node{Settings{}};
  std::string dialogue;  // with the application
  std::string stream;
  int end_statuses = 0;

 private:
  Step feed(const Stimulus& stimulus) {
    now_ += 1ms;
    Bytes data = stimulus.bytes;
    switch (stimulus.input) {
      case Input::data: return node.handle_data(data, now_);
      case Input::link_error: return node.handle_link_error(ENETDOWN, now_);
      case Input::timeout: now_ = node.deadline().value_or(now_); break;
      default: break;
    }
    return node.handle(stimulus.input, {.private_data = stimulus.bytes}, now_);
  }

  const char* word_for(IwEvent event) const {
    switch (event) {
      case IwEvent::connect_request: return "request ";
      case IwEvent::disconnect: return "disconnect ";
      case IwEvent::close: return "close ";
      default: return node.end_status().error == 0 ? "success " : "failure ";
    }
  }

  Time now_{};
  std::vector<std::pair<State, Input>> steps_;
};

// One history for each situation: the last row taken, and what the node has concluded and said.
std::vector<History> explore() {
  std::vector<History> histories{{}};
  std::set<std::tuple<std::size_t, Outcome, std::string, int, bool>> seen;
  for (std::size_t next = 0; next < histories.size(); ++next) {
    for (const Stimulus& stimulus : kStimuli) {
      Life life{histories[next]};
      const Step step = life.apply(stimulus);
      if (!step.row) continue;
      const Node& node = life.node;
      const int revision = node.own_frame() ? node.own_frame()->revision : 0;
      // The cut keeps the search finite if a fault lets the dialogue go on for ever.
      if (seen.emplace(*step.row, node.end_status().outcome, life.dialogue.substr(0, 50), revision,
                       node.refusals() > 0)
              .second) {
        histories.push_back(histories[next]);
        histories.back().push_back(&stimulus);
      }
    }
  }
  return histories;
}

class Always : public testing::Test {
 protected:
  static const std::vector<History>& histories() {
    static const std::vector<History> kHistories = explore();
    return kHistories;
  }
};

TEST_F(Always, EveryStateHasAJob) {
  std::set<State> reached;
  for (const History& history : histories()) reached.insert(Life{history}.node.state());
  EXPECT_EQ(reached.size(), 20U) << testing::PrintToString(reached);
}

TEST_F(Always, TheMachineDoesWhatTheListingSays) {
  for (const History& history : histories()) {
    for (const Stimulus& stimulus : kStimuli) {
      Life life{history};
      const Step step = life.apply(stimulus);
      if (step.row) {
        const RowInfo& row = table_rows()[*step.row];
        ASSERT_EQ(std::tie(step.from, step.input, step.to), std::tie(row.from, row.input, row.to));
      } else {
        ASSERT_EQ(step.disposition, disposition_without_row(step.from, step.input)) << life.story();
      }
    }
  }
}

TEST_F(Always, AnIgnoredOrRefusedInputChangesNothing) {
  for (const History& history : histories()) {
    for (const Stimulus& stimulus : kStimuli) {
      Life life{history};
      const auto before = life.observed();
      const Step step = life.apply(stimulus);
      if (step.disposition == Disposition::taken) continue;
      ASSERT_TRUE(life.observed() == before) << life.story();
      ASSERT_TRUE(step.commands.empty() && !step.cm_event) << life.story();
    }
  }
}

TEST_F(Always, ANodeThatWaitsIsClosedByTimeoutsAlone) {
  for (const History& history : histories()) {
    Life life{history};
    const State state = life.node.state();
    const bool is_unused =
        life.dialogue.empty() &&
        (state == State::unknown || state == State::inited || state == State::listening);
    if (is_unused || state == State::offloaded) {
      ASSERT_FALSE(life.node.deadline()) << life.story();
      continue;
    }
    // A pending retry takes two: one sends the SYN, and the next gives up on it.
    for (int i = 0; i < 2 && life.node.deadline(); ++i) life.apply(kTimeout);
    ASSERT_EQ(life.node.state(), State::closed) << life.story();
    ASSERT_FALSE(life.node.deadline()) << life.story();
  }
}

TEST_F(Always, ACallGetsOneResultAndAConnectionOneClose) {
  std::set<std::string> dialogues;
  for (const History& history : histories()) {
    Life life{history};
    life.apply(kAbort);
    dialogues.insert(life.dialogue);
  }
  EXPECT_EQ(dialogues, (std::set<std::string>{
                           "",
                           "call failure ",
                           "call success close ",
                           "call success disconnect close ",
                           "request ",
                           "request call failure ",
                           "request call success close ",
                           "request call success disconnect close ",
                       }));
}

TEST_F(Always, ANodeEndsWithOneEndStatusAndNoRunningStream) {
  for (const History& history : histories()) {
    Life life{history};
    life.apply(kAbort);
    ASSERT_EQ(life.node.state(), State::closed) << life.story();
    ASSERT_EQ(life.end_statuses, 1) << life.story();
    const EndStatus& end_status = life.node.end_status();
    ASSERT_EQ(end_status.error == 0, end_status.outcome == Outcome::closed) << life.story();
    ASSERT_STRNE(end_status.reason, "") << life.story();
    ASSERT_TRUE(life.stream.empty() || life.stream == "start stop ") << life.story();
  }
}

}  // namespace
}  // namespace iwarp::cm
