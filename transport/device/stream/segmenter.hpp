// Cuts posted requests and owed responses into DDP segments, and frames them into a batch.
//
// All that it has done is in a Cursor. The transmitter keeps the cursor of the last FPDU that the
// stream took and drops the rest of the batch, so no pointer into a region outlives a write.
#pragma once

#include <boost/container/static_vector.hpp>

#include "transport/device/stream/stream_state.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::device {

struct Cursor {
  enum class Source : std::uint8_t { rtr, send_queue, responses };

  std::uint64_t stream_offset = 0;
  std::uint64_t position = 0;         // in the send queue
  std::uint32_t answered = 0;         // of the owed responses
  std::uint32_t offset = 0;           // in the message that is under way
  Source source = Source::responses;  // of that message, or else of the last one
  bool second_message = false;        // of a request that makes two

  // Messages sent so far on the untagged queues.
  std::uint32_t sends = 0;
  std::uint32_t requests = 0;
  std::uint32_t atomic_responses = 0;
};

class Segmenter {
 public:
  Segmenter(StreamState& state, wire::FpduBatch& batch, std::size_t max_ulpdu, const Cursor& from)
      : state_{state}, batch_{batch}, max_ulpdu_{max_ulpdu}, cursor_{from} {}

  // False if there is nothing that may be sent now, the batch is full or the stream has a fault.
  bool add_segment();
  const Cursor& cursor() const { return cursor_; }

 private:
  bool send_queue_is_ready();
  bool add_rtr();
  bool add_empty_read();
  bool add_response(const OwedResponse& response);
  bool add_request(PostedSend& posted);
  bool add_read_request(PostedSend& posted);
  bool add_atomic_request(PostedSend& posted);
  bool add_immediate(const SendRequest& request, bool of_next_send);
  bool add_payload(PostedSend& posted, wire::Opcode opcode);
  bool sink_is_usable(PostedSend& posted);
  bool fail_locally(PostedSend& posted, Status status);

  // A whole message of one segment.
  bool add_message(wire::SegmentHeader header, Bytes payload);
  // How much of a message its next segment carries. Empty if the batch has no room for that.
  std::optional<std::size_t> share_of(wire::Opcode opcode, std::size_t length,
                                      std::size_t slices) const;
  void begin(wire::SegmentHeader header, std::size_t share, std::size_t length);
  void finish(wire::Opcode opcode, std::size_t share, std::size_t length);
  std::uint32_t& messages_sent(wire::Opcode opcode);

  StreamState& state_;
  wire::FpduBatch& batch_;
  std::size_t max_ulpdu_;
  Cursor cursor_;
  boost::container::static_vector<Pin, 128> pins_;  // on what the batch borrows
};

}  // namespace iwarp::device
