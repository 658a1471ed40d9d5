// Everything a node knows besides its state. Guards read it and actions change it.
#pragma once

#include <chrono>
#include <optional>

#include "cm/mpa_negotiation.hpp"
#include "cm/step.hpp"

namespace iwarp::cm {

// The driver owns the clock; only its types appear here.
using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

struct Settings {
  MpaPolicy mpa;
  Duration peer_timeout = std::chrono::seconds{10};
  // In its place, for the MPA reply and the ready-to-receive message.
  std::optional<Duration> reply_timeout;
  // For the local application's accept or reject.
  Duration answer_timeout = std::chrono::seconds{60};
  Duration time_wait = std::chrono::milliseconds{100};
  // How long a refused connect is tried again, for programs that connect before the peer listens.
  Duration refusal_grace = std::chrono::milliseconds{500};
};

struct Context {
  Settings settings;
  Role role = Role::initiator;

  // The input being handled.
  Time now{};
  const ConnParam* new_offer = nullptr;
  int link_error = 0;
  Step* step = nullptr;

  ConnParam offer;
  std::optional<MpaFrame> own_frame;
  MpaReader reader;
  MpaParameters mpa_parameters;
  std::optional<Disagreement> disagreement;

  std::uint8_t revision = 0;  // of the current attempt
  bool was_reset = false;     // an earlier attempt reached the peer and was cut off
  unsigned refusals = 0;
  Time retry_until{};
  std::optional<Time> retry_at;

  bool result_is_due = false;  // the application awaits the end of its connect or accept
  EndStatus end_status;
  std::optional<Time> deadline;

  void command(Command what) const { step->commands.push_back(what); }
  // Only the first counts.
  void set_end_status(const EndStatus& cause);
  // Ends the application's connect or accept, as `end_status` says.
  void report_result();
  // Sets the deadline of the state that is being entered.
  void enter(State state);
};

}  // namespace iwarp::cm
