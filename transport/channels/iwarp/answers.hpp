// Turns what the peer says of our requests into reports to the Requester: responses, control
// messages and a Terminate. None of these waits for a receive.
#pragma once

#include <optional>

#include "transport/channels/iwarp/stream_state.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::channels {

class Answers {
 public:
  explicit Answers(StreamState& state) : state_{state} {}

  // False if the segment is a request. A violation becomes the stream's error.
  bool take(const wire::Segment& segment, Bytes ulpdu);

  bool is_inside_message() const { return read_offset_ != 0; }

 private:
  using MaybeViolation = std::optional<wire::Violation>;

  bool take_control(const wire::Control& control);
  void take_acknowledgement(std::uint32_t sequence);
  MaybeViolation take_read_response(const wire::Segment& segment);
  MaybeViolation take_atomic_response(const wire::Segment& segment);
  void take_terminate(const wire::Segment& segment);
  std::optional<std::uint64_t> refused_by(const wire::Terminate& terminate) const;
  // That Read is always the first.
  bool awaits_probe() const { return state_.sent.has_probed && state_.responses_received == 0; }

  StreamState& state_;
  std::uint64_t delivered_ = 0;
  std::uint32_t read_offset_ = 0;  // how much of the current Read Response has come
  std::uint32_t atomic_responses_ = 0;
};

}  // namespace iwarp::channels
