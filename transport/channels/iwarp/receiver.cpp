#include "transport/channels/iwarp/receiver.hpp"

namespace iwarp::channels {
namespace {

// Ours stops when it is told, so it gets no further ahead than both sockets hold.
constexpr std::size_t kMostQueued = std::size_t{64} << 20;

}  // namespace

Receiver::Receiver(StreamState& state, link::ByteStream& stream, core::Channel& channel)
    : state_{state},
      stream_{stream},
      placement_{state, channel},
      answers_{state},
      framing_{.crc = state.mpa_parameters.crc, .markers = state.mpa_parameters.receive_markers} {}

Receiver::Result Receiver::run(bool hung_up) {
  if (state_.error) return discard_input(stream_);
  deliver_queued();
  Result result = deliver();
  has_paused_ = !queued_.empty() &&
                (queued_bytes() > kMostQueued || (!hung_up && state_.requester.is_drained()));
  if (result == Result::idle && may_go_on() && !has_paused_) result = read(hung_up);
  if (begin_ == end_) {
    buffer_.reset();
    begin_ = end_ = 0;
  }
  if (state_.peer_has_stopped && !queued_.empty()) {
    queued_.clear();
    state_.responder.stop_waiting();
  }
  state_.waits_for_receive = !queued_.empty();
  return state_.error && result == Result::idle ? Result::more : result;
}

void Receiver::deliver_queued() {
  while (!queued_.empty() && may_go_on() &&
         placement_.deliver(wire::parse_segment(queued_.front()), queued_.front())) {
    queued_.pop();
  }
}

Receiver::Result Receiver::read(bool hung_up) {
  if (!buffer_) buffer_ = link::BufferPool::borrow();
  if (buffer_->size() - begin_ < wire::kRoomForAnyFpdu) {
    std::memmove(buffer_->data(), buffer_->data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  const auto received = stream_.read(std::span{*buffer_}.subspan(end_));
  end_ += received.size;
  if (deliver() == Result::more) return Result::more;
  if (received.ended) {
    const bool is_cut_short =
        begin_ != end_ || placement_.is_inside_message() || answers_.is_inside_message();
    if (is_cut_short && may_go_on() && !state_.peer_has_stopped)
      state_.context.allows(trace::Note::stream_cut_short);
    return Result::ended;
  }
  // A read that leaves room has emptied the socket, except for the end itself.
  return end_ == buffer_->size() || (hung_up && received.size != 0) ? Result::more : Result::idle;
}

Receiver::Result Receiver::deliver() {
  while (begin_ != end_ && may_go_on()) {
    const wire::Fpdu fpdu =
        wire::parse_fpdu(framing_, std::span{*buffer_}.subspan(begin_, end_ - begin_));
    if (fpdu.size == 0) break;
    const bool had_sent = state_.peer_has_sent;
    if (fpdu.violation) {
      state_.fail(*fpdu.violation);
    } else {
      take(fpdu.ulpdu);
    }
    begin_ += fpdu.size;
    framing_.offset += fpdu.size;
    // Stopping after the RTR lets the application hear of the connection before its first message.
    if (had_sent != state_.peer_has_sent && !state_.is_initiator()) return Result::more;
  }
  return Result::idle;
}

void Receiver::take(Bytes ulpdu) {
  const wire::Segment segment = wire::parse_segment(ulpdu);
  if (segment.violation) return state_.fail(*segment.violation, ulpdu);
  const bool is_first = !state_.peer_has_sent && !state_.is_initiator();
  // A greeting may come ahead of the initiator's first message, and does not stand for it.
  if (is_first &&
      (wire::Control::parse(segment) || segment.header.opcode == wire::Opcode::terminate) &&
      answers_.take(segment, ulpdu)) {
    return;
  }
  if (is_first && state_.mpa_parameters.rtr != cm::Rtr::none) {
    placement_.take_rtr(segment, ulpdu);
  } else {
    if (is_first && state_.peer == Peer::unknown) state_.peer = Peer::other;
    if (!answers_.take(segment, ulpdu) && (!queued_.empty() || !placement_.deliver(segment, ulpdu)))
      queued_.push(ulpdu);
  }
  state_.peer_has_sent |= !state_.error;
}

Receiver::Result discard_input(link::ByteStream& stream) {
  const auto buffer = link::BufferPool::borrow();
  const auto received = stream.read(*buffer);
  if (received.ended) return Receiver::Result::ended;
  return received.size != 0 ? Receiver::Result::more : Receiver::Result::idle;
}

}  // namespace iwarp::channels
