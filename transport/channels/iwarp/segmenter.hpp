// Cuts released requests, owed responses and control messages into DDP segments, and frames them
// into a batch.
//
// All that it has done is in a Cursor. The transmitter keeps the cursor of the last FPDU that the
// stream took and drops the rest of the batch, so no pointer into a region outlives a write.
#pragma once

#include <boost/container/static_vector.hpp>

#include "transport/channels/iwarp/stream_state.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::channels {

class Segmenter {
 public:
  Segmenter(StreamState& state, wire::FpduBatch& batch, std::size_t max_ulpdu)
      : state_{state}, batch_{batch}, max_ulpdu_{max_ulpdu}, cursor_{state.sent} {
    cursor_.position = std::max(cursor_.position, state.requester.oldest());
  }

  // These are false if there is nothing that may be sent now, or the batch is full.
  bool add_segment();
  // The greeting, an acknowledgement or a change of readiness.
  bool add_due_control();
  bool add_control(const wire::Control& control) { return add_message(control.emit(), {}); }
  const Cursor& cursor() const { return cursor_; }

 private:
  bool may_send_request() const;
  bool is_below_ord() const;
  bool add_rtr();
  bool add_empty_read(Stag stag, std::uint64_t offset);
  bool add_response(const OwedResponse& response);
  bool add_request(core::PostedSend& posted);
  bool add_step(core::PostedSend& posted);
  bool add_read_request(core::PostedSend& posted);
  bool add_atomic_request(core::PostedSend& posted);
  bool add_immediate(const SendRequest& request, bool of_next_send);
  bool add_payload(const core::PostedSend& posted, wire::Opcode opcode);

  // A whole message of one segment.
  bool add_message(wire::SegmentHeader header, Bytes payload);
  // How much of what is left of a message its next segment carries. Empty if there is no room.
  std::optional<std::size_t> share_of(wire::Opcode opcode, std::size_t left,
                                      std::size_t slices) const;
  // `done` is how much of the message's `length` is in earlier segments. It becomes 0 at the end.
  template <typename AddPayload>
  void frame(wire::SegmentHeader header, std::size_t share, std::size_t length, std::uint32_t& done,
             AddPayload add_bytes);
  std::uint32_t& messages_sent(wire::Opcode opcode);

  StreamState& state_;
  wire::FpduBatch& batch_;
  std::size_t max_ulpdu_;
  Cursor cursor_;
  boost::container::static_vector<core::Pin, 128> pins_;  // on what the batch borrows
};

}  // namespace iwarp::channels
