// What one side of a captured TCP connection sent, reduced to a few events and counts.
#pragma once

#include <optional>
#include <vector>

#include "tools/explain/captures/fpdu_scanner.hpp"
#include "tools/explain/captures/opening.hpp"
#include "tools/explain/captures/packet.hpp"
#include "tools/explain/captures/reassembler.hpp"
#include "tools/explain/evidence/end.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::tools::captures {

// Something that matters to the connection manager. A side has each at most once.
struct StreamEvent {
  enum class Kind : std::uint8_t { opening, first_fpdu, bad_fpdu, terminate, ack_of_fin, fin, rst };

  Kind kind{};
  Position end = 0;  // a peer that acknowledges this much has seen the event
  Stamp stamp;
  bool inferred = false;
};

// The first FPDU, which may be meant as the ready-to-receive message.
struct FirstMessage {
  wire::SegmentHeader header;
  bool is_empty = false;
  bool has_stag_zero = false;
};

// The segment that was last sent again, while it is not acknowledged.
struct Repeated {
  Position position = 0;
  std::uint64_t size = 0;
  Timestamp since{};
  unsigned times = 0;
};

struct Sent {
  std::optional<Timestamp> first_syn;
  Timestamp last_syn{};
  std::optional<Timestamp> first_ack;  // the first segment that is neither a SYN nor a reset
  std::optional<Timestamp> last_packet;
  std::optional<Timestamp> last_retransmission;  // of data that had not been acknowledged
  std::optional<Repeated> repeated;
  std::optional<std::uint16_t> mss;  // that its SYN announced
  std::vector<StreamEvent> events;   // in the order of the stream

  Opening opening;
  MessageCounts messages;
  std::optional<FirstMessage> first_message;
  std::size_t longest_fpdu = 0;
  bool is_ours = false;                      // it sent control messages
  std::uint64_t fpdus = 0;                   // other than a Terminate
  std::optional<wire::Terminate> terminate;  // not there if the snap length cut it off
  std::optional<wire::Violation> violation;  // the first
  std::uint64_t bytes = 0;                   // whether captured or not
  std::uint64_t bytes_in_holes = 0;
  std::uint64_t bytes_cut_off = 0;
  bool all_headers_seen = true;
  bool stops_inside_message = false;

  const StreamEvent* find(StreamEvent::Kind kind) const;
};

class Side final : Reassembler::Sink, FpduScanner::Sink {
 public:
  Side(const Address& address, Side& peer, ReassemblyBudget& budget)
      : address_{address}, peer_{peer}, reassembler_{*this, budget}, scanner_{*this} {}

  // Whether a SYN with this number can be the one that began this stream.
  bool may_begin_with(cm::SequenceNumber syn) const;
  void add(const Packet& packet);
  // When no more packets will come: first finish_stream() on both sides, then finish_events().
  void finish_stream();
  void finish_events();

  const Address& address() const { return address_; }
  // Complete only once the side is finished.
  const Sent& sent() const { return sent_; }
  bool shows_fpdus() const { return scanner_.is_fpdu_stream(); }
  bool has_closed() const { return fin_.has_value(); }
  bool has_reset() const { return rst_.has_value(); }

 private:
  bool is_foreign() const { return sent_.opening.status() == Opening::Status::foreign; }
  Position locate(cm::SequenceNumber number);
  void begin_at(Position position);
  void add_retransmission(const Piece& piece);
  void add_reset(const Packet& packet);

  void take(const Piece& piece) override;
  void take_opening(Piece& piece);
  void start_scanner(Bytes first_bytes);
  void take_segment(const wire::Segment& segment) override;
  void take_violation(wire::Violation violation) override;
  void record_once(StreamEvent::Kind kind, bool inferred = false);

  Address address_;
  Side& peer_;
  Sent sent_;

  std::optional<cm::SequenceNumber> origin_;  // of position 0
  std::optional<Position> start_;             // of the first byte, if a SYN has shown it
  Position furthest_ = 0;
  Stamp highest_ack_;
  std::optional<StreamEvent> fin_;
  std::optional<StreamEvent> rst_;

  Reassembler reassembler_;
  FpduScanner scanner_;
  bool scanner_is_due_ = false;  // the MPA frame is complete, and nothing has followed yet
  StreamEvent piece_;            // the end and the stamp of the piece being taken
};

}  // namespace iwarp::tools::captures
