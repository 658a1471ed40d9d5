// Drives one node on a fake clock. Each line of a script is an input and the whole reaction to it:
//
//   Script s{State::fin_wait2};
//   s.peer_sends(Input::fin).expect(State::time_wait, {send_ack});
//   s.wait(100ms).expect(State::closed);
//
// Whatever a line does not list must not happen, and a line without an expectation does not
// compile cleanly.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <initializer_list>
#include <source_location>
#include <string>

#include "cm/node.hpp"
#include "tests/cm/frames.hpp"

namespace iwarp::cm {

using namespace std::chrono_literals;
using namespace test;
using enum Command;

// GoogleTest finds these by name.
void PrintTo(State state, std::ostream* out);
void PrintTo(Input input, std::ostream* out);

// Anything that a step gives out. An Outcome means that this step decides how the connection ends.
struct Output {
  Output(Command command);
  Output(CmEvent event);
  Output(IwEvent event);
  Output(Outcome outcome);

  std::string name;
};

class [[nodiscard]] Reaction {
 public:
  using Line = std::source_location;

  explicit Reaction(std::optional<Step> step = {}, Outcome outcome = Outcome::open)
      : step_{std::move(step)}, outcome_{outcome} {}

  // A row is taken. The outputs are in order: commands, CM event, IW events, outcome.
  void expect(State next, std::initializer_list<Output> outputs = {},
              Line line = Line::current()) const;
  // No row is taken, and nothing comes out.
  void expect_ignored(Line line = Line::current()) const;
  void expect_refused(Line line = Line::current()) const;
  // Time passed and no deadline came.
  void expect_silence(Line line = Line::current()) const;

 private:
  std::string describe() const;
  void compare_with(const std::string& expected, Line line) const;

  std::optional<Step> step_;
  Outcome outcome_;
};

class Script {
 public:
  // A node that has just reached `start` by the ordinary way. Where both roles pass through a
  // state, it is the initiator.
  explicit Script(State start = State::unknown, const Settings& settings = {});

  Reaction app_calls(Input call, const ConnParam& offer = {.ird = 4, .ord = 4});
  Reaction peer_sends(Input segment);
  Reaction peer_sends(Bytes data);
  // From the link or the data path.
  Reaction driver_reports(Input input);
  Reaction link_fails(int error);
  // The deadline may fall at the very end of the wait, and not earlier.
  Reaction wait(Duration duration, Reaction::Line line = Reaction::Line::current());

  const Node& node() const { return node_; }
  // The bytes of the latest send_frame.
  Buffer sent_frame() const { return node_.own_frame().value().emit(); }
  // What the node left of the peer's latest data.
  const Buffer& unread() const { return unread_; }

 private:
  Reaction react(const Step& step) const { return Reaction{step, node_.end_status().outcome}; }

  Node node_;
  Time now_{1h};
  Buffer unread_;
};

// For scripts that hold in several states.
class InEachState : public testing::TestWithParam<State> {
 protected:
  Script s{GetParam()};
};

}  // namespace iwarp::cm
