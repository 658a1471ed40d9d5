// Turns the segments of the peer's requests into calls of the Responder, in order, and checks what
// DDP and RDMAP require of them on the way.
#pragma once

#include <optional>

#include "transport/channels/iwarp/stream_state.hpp"

namespace iwarp::channels {

class Placement {
 public:
  Placement(StreamState& state, core::Channel& channel) : state_{state}, channel_{channel} {}

  // False if the segment must wait for a receive to be posted; give it again then.
  // A violation or a refusal becomes the stream's error.
  bool deliver(const wire::Segment& segment, Bytes ulpdu);
  // For the responder's first segment, if an RTR was agreed.
  void take_rtr(const wire::Segment& segment, Bytes ulpdu);

  bool is_inside_message() const { return send_offset_ != 0 || write_size_ != 0; }

 private:
  using MaybeViolation = std::optional<wire::Violation>;

  MaybeViolation check(const wire::Segment& segment) const;
  bool has_room_for_response(bool is_empty_read) const;
  void owe(const OwedResponse& response);
  bool belongs_to_next_send(Bytes immediate) const;

  core::Verdict dispatch(const wire::Segment& segment);
  core::Verdict place_write(const wire::Segment& segment);
  core::Verdict place_send(const wire::Segment& segment);
  core::Verdict take_immediate(const wire::Segment& segment);
  core::Verdict take_read_request(const wire::Segment& segment);
  core::Verdict take_atomic_request(const wire::Segment& segment);

  StreamState& state_;
  core::Channel& channel_;
  std::uint32_t sends_received_ = 0;
  std::uint32_t requests_received_ = 0;
  std::uint32_t send_offset_ = 0;  // how much of the current Send has come
  std::uint32_t write_size_ = 0;   // and of the current Write
  std::uint32_t last_write_size_ = 0;
  bool write_has_immediate_ = false;
  std::optional<std::uint32_t> immediate_of_next_send_;
};

}  // namespace iwarp::channels
