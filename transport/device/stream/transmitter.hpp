// The sending direction of a stream: writes batches of FPDUs and completes what TCP has taken.
#pragma once

#include "transport/device/stream/segmenter.hpp"
#include "transport/link/byte_stream.hpp"

namespace iwarp::device {

class Transmitter {
 public:
  Transmitter(StreamState& state, link::ByteStream& stream);

  // Sends until there is nothing left or the stream is full. True if it stopped before that, to
  // give others a turn.
  bool run();
  // Sends the stream's last FPDU, behind whatever FPDU has been begun.
  void send_terminate(const Fault& fault);

  // When a responder that is holding back work will send it although the initiator has not sent.
  std::optional<cm::Time> holding_until() const;
  // When run() has something to do although nothing was posted and nothing has come.
  std::optional<cm::Time> deadline() const;

 private:
  bool is_idle() const;
  bool is_holding() const;
  std::optional<cm::Time> next_rtr_repeat() const;
  void repeat_rtr_if_due();
  bool may_send();
  // False once there is no point in another.
  bool send_batch();
  void commit(const Cursor& cursor, const Cursor& handed_over);
  wire::Framing framing() const;

  StreamState& state_;
  link::ByteStream& stream_;
  Cursor cursor_;
  cm::Time started_;
  bool released_;
  std::size_t rtr_repeats_ = 0;
};

}  // namespace iwarp::device
