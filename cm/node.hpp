// One connection in the connection manager. Inputs and the time go in; a Step and a deadline come
// out. A driver supplies the sockets, the clock and the locking.
#pragma once

#include <optional>

#include "cm/context.hpp"
#include "cm/machine.hpp"

namespace iwarp::cm {

inline std::optional<Time> earliest(std::optional<Time> a, std::optional<Time> b) {
  return a && (!b || *a < *b) ? a : b;
}

class Node {
 public:
  explicit Node(const Settings& settings) : context_{.settings = settings}, machine_{context_} {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  // For the inputs that carry nothing.
  Step handle(Input input, Time now);
  // For connect, accept and reject.
  Step handle(Input input, const ConnParam& offer, Time now);
  // Input::link_error, with an errno value.
  Step handle_link_error(int error, Time now);
  // TCP data. Takes the bytes of an awaited MPA frame off the front; the rest is the data path's.
  Step handle_data(Bytes& data, Time now);

  State state() const { return state_; }
  // When to give it Input::timeout.
  std::optional<Time> deadline() const { return context_.deadline; }
  // The peer is making progress, so the state's time begins anew.
  void restart_timer(Time now);
  bool awaits_frame() const;

  Role role() const { return context_.role; }
  const EndStatus& end_status() const { return context_.end_status; }
  const std::optional<MpaFrame>& own_frame() const { return context_.own_frame; }
  const std::optional<MpaFrame>& peer_frame() const { return context_.reader.frame(); }
  const MpaReader& reader() const { return context_.reader; }
  const MpaParameters& mpa_parameters() const { return context_.mpa_parameters; }
  std::optional<Disagreement> disagreement() const { return context_.disagreement; }
  // How often the connect was refused and tried again.
  unsigned refusals() const { return context_.refusals; }

 private:
  Context context_;
  Machine machine_;
  State state_ = State::unknown;  // the machine's, which the data path asks for too often
};

}  // namespace iwarp::cm
