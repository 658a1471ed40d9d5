// The sending direction of a stream: writes batches of FPDUs, and reports what has been sent.
#pragma once

#include "transport/channels/iwarp/segmenter.hpp"
#include "transport/link/byte_stream.hpp"

namespace iwarp::channels {

class Transmitter {
 public:
  Transmitter(StreamState& state, link::ByteStream& stream);

  // Sends until there is nothing left or the stream is full. True if it stopped before that, to
  // give others a turn. An acknowledgement goes along with anything, but alone only if asked.
  bool run(bool acknowledges = true);
  // The last FPDUs, whatever the room: the acknowledgement that is owed, and then a Terminate if
  // the stream's error needs one, or else `final_control` if the peer is ours.
  void finish(std::optional<wire::Control::Kind> final_control);
  // At once, whatever the room.
  void send_control(const wire::Control& control);

  // A responder has requests, and the initiator has yet to send.
  bool is_holding() const { return !may_speak_ && has_requests(); }
  // When run() has something to do although nothing was posted and nothing has come.
  std::optional<progress::Time> deadline() const;
  link::InjectedFaults& injected_faults() const { return stream_.injected_faults; }

 private:
  progress::Time now() const { return state_.context.device().scheduler().now(); }
  bool has_requests() const;
  bool has_work(bool acknowledges) const;
  std::optional<progress::Time> holding_until() const;
  std::optional<progress::Time> next_rtr_repeat() const;
  void repeat_rtr_if_due();
  bool may_send();
  // False once there is no point in another.
  bool send_batch();
  void commit(const Cursor& cursor);
  void report_what_has_left();
  wire::Framing framing() const;

  StreamState& state_;
  link::ByteStream& stream_;
  progress::Time started_;
  bool may_speak_;
  bool is_stalled_ = false;  // a strict responder has held a request for long
  std::size_t rtr_repeats_ = 0;

  // Towards another stack.
  std::uint64_t left_ = 0;  // the requests before this have left the host
  std::optional<progress::Time> next_look_;
  progress::Duration look_gap_{};
};

}  // namespace iwarp::channels
