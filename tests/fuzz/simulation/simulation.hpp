// The life of one connection: an initiator, a listener, and a responder for each attempt that
// reaches it. What the applications do and what the network does are all choices.
#pragma once

#include <map>

#include "tests/fuzz/simulation/end.hpp"

namespace iwarp::fuzz {

class Simulation {
 public:
  // Without mishaps the applications make no mistake and the network loses only what TCP can mend.
  enum class Mishaps : bool { none, any };

  Simulation(Choices& choices, Mishaps mishaps);

  // Throws BrokenProperty.
  void run();

  End& initiator() { return initiator_; }
  // Of the initiator's last attempt, or null.
  End* responder();
  std::vector<End*> ends();

 private:
  End::Setup choose_setup();
  bool has_mishap(std::size_t cases) { return mishaps_ == Mishaps::any && choices_.one_in(cases); }
  void take_turn();
  void act(End& end, End& peer);
  void cause_mishap(End& end);
  void answer_request(End& end);
  void run_until(std::optional<cm::Time> limit);
  void deliver(const cm::TcpSegment& segment);
  void close_at_exit();
  void check_end(End& end);
  void check_data(End& end, End& peer);

  Choices& choices_;
  Mishaps mishaps_;
  // Of both ends, since a strict one takes a Send with immediate data for two messages.
  bool strict_;
  Network network_;
  End::Setup listener_;
  cm::Time listens_from_;
  End initiator_;
  std::map<std::uint16_t, End> responders_;  // by the initiator's port
};

}  // namespace iwarp::fuzz
