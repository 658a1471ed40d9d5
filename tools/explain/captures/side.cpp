#include "tools/explain/captures/side.hpp"

#include <algorithm>
#include <utility>

#include "transport/wire/control.hpp"
#include "transport/wire/rdmap.hpp"

namespace iwarp::tools::captures {
namespace {

// How far a SYN may be behind packets that overtook it, and a reset away from the stream.
constexpr Position kNearStart = Position{1} << 16;
constexpr Position kNearStream = Position{1} << 24;
// How much of a stream with no MPA frame is searched for FPDUs.
constexpr std::uint64_t kLongestSearch = 1 << 20;
constexpr std::size_t kTerminateControlSize = 4;

void count(MessageCounts& counts, wire::Opcode opcode) {
  switch (opcode) {
    case wire::Opcode::write: ++counts.write; break;
    case wire::Opcode::read_request: ++counts.read_request; break;
    case wire::Opcode::read_response: ++counts.read_response; break;
    case wire::Opcode::send:
    case wire::Opcode::send_invalidate:
    case wire::Opcode::send_solicited:
    case wire::Opcode::send_solicited_invalidate: ++counts.send; break;
    default: break;
  }
}

FirstMessage as_first_message(const wire::Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  if (header.opcode != wire::Opcode::read_request) {
    return {header, segment.payload.empty(),
            header.opcode == wire::Opcode::write && header.stag == Stag{}};
  }
  const auto read = wire::ReadRequest::parse(segment.payload);
  return {header, !read || read->size == 0,
          read && (read->sink_stag == Stag{} || read->source_stag == Stag{})};
}

}  // namespace

const StreamEvent* Sent::find(StreamEvent::Kind kind) const {
  const auto event = std::ranges::find(events, kind, &StreamEvent::kind);
  return event == events.end() ? nullptr : &*event;
}

bool Side::may_begin_with(cm::SequenceNumber syn) const {
  if (!origin_) return true;
  const Position position = syn + 1 - *origin_;
  return start_ ? position == *start_ : position <= 0 && position > -kNearStart;
}

void Side::add(const Packet& packet) {
  const cm::TcpSegment& segment = packet.segment;
  sent_.last_packet = packet.time;
  if (segment.rst) return add_reset(packet);

  const Position position = locate(segment.sequence + (segment.syn ? 1 : 0));
  if (segment.syn) {
    if (!sent_.first_syn) sent_.first_syn = packet.time;
    sent_.last_syn = packet.time;
    sent_.mss = segment.mss;
    begin_at(position);
  } else if (!sent_.first_ack) {
    sent_.first_ack = packet.time;
  }
  Stamp stamp{packet.time};
  if (segment.acknowledgement) {
    stamp.acknowledged = peer_.locate(*segment.acknowledgement);
    if (segment.syn) peer_.begin_at(stamp.acknowledged);
    if (stamp.acknowledged > highest_ack_.acknowledged) highest_ack_ = stamp;
  }

  const Piece piece{position, segment.payload, packet.cut_off, stamp};
  if (segment.fin && !fin_) fin_ = StreamEvent{StreamEvent::Kind::fin, piece.end() + 1, stamp};
  const Position earlier = std::exchange(furthest_, std::max(furthest_, piece.end()));
  if (piece.end() == position) return;
  if (piece.end() <= earlier && piece.end() > peer_.highest_ack_.acknowledged)
    add_retransmission(piece);
  // A side that goes on sending was not the source of the reset.
  if (rst_ && piece.end() > rst_->end) rst_.reset();
  // Waiting for more of another protocol would only use up the budget.
  if (is_foreign()) reassembler_.skip_to(position, stamp);
  reassembler_.add(piece, peer_.highest_ack_.acknowledged);
}

Position Side::locate(cm::SequenceNumber number) {
  if (!origin_) origin_ = number;
  return reassembler_.next() + (number - (*origin_ + reassembler_.next()));
}

void Side::begin_at(Position position) {
  if (start_ || sent_.bytes != 0) return;
  start_ = position;
  reassembler_.start_at(position);
}

void Side::add_retransmission(const Piece& piece) {
  sent_.last_retransmission = piece.stamp.time;
  if (piece.position > peer_.highest_ack_.acknowledged) return;
  std::optional<Repeated>& repeated = sent_.repeated;
  if (!repeated || repeated->position != piece.position)
    repeated = {.position = piece.position, .since = piece.stamp.time};
  repeated->size = piece.bytes.size() + piece.lacking;
  ++repeated->times;
}

void Side::add_reset(const Packet& packet) {
  const Position position = origin_ ? locate(packet.segment.sequence) : 0;
  if (rst_ || std::abs(position - furthest_) > kNearStream) return;
  rst_ = StreamEvent{StreamEvent::Kind::rst, std::max(position, furthest_), {packet.time}};
}

void Side::finish_stream() {
  reassembler_.flush();
  const Stamp& received = peer_.highest_ack_;
  const Position known_end = std::max(furthest_, received.acknowledged);
  // No MPA frame or FPDU is one byte long, but a FIN is.
  if (!fin_ && known_end == reassembler_.next() + 1) {
    const Timestamp time = received.acknowledged == known_end ? received.time : *sent_.last_packet;
    fin_ = StreamEvent{StreamEvent::Kind::fin, known_end, {time}, true};
  }
  const Stamp latest{sent_.last_packet.value_or(received.time), highest_ack_.acknowledged};
  reassembler_.skip_to(fin_ ? fin_->end - 1 : known_end, fin_ ? fin_->stamp : latest);

  sent_.bytes_in_holes = is_foreign() ? 0 : reassembler_.holes();
  sent_.bytes_cut_off -= reassembler_.holes();
  if (sent_.repeated && received.acknowledged > sent_.repeated->position) sent_.repeated.reset();
  sent_.longest_fpdu = scanner_.longest_fpdu();
  sent_.all_headers_seen = !scanner_.has_missed_some();
  sent_.stops_inside_message =
      scanner_.is_inside_fpdu() || (sent_.stops_inside_message && sent_.all_headers_seen);
}

void Side::finish_events() {
  std::vector<StreamEvent>& events = sent_.events;
  if (fin_) events.push_back(*fin_);
  if (peer_.fin_ && highest_ack_.acknowledged >= peer_.fin_->end) {
    const auto later = std::ranges::find_if(events, [this](const StreamEvent& event) {
      return event.stamp.acknowledged >= peer_.fin_->end;
    });
    const Position end = later == events.end() ? INT64_MAX : later->end;
    events.insert(later, {StreamEvent::Kind::ack_of_fin, end, highest_ack_});
  }
  if (rst_)
    events.push_back(
        {StreamEvent::Kind::rst, INT64_MAX, {rst_->stamp.time, highest_ack_.acknowledged}});
}

void Side::take(const Piece& piece) {
  sent_.bytes += piece.bytes.size() + piece.lacking;
  sent_.bytes_cut_off += piece.lacking;
  piece_ = {.end = piece.end(), .stamp = piece.stamp};

  Piece rest = piece;
  if (sent_.opening.status() == Opening::Status::awaited) take_opening(rest);
  if (is_foreign() || (rest.bytes.empty() && rest.lacking == 0)) return;
  if (std::exchange(scanner_is_due_, false)) start_scanner(rest.bytes);

  const bool is_iwarp =
      sent_.opening.frame() || shows_fpdus() || peer_.shows_fpdus() || peer_.sent_.opening.frame();
  if (is_iwarp || sent_.bytes - piece.bytes.size() < kLongestSearch) scanner_.scan(rest.bytes);
  if (rest.lacking == 0) return;
  scanner_.skip(rest.lacking);
  if (sent_.opening.frame() && scanner_.has_missed_some())
    record_once(StreamEvent::Kind::first_fpdu, true);
}

void Side::take_opening(Piece& piece) {
  Opening& opening = sent_.opening;
  const Position piece_end = piece.end();
  opening.read(piece.bytes);
  if (opening.status() == Opening::Status::awaited && piece.lacking != 0) {
    piece.lacking -= opening.skip(piece.lacking);
  }
  if (opening.status() == Opening::Status::awaited) return;
  // Without its SYN, these need not be the first bytes.
  if (opening.status() == Opening::Status::foreign && !start_) opening.give_up();
  scanner_is_due_ = opening.frame().has_value();
  const Position end = opening.frame()
                           ? piece_end - static_cast<Position>(piece.bytes.size() + piece.lacking)
                           : piece.position + 1;
  sent_.events.push_back({StreamEvent::Kind::opening, end, piece.stamp});
}

void Side::start_scanner(Bytes first_bytes) {
  wire::Framing framing{.crc = sent_.opening.frame()->crc};
  if (const auto& asked = peer_.sent_.opening.frame()) {
    framing.crc |= asked->crc;
    framing.markers = asked->markers;
  } else {
    // The first marker is zero, which no length field is.
    framing.markers = first_bytes.size() >= 2 && load_be<std::uint16_t>(first_bytes, 0) == 0;
  }
  scanner_.start(framing);
}

void Side::take_segment(const wire::Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  if (!sent_.first_message && !scanner_.has_missed_some())
    sent_.first_message = as_first_message(segment);
  // What two of our own ends tell each other is no message of the program's.
  if (wire::is_control(segment)) {
    sent_.is_ours = true;
    return;
  }
  sent_.stops_inside_message = !header.last;
  if (header.opcode != wire::Opcode::terminate) {
    if (sent_.fpdus++ == 0) record_once(StreamEvent::Kind::first_fpdu);
    if (header.last) count(sent_.messages, header.opcode);
    return;
  }
  if (!sent_.terminate && segment.payload.size() >= kTerminateControlSize) {
    const bool starts_up = sent_.fpdus == 0 && sent_.opening.key() == cm::MpaFrame::Kind::request;
    sent_.terminate = wire::parse_terminate(
        segment.payload, starts_up ? wire::Phase::start_up : wire::Phase::streaming);
  }
  record_once(StreamEvent::Kind::terminate);
}

void Side::take_violation(wire::Violation violation) {
  if (!sent_.violation) sent_.violation = violation;
  record_once(StreamEvent::Kind::bad_fpdu);
}

void Side::record_once(StreamEvent::Kind kind, bool inferred) {
  if (sent_.find(kind) == nullptr)
    sent_.events.push_back({kind, piece_.end, piece_.stamp, inferred});
}

}  // namespace iwarp::tools::captures
