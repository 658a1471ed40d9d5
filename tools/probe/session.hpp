// Makes the connections, one after another, and keeps transient refusals out of the findings.
//
// The control is the first request that the listener accepted. A check changes one thing in it. A
// refusal counts only if it comes twice and the control is then answered as before; otherwise it
// could be that of an application that is busy, or on its way out.
#pragma once

#include <functional>
#include <stdexcept>

#include "tools/probe/opening.hpp"
#include "tools/probe/settings.hpp"
#include "tools/probe/stream.hpp"

namespace iwarp::tools::probe {

// No further check can be trusted, but what was found so far stands.
class Stopped : public std::runtime_error {
  using runtime_error::runtime_error;
};

// What to do on one connection.
struct Plan {
  cm::MpaFrame request;
  bool split = false;
  int reads = 1;
  // Runs once the Reads have been answered.
  std::function<void(Stream&)> then;
};

struct Exchange {
  Opening opening;
  Clock::duration setup_time{};  // from the SYN to the reply's last byte
  bool reads_answered = false;
};

struct Trial : Exchange {
  bool accepted() const { return opening.answer == Answer::accepted; }

  // Rejected or closed, and surely for what the plan changed.
  std::optional<Answer> refusal;
};

class Session {
 public:
  Session(Target target, const Settings& settings, Report& report)
      : target_{std::move(target)}, settings_{settings}, report_{report} {}

  // Comes first. Throws std::runtime_error if there is no sign of an iWARP listener.
  void find_control();
  const cm::MpaFrame& control() const { return control_; }
  // False if the control is only the first request that was answered, with a reject.
  bool accepts() const { return control_answer_ == Answer::accepted; }
  // Throws Stopped unless the control is answered as at first.
  Exchange repeat_control();

  Trial attempt(const Plan& plan);
  // Sends bytes that are no legal request, and judges nothing.
  Opening attempt_malformed(Bytes request);

  Report& report() { return report_; }

 private:
  Channel connect();
  Exchange exchange(const Plan& plan);
  void send_request(const Channel& channel, const Plan& plan) const;
  void exchange_fpdus(Channel& channel, const Plan& plan, Exchange& exchange);
  void observe(const cm::MpaFrame& request, const Opening& opening);
  void observe_mpa_parameters(const cm::MpaFrame& request, const cm::MpaFrame& reply);
  void require_iwarp(const Opening& opening) const;
  bool is_refusal(Answer answer) const;
  Clock::time_point closing_deadline() const;

  Target target_;
  Settings settings_;
  Report& report_;
  bool has_spoken_mpa_ = false;
  cm::MpaFrame control_;
  std::optional<Answer> control_answer_;
};

// The three forms of a request.
cm::MpaFrame peer_to_peer_request(bool crc, RtrTypes rtr = {true, true, true});
cm::MpaFrame client_server_request(bool crc);
cm::MpaFrame plain_request(bool crc, std::uint8_t revision = 1);

}  // namespace iwarp::tools::probe
