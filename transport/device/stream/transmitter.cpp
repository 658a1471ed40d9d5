#include "transport/device/stream/transmitter.hpp"

#include "transport/link/pool.hpp"
#include "transport/link/socket.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::device {
namespace {

using namespace std::chrono_literals;

constexpr int kBatchesPerTurn = 8;
constexpr std::size_t kFpdusPerBatch = 128;

// Without an RTR a responder must wait for the initiator's first FPDU (RFC 5044 section 7.1.2),
// which deadlocks programs whose server speaks first. By this time the initiator has taken in the
// reply; siw fails if it finds data right behind it.
constexpr std::chrono::milliseconds kResponderHold{500};

// siw starts to read only after sending its MPA reply, and overlooks what has arrived by then until
// more does. A much faster initiator would wait for ever. So while a responder on another host has
// sent nothing, a Write RTR is sent again at these times: an empty Write is legal at any point.
constexpr auto kRtrRepeats = std::to_array<std::chrono::milliseconds>({200ms, 1s, 4s});

void count_sent(trace::MessageCounts& counts, Operation operation) {
  switch (operation) {
    case Operation::send:
    case Operation::send_with_invalidate:
    case Operation::send_with_immediate: ++counts.send; break;
    case Operation::write:
    case Operation::write_with_immediate: ++counts.write; break;
    case Operation::read: ++counts.read_request; break;
    default: break;
  }
}

}  // namespace

Transmitter::Transmitter(StreamState& state, link::ByteStream& stream)
    : state_{state},
      stream_{stream},
      cursor_{.position = state.queues.sends.head()},
      started_{std::chrono::steady_clock::now()},
      released_{state.terms.role == cm::Role::initiator} {
  state_.handed_over = cursor_.position;
  if (released_ && state.terms.rtr != cm::Rtr::none) {
    cursor_.source = Cursor::Source::rtr;
    state_.rtr_response_due = state.terms.rtr == cm::Rtr::read;
  }
}

bool Transmitter::run() {
  if (state_.peer_has_sent && released_ && is_idle() && stream_.flush() &&
      state_.handed_over == cursor_.position)
    return false;
  repeat_rtr_if_due();
  for (int batch = 0; batch < kBatchesPerTurn; ++batch) {
    if (!stream_.flush()) return false;
    commit(cursor_, cursor_);
    if (!may_send() || !send_batch()) return false;
  }
  return true;
}

void Transmitter::send_terminate(const Fault& fault) {
  stream_.enqueue(wire::frame(framing(), wire::emit_terminate(fault.violation, fault.offender)));
  stream_.flush();
}

bool Transmitter::is_idle() const {
  return cursor_.position == state_.queues.sends.tail() && state_.owed.empty() &&
         cursor_.source != Cursor::Source::rtr;
}

bool Transmitter::is_holding() const {
  return !released_ && cursor_.position != state_.queues.sends.tail();
}

std::optional<cm::Time> Transmitter::holding_until() const {
  if (!is_holding() || state_.terms.rtr != cm::Rtr::none || state_.queues.strict())
    return std::nullopt;
  return started_ + kResponderHold;
}

std::optional<cm::Time> Transmitter::deadline() const {
  return released_ ? next_rtr_repeat() : holding_until();
}

std::optional<cm::Time> Transmitter::next_rtr_repeat() const {
  if (state_.peer_has_sent || rtr_repeats_ == kRtrRepeats.size() ||
      state_.terms.role != cm::Role::initiator || state_.terms.rtr != cm::Rtr::write ||
      is_loopback(state_.queues.subject.remote)) {
    return std::nullopt;
  }
  return started_ + kRtrRepeats.at(rtr_repeats_);
}

void Transmitter::repeat_rtr_if_due() {
  const auto due = next_rtr_repeat();
  if (!due || std::chrono::steady_clock::now() < *due) return;
  ++rtr_repeats_;
  if (cursor_.offset == 0 && !cursor_.second_message) cursor_.source = Cursor::Source::rtr;
}

bool Transmitter::may_send() {
  if (released_ || state_.peer_has_sent) return released_ = true;
  const auto until = holding_until();
  released_ = until && *until <= std::chrono::steady_clock::now();
  if (released_) state_.note(trace::Note::responder_sent_first);
  return released_;
}

bool Transmitter::send_batch() {
  if (is_idle()) return false;
  const auto storage = link::BufferPool::borrow();
  std::array<iovec, 2 * kFpdusPerBatch> pieces;
  wire::FpduBatch batch{framing(), *storage, pieces};
  // The MSS changes as a connection lives, so it is asked for each time.
  const std::size_t max_ulpdu =
      state_.queues.strict() ? wire::mulpdu(stream_.segment_size(), state_.terms.send_markers)
                             : wire::kMaxUlpdu;
  Segmenter segmenter{state_, batch, max_ulpdu, cursor_};
  boost::container::static_vector<Cursor, kFpdusPerBatch> after;
  while (after.size() < after.capacity() && segmenter.add_segment())
    after.push_back(segmenter.cursor());
  if (after.empty()) return false;

  const std::size_t written = batch.size() == 0 ? 0 : stream_.write(batch.pieces());
  const auto end_of = [this](const Cursor& cursor) {
    return cursor.stream_offset - cursor_.stream_offset;
  };
  const auto unfinished = std::ranges::upper_bound(after, written, {}, end_of);
  if (unfinished == after.end()) {
    commit(after.back(), after.back());
    return true;
  }
  // One FPDU is kept even if none of it was taken, so that a full stream is cheap to ask again.
  batch.for_each_part(written, end_of(*unfinished), [this](Bytes part) { stream_.enqueue(part); });
  commit(*unfinished, unfinished == after.begin() ? cursor_ : *std::prev(unfinished));
  return false;
}

void Transmitter::commit(const Cursor& cursor, const Cursor& handed_over) {
  for (; state_.handed_over < handed_over.position; ++state_.handed_over) {
    count_sent(state_.counts, state_.queues.sends.at(state_.handed_over).request.operation);
  }
  cursor_ = cursor;
  for (; cursor_.answered != 0; --cursor_.answered) {
    const OwedResponse& response = state_.owed.front();
    const bool answers_rtr = response.msn == 1 && state_.terms.rtr == cm::Rtr::read &&
                             state_.terms.role == cm::Role::responder;
    if (std::holds_alternative<wire::ReadRequest>(response.message) && !answers_rtr) {
      ++state_.counts.read_response;
    }
    state_.owed.pop_front();
  }
  state_.complete_sends();
}

wire::Framing Transmitter::framing() const {
  return {.crc = state_.terms.crc,
          .markers = state_.terms.send_markers,
          .offset = cursor_.stream_offset};
}

}  // namespace iwarp::device
