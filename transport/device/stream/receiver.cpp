#include "transport/device/stream/receiver.hpp"

namespace iwarp::device {

Receiver::Receiver(StreamState& state, link::ByteStream& stream)
    : state_{state},
      stream_{stream},
      placement_{state},
      framing_{.crc = state.terms.crc, .markers = state.terms.receive_markers} {}

Receiver::Result Receiver::run(bool hung_up) {
  Result result = deliver();
  if (result == Result::idle && !state_.fault) result = read(hung_up);
  if (begin_ == end_) {
    buffer_.reset();
    begin_ = end_ = 0;
  }
  return result;
}

Receiver::Result Receiver::read(bool hung_up) {
  if (!buffer_) buffer_ = link::BufferPool::borrow();
  if (buffer_->size() - begin_ < wire::kRoomForAnyFpdu) {
    std::memmove(buffer_->data(), buffer_->data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  const auto received = stream_.read(std::span{*buffer_}.subspan(end_));
  end_ += received.size;
  if (const Result result = deliver(); result != Result::idle) return result;
  if (received.ended) {
    if (!state_.fault && (begin_ != end_ || placement_.is_inside_message()))
      state_.note(trace::Note::stream_cut_short);
    return Result::ended;
  }
  // A read that leaves room has emptied the socket, except for the end itself.
  return end_ == buffer_->size() || (hung_up && received.size != 0) ? Result::more : Result::idle;
}

Receiver::Result Receiver::deliver() {
  while (begin_ != end_ && !state_.fault) {
    const wire::Fpdu fpdu =
        waiting_ ? *std::exchange(waiting_, std::nullopt)
                 : wire::parse_fpdu(framing_, std::span{*buffer_}.subspan(begin_, end_ - begin_));
    if (fpdu.size == 0) break;
    const bool is_first = !state_.peer_has_sent;
    if (fpdu.violation) {
      state_.fail(*fpdu.violation);
    } else if (!placement_.deliver(fpdu.ulpdu)) {
      waiting_ = fpdu;
      return Result::stalled;
    }
    begin_ += fpdu.size;
    framing_.offset += fpdu.size;
    // Stopping after the RTR lets the application hear of the connection before its first message.
    if (is_first && state_.terms.role == cm::Role::responder) return Result::more;
  }
  return Result::idle;
}

}  // namespace iwarp::device
