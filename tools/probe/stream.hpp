// An accepted connection. Every message that it sends is empty, so none touches the listener's
// memory, and every FPDU that comes is judged.
#pragma once

#include <optional>

#include "cm/mpa_frame.hpp"
#include "tools/probe/channel.hpp"
#include "tools/probe/report.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::tools::probe {

// The ULPDU of a zero-length Write.
Buffer empty_write();

class Stream {
 public:
  Stream(Channel& channel, const cm::MpaFrame& request, const cm::MpaFrame& reply,
         std::chrono::milliseconds timeout, Report& report);

  // Listens for early data during `pause`, sends the RTR if one is due, and then makes up to
  // `reads` Reads, as far as the terms allow. True if one was made, and all were answered.
  bool start(std::chrono::milliseconds pause, int reads);
  // One zero-length Read. True if it was answered.
  bool read();
  // Sends a FIN, and takes what the listener still has to say.
  void finish(Clock::time_point deadline);

  // For the caller to corrupt: the next FPDU, which must be passed to send().
  Buffer frame(Bytes ulpdu);
  void send(Bytes fpdu);

  bool uses_crc() const { return incoming_.crc; }
  // Why nothing more can be read: terminated, closed, garbled or silent.
  std::optional<Answer> ending() const { return ending_; }
  std::optional<wire::Violation> terminate() const { return terminate_; }
  // Once called, a Terminate is no longer held against the listener.
  void expect_terminate() { expects_terminate_ = true; }

 private:
  // Returns how many Reads that took.
  int send_rtr(RtrTypes marked);
  // Takes FPDUs until a Read Response has come, or the stream ends.
  bool await_response(Clock::time_point deadline);
  bool has_agreed_markers();
  void take_violation(wire::Violation violation);
  // True for a Read Response.
  bool take_segment(Bytes ulpdu);
  void take_response(const wire::Segment& segment);
  void take_terminate(const wire::Segment& segment);
  void judge_cause(wire::Violation cause);

  Channel& channel_;
  Report& report_;
  std::chrono::milliseconds timeout_;
  std::optional<cm::MpaFrame::Enhancement> mpa_parameters_;  // the reply's
  bool may_read_;
  wire::Framing outgoing_;
  wire::Framing incoming_;
  std::uint32_t next_read_ = 1;
  bool sent_early_ = false;
  bool expects_terminate_ = false;
  std::optional<Answer> ending_;
  std::optional<wire::Violation> terminate_;
};

}  // namespace iwarp::tools::probe
