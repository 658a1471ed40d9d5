#include "cm/tcp_endpoint.hpp"

#include <algorithm>
#include <utility>

#include "cm/copy_bytes.hpp"

namespace iwarp::cm {
namespace {

// RFC 6298 sections 2.1 and 2.5.
constexpr Duration kLongestFirstTimeout = std::chrono::seconds{1};
constexpr Duration kLongestTimeout = std::chrono::seconds{60};
constexpr Duration kShortestTimeout = std::chrono::milliseconds{1};
constexpr std::size_t kTimestampsSize = 12;

Duration retransmission_timeout(Duration patience, unsigned retransmissions) {
  const Duration first = std::clamp(patience / 10, kShortestTimeout, kLongestFirstTimeout);
  return std::min(first * (1 << std::min(retransmissions, 16U)), kLongestTimeout);
}

TcpSegment without_payload(TcpSegment segment) {
  segment.payload = {};
  return segment;
}

}  // namespace

std::uint32_t timestamp_at(Time now) {
  return static_cast<std::uint32_t>(now.time_since_epoch() / std::chrono::milliseconds{1});
}

TcpEndpoint::TcpEndpoint(const Setup& setup) : setup_{setup} {}

// RFC 9293 section 3.10.7.4, with the challenge ACKs of RFC 5961.
std::optional<Input> TcpEndpoint::receive(const TcpSegment& segment, Time now) {
  if (has_ended_) return std::nullopt;
  if (!peer_syn_) return receive_first(segment);
  if (segment.rst) {
    // A peer that has closed may count its FIN, which is not counted here until it is taken.
    has_ended_ =
        segment.sequence == expected() || (waiting_fin_ && segment.sequence == expected() + 1);
    if (has_ended_) return Input::rst;
    ack_is_due_ |= is_in_window(segment);
    return std::nullopt;
  }
  if (segment.syn) return receive_repeated_syn(segment);
  if (!is_in_window(segment)) {
    ack_is_due_ = true;
    return std::nullopt;
  }
  if (!segment.acknowledgement) return std::nullopt;

  const std::int64_t acknowledges = *segment.acknowledgement - setup_.initial_sequence;
  if (acknowledges < 1 || acknowledges > highest_) {
    if (acknowledged_ == 0) {
      refuse(segment);
    } else {
      ack_is_due_ = true;
    }
    return std::nullopt;
  }
  if (segment.timestamps && segment.sequence - expected() <= 0) {
    recent_timestamp_ = segment.timestamps->value;
  }
  const bool is_news = take_acknowledgement(segment, now);
  take_text(segment);
  return is_news ? std::optional{Input::ack} : std::nullopt;
}

// RFC 9293 sections 3.10.7.2 and 3.10.7.3. Bytes on a SYN are left for the peer to send again.
std::optional<Input> TcpEndpoint::receive_first(const TcpSegment& segment) {
  if (segment.acknowledgement &&
      (!is_open_ || *segment.acknowledgement != setup_.initial_sequence + 1)) {
    if (!segment.rst) refuse(segment);
    return std::nullopt;
  }
  if (segment.rst) {
    has_ended_ = segment.acknowledgement.has_value();
    return has_ended_ ? std::optional{Input::rst} : std::nullopt;
  }
  if (!segment.syn) return std::nullopt;
  peer_syn_ = without_payload(segment);
  peer_window_ = segment.window;
  if (segment.timestamps) recent_timestamp_ = segment.timestamps->value;
  if (!segment.acknowledgement) return Input::syn;
  acknowledged_ = next_ = 1;
  retransmissions_ = 0;
  retransmit_at_.reset();
  return Input::syn_ack;
}

std::optional<Input> TcpEndpoint::receive_repeated_syn(const TcpSegment& segment) {
  const bool is_repeat = segment.sequence == peer_syn_->sequence &&
                         segment.acknowledgement == peer_syn_->acknowledgement;
  if (is_repeat && acknowledged_ == 0) return Input::syn;
  ack_is_due_ = true;
  return is_repeat && segment.acknowledgement ? std::optional{Input::syn_ack} : std::nullopt;
}

bool TcpEndpoint::is_in_window(const TcpSegment& segment) const {
  const std::int64_t begin = segment.sequence - expected();
  return begin <= room() && (begin >= 0 || begin + segment.length() > 0);
}

// True if it acknowledges our SYN or our FIN for the first time.
bool TcpEndpoint::take_acknowledgement(const TcpSegment& segment, Time now) {
  const std::int64_t acknowledges = *segment.acknowledgement - setup_.initial_sequence;
  if (acknowledges < acknowledged_) return false;
  peer_window_ = std::uint32_t{segment.window} << peer_syn_->window_scale.value_or(0);
  const std::int64_t before = std::exchange(acknowledged_, acknowledges);
  if (before == acknowledged_) return false;
  next_ = std::max(next_, acknowledged_);
  retransmissions_ = 0;
  retransmit_at_.reset();
  if (acknowledged_ < highest_) retransmit_at_ = now + retransmission_timeout(setup_.patience, 0);
  return before == 0 || acknowledged_ > end_of_text();
}

// What comes out of order is dropped, and the peer is told what is missing.
void TcpEndpoint::take_text(const TcpSegment& segment) {
  if (segment.length() == 0 || waiting_fin_) return;
  const std::int64_t known = expected() - segment.sequence;
  if (known < 0 || fin_is_taken_) {
    ack_is_due_ = true;
    return;
  }
  const Bytes fresh = segment.payload.subspan(known);
  const Bytes taken = fresh.first(std::min(std::ssize(fresh), room()));
  received_.insert(received_.end(), taken.begin(), taken.end());
  ack_is_due_ |= !fresh.empty();
  if (segment.fin && taken.size() == fresh.size()) {
    waiting_fin_ = without_payload(segment);
    waiting_fin_->sequence = expected();
  }
}

// It belongs to an earlier connection between the same ports, which this reset ends.
void TcpEndpoint::refuse(const TcpSegment& segment) {
  due_reset_ = TcpSegment{.source_port = setup_.local_port,
                          .destination_port = setup_.remote_port,
                          .sequence = *segment.acknowledgement,
                          .rst = true};
}

bool TcpEndpoint::is_in_flight(SequenceNumber sequence) const {
  const std::int64_t offset = sequence - setup_.initial_sequence;
  return offset >= acknowledged_ && offset < highest_;
}

std::size_t TcpEndpoint::read(MutableBytes buffer) {
  const std::size_t size = std::min(buffer.size(), received_.size() - read_);
  copy_bytes(Bytes{received_}.subspan(read_, size), buffer);
  read_ += size;
  return size;
}

void TcpEndpoint::take_fin() {
  waiting_fin_.reset();
  fin_is_taken_ = true;
  ack_is_due_ = true;
}

void TcpEndpoint::send_syn() {
  is_open_ = true;
  next_ = acknowledged_;
}

void TcpEndpoint::send_rst() {
  if (std::exchange(has_ended_, true)) return;
  due_reset_ = TcpSegment{.source_port = setup_.local_port,
                          .destination_port = setup_.remote_port,
                          .sequence = setup_.initial_sequence + highest_,
                          .rst = true};
  if (peer_syn_) due_reset_->acknowledgement = expected();
}

std::optional<TcpEndpoint::Outgoing> TcpEndpoint::poll(Time now) {
  if (due_reset_) return Outgoing{SegmentKind::rst, *std::exchange(due_reset_, std::nullopt)};
  if (has_ended_) retransmit_at_.reset();
  if (has_ended_ || !is_open_) return std::nullopt;

  if (retransmit_at_ && *retransmit_at_ <= now) {
    retransmit_at_.reset();
    ++retransmissions_;
    next_ = acknowledged_;
  }
  std::optional<Outgoing> outgoing = next_in_sequence(now);
  if (outgoing) {
    next_ += outgoing->segment.length();
    highest_ = std::max(highest_, next_);
    if (!retransmit_at_) {
      retransmit_at_ = now + retransmission_timeout(setup_.patience, retransmissions_);
    }
  } else if (ack_is_due_ && peer_syn_) {
    outgoing = {SegmentKind::ack, header(highest_, now)};
  }
  ack_is_due_ = false;
  return outgoing;
}

std::optional<TcpEndpoint::Outgoing> TcpEndpoint::next_in_sequence(Time now) const {
  if (next_ == 0) return make_syn(now);
  if (acknowledged_ == 0) return std::nullopt;
  TcpSegment segment = header(next_, now);
  if (next_ == end_of_text() && is_closing_) {
    segment.fin = true;
    return Outgoing{SegmentKind::fin, segment};
  }
  // One byte goes even into a closed window, as its probe.
  const std::int64_t limit = acknowledged_ + std::max(peer_window_, 1U);
  const std::int64_t size = std::min(limit, end_of_text()) - next_;
  if (size <= 0) return std::nullopt;
  segment.payload = Bytes{written_}.subspan(next_ - 1, std::min<std::size_t>(size, segment_size()));
  return Outgoing{SegmentKind::frame, segment};
}

// A SYN offers every option, and a SYN-ACK those that the peer offered.
TcpEndpoint::Outgoing TcpEndpoint::make_syn(Time now) const {
  TcpSegment segment = header(0, now);
  segment.syn = true;
  segment.window = kReceiveBudget;
  segment.mss = setup_.mss;
  segment.sack_permitted = !peer_syn_ || peer_syn_->sack_permitted;
  if (!peer_syn_ || peer_syn_->window_scale) segment.window_scale = kWindowScale;
  return {peer_syn_ ? SegmentKind::syn_ack : SegmentKind::syn, segment};
}

TcpSegment TcpEndpoint::header(std::int64_t offset, Time now) const {
  TcpSegment segment{.source_port = setup_.local_port,
                     .destination_port = setup_.remote_port,
                     .sequence = setup_.initial_sequence + offset};
  if (!peer_syn_ || peer_syn_->timestamps) {
    segment.timestamps = {.value = timestamp_at(now), .echo = recent_timestamp_};
  }
  if (peer_syn_) {
    segment.acknowledgement = expected();
    segment.window = static_cast<std::uint16_t>(received().window >>
                                                (peer_syn_->window_scale ? kWindowScale : 0));
  }
  return segment;
}

std::size_t TcpEndpoint::segment_size() const {
  return std::min(setup_.mss, peer_syn_->usable_mss()) -
         (peer_syn_->timestamps ? kTimestampsSize : 0);
}

TcpEndpoint::History TcpEndpoint::sent() const {
  return {.first = setup_.initial_sequence + 1,
          .bytes = written_,
          .done = static_cast<std::size_t>(
              std::clamp(acknowledged_, std::int64_t{1}, end_of_text()) - 1),
          .window = peer_window_};
}

TcpEndpoint::History TcpEndpoint::received() const {
  // Rounded up, since a window must not shrink (RFC 7323 section 2.4).
  const std::int64_t unit = peer_syn_->window_scale ? 1 << kWindowScale : 1;
  return {.first = peer_syn_->sequence + 1,
          .bytes = received_,
          .done = read_,
          .window = static_cast<std::uint32_t>((room() + unit - 1) / unit * unit)};
}

SequenceNumber TcpEndpoint::expected() const { return received().end() + (fin_is_taken_ ? 1 : 0); }

}  // namespace iwarp::cm
