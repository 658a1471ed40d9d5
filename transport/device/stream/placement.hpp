// Gives each arriving DDP segment its effect: bytes in a region, a completion or an owed response.
// Everything in a segment is the peer's word, and is checked before anything is touched.
#pragma once

#include <array>
#include <optional>

#include "transport/device/stream/stream_state.hpp"
#include "transport/wire/ddp.hpp"

namespace iwarp::device {

class Placement {
 public:
  explicit Placement(StreamState& state) : state_{state} {}

  // False if the segment must wait for a receive to be posted; give it again then.
  // A violation becomes the stream's fault.
  bool deliver(Bytes ulpdu);

  bool is_inside_message() const {
    return send_offset_ != 0 || read_offset_ != 0 || write_size_ != 0;
  }

 private:
  using Verdict = std::optional<wire::Violation>;

  bool needs_receive(const wire::Segment& segment) const;
  bool belongs_to_next_send(Bytes immediate) const;
  Verdict check_sequence(const wire::SegmentHeader& header) const;
  Verdict dispatch(const wire::Segment& segment);
  Verdict take_rtr(const wire::Segment& segment);
  Verdict place_write(const wire::Segment& segment);
  Verdict place_send(const wire::Segment& segment);
  Verdict take_immediate(const wire::Segment& segment);
  Verdict take_read_request(const wire::Segment& segment);
  Verdict take_atomic_request(const wire::Segment& segment);
  Verdict place_read_response(const wire::Segment& segment);
  Verdict place_atomic_response(const wire::Segment& segment);
  void take_terminate(const wire::Segment& segment);

  bool has_room_for_request(bool is_empty_read);
  bool scatter(const Requester& owner, std::span<const Slice> slices, std::size_t offset,
               Bytes bytes) const;
  Verdict fail_receive(Status status, wire::Violation violation);
  void finish_request();

  StreamState& state_;
  std::array<std::uint32_t, wire::kQueueCount> messages_received_{};
  std::uint32_t send_offset_ = 0;  // how much of the current Send has come
  std::uint32_t read_offset_ = 0;  // and of the current Read Response
  std::uint32_t write_size_ = 0;   // and of the current Write
  std::uint32_t last_write_size_ = 0;
  std::optional<std::uint32_t> immediate_of_next_send_;
};

}  // namespace iwarp::device
