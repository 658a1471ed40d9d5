#include "transport/channels/iwarp/transmitter.hpp"

#include "cm/node.hpp"
#include "cm/special_addresses.hpp"
#include "trace/rdma_events.hpp"
#include "transport/channels/message_count.hpp"
#include "transport/channels/send_control.hpp"
#include "transport/link/pool.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::channels {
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

// The kernel does not announce that it has sent what it holds.
constexpr progress::Duration kShortestLookGap = 100us;
constexpr progress::Duration kLongestLookGap = 50ms;

}  // namespace

Transmitter::Transmitter(StreamState& state, link::ByteStream& stream)
    : state_{state}, stream_{stream}, started_{now()}, may_speak_{state.is_initiator()} {
  state_.sent.owes_rtr = state.is_initiator() && state.mpa_parameters.rtr != cm::Rtr::none;
}

bool Transmitter::run(bool acknowledges) {
  repeat_rtr_if_due();
  int batches = 0;
  while (stream_.flush() && has_work(acknowledges) && may_send() && send_batch() &&
         ++batches < kBatchesPerTurn) {
  }
  if (state_.peer == Peer::other) report_what_has_left();
  return batches == kBatchesPerTurn;
}

void Transmitter::finish(std::optional<wire::Control::Kind> final_control) {
  if (state_.peer == Peer::other) report_what_has_left();
  if (state_.error) final_control = wire::Control::Kind::stopped;
  const bool is_told = state_.error && state_.error->terminate == trace::Direction::received;
  const bool terminates = state_.error && !is_told;
  if (state_.peer == Peer::ours && !is_told &&
      (final_control || state_.owes_acknowledgement(state_.sent))) {
    std::array<std::byte, 128> storage;
    std::array<iovec, 2> pieces;
    wire::FpduBatch batch{framing(), storage, pieces};
    Segmenter segmenter{state_, batch, wire::kMaxUlpdu};
    while (segmenter.add_due_control()) {
    }
    // A Terminate is about the oldest request, unless this comes first.
    if (final_control && (!terminates || !state_.owed.empty()))
      segmenter.add_control({*final_control});
    stream_.enqueue(std::span{storage}.first(batch.size()));
    state_.sent = segmenter.cursor();
  }
  if (terminates) {
    stream_.enqueue(wire::frame(
        framing(), wire::emit_terminate(state_.error->violation, state_.error->offender)));
  }
  stream_.flush();
}

[[gnu::noinline]] void Transmitter::send_control(const wire::Control& control) {
  state_.sent.stream_offset = channels::send_control(stream_, framing(), control);
}

bool Transmitter::has_requests() const {
  const core::Requester& requester = state_.requester;
  return requester.sent() < requester.released() && state_.peer_is_ready &&
         (state_.carries_requests || state_.sent.is_inside_request());
}

bool Transmitter::has_work(bool acknowledges) const {
  const Cursor& sent = state_.sent;
  return has_requests() || !state_.owed.empty() ||
         (acknowledges && state_.owes_acknowledgement(sent)) || state_.owes_readiness(sent) ||
         state_.owes_probe(sent) || sent.owes_rtr || (state_.greets && !sent.has_greeted);
}

std::optional<progress::Time> Transmitter::holding_until() const {
  if (!is_holding() || state_.mpa_parameters.rtr != cm::Rtr::none || is_stalled_)
    return std::nullopt;
  return started_ + kResponderHold;
}

std::optional<progress::Time> Transmitter::deadline() const {
  return may_speak_ ? cm::earliest(next_rtr_repeat(), next_look_) : holding_until();
}

std::optional<progress::Time> Transmitter::next_rtr_repeat() const {
  if (state_.peer_has_sent || state_.peer == Peer::ours || rtr_repeats_ == kRtrRepeats.size() ||
      !state_.is_initiator() || state_.mpa_parameters.rtr != cm::Rtr::write ||
      is_loopback(state_.context.trace_id.remote)) {
    return std::nullopt;
  }
  return started_ + kRtrRepeats.at(rtr_repeats_);
}

void Transmitter::repeat_rtr_if_due() {
  const auto due = next_rtr_repeat();
  if (!due || now() < *due) return;
  ++rtr_repeats_;
  state_.sent.owes_rtr |= !state_.sent.is_inside_request();
}

bool Transmitter::may_send() {
  if (may_speak_) return true;
  core::Context& context = state_.context;
  if (state_.peer_has_sent) {
    if (is_stalled_)
      trace::stall(context.trace_id, context.number, trace::Awaited::initiator, false);
    return may_speak_ = true;
  }
  const auto until = holding_until();
  if (!until || now() < *until) return false;
  is_stalled_ = context.profile().refused.has(core::Habit::responder_sent_first);
  if (is_stalled_) trace::stall(context.trace_id, context.number, trace::Awaited::initiator, true);
  return may_speak_ = !is_stalled_ && context.allows(core::Habit::responder_sent_first);
}

bool Transmitter::send_batch() {
  const auto storage = link::BufferPool::borrow();
  std::array<iovec, 2 * kFpdusPerBatch> pieces;
  wire::FpduBatch batch{framing(), *storage, pieces};
  // An adapter needs each FPDU to fit a TCP segment (RFC 5041 section 5.2), and the MSS changes as
  // a connection lives. Ours needs nothing of the kind.
  const std::size_t max_ulpdu =
      state_.peer == Peer::ours
          ? wire::kMaxUlpdu
          : wire::mulpdu(stream_.segment_size(), state_.mpa_parameters.send_markers);
  Segmenter segmenter{state_, batch, max_ulpdu};
  boost::container::static_vector<Cursor, kFpdusPerBatch> after;
  while (after.size() < after.capacity() && segmenter.add_segment())
    after.push_back(segmenter.cursor());
  if (after.empty()) return false;

  const std::size_t written = batch.size() == 0 ? 0 : stream_.write(batch.pieces());
  const auto end_of = [this](const Cursor& cursor) {
    return cursor.stream_offset - state_.sent.stream_offset;
  };
  const auto unfinished = std::ranges::upper_bound(after, written, {}, end_of);
  if (unfinished == after.end()) {
    commit(after.back());
    return true;
  }
  // One FPDU is kept even if none of it was taken, so that a full stream is cheap to ask again.
  batch.for_each_part(written, end_of(*unfinished), [this](Bytes part) { stream_.enqueue(part); });
  commit(*unfinished);
  return false;
}

void Transmitter::commit(const Cursor& cursor) {
  core::Requester& requester = state_.requester;
  for (std::uint64_t position = requester.sent(); position < cursor.position; ++position) {
    count_message(state_.counts, requester.at(position).request.operation);
  }
  requester.report_sent(cursor.position);
  state_.sent = cursor;
  for (; state_.sent.answered != 0; --state_.sent.answered) {
    const OwedResponse& response = state_.owed.front();
    const auto* read = std::get_if<wire::ReadRequest>(&response.message);
    const bool answers_rtr =
        response.msn == 1 && state_.mpa_parameters.rtr == cm::Rtr::read && !state_.is_initiator();
    if (read != nullptr && !answers_rtr && read->sink_stag != wire::kProbeStag)
      ++state_.counts.read_response;
    state_.owed.pop_front();
  }
}

// Another stack acknowledges nothing. But what has left this host was within the peer's window, so
// its TCP takes it whatever becomes of this process. What the kernel still holds, a reset destroys.
void Transmitter::report_what_has_left() {
  core::Requester& requester = state_.requester;
  const std::uint64_t before = left_ = std::max(left_, requester.oldest());
  if (left_ < requester.sent()) {
    const std::uint64_t unsent = stream_.unsent();
    while (left_ < requester.sent() &&
           requester.at(left_).stream_end + unsent <= state_.sent.stream_offset) {
      ++left_;
    }
    requester.report_delivered(left_);
  }
  if (left_ != before || left_ >= requester.sent()) look_gap_ = {};
  if (left_ >= requester.sent()) {
    next_look_.reset();
  } else if (const progress::Time time = now(); !next_look_ || *next_look_ <= time) {
    look_gap_ = std::clamp(2 * look_gap_, kShortestLookGap, kLongestLookGap);
    next_look_ = time + look_gap_;
  }
}

wire::Framing Transmitter::framing() const {
  return {.crc = state_.mpa_parameters.crc,
          .markers = state_.mpa_parameters.send_markers,
          .offset = state_.sent.stream_offset};
}

}  // namespace iwarp::channels
