#include "transport/channels/datagram/receiver.hpp"

#include "trace/rdma_events.hpp"
#include "transport/channels/datagram/channel.hpp"
#include "transport/channels/shm/attempt.hpp"
#include "transport/wire/ddp.hpp"

namespace iwarp::channels {

void DatagramReceiver::bind(const trace::TraceId& trace_id, const progress::Waker& waker) {
  trace_id_ = trace_id;
  waker_ = waker;
}

void DatagramReceiver::start(link::ByteStream& bytes, const Opening& opening) {
  const std::scoped_lock lock{mutex_};
  bytes_ = &bytes;
  framing_ = {.crc = opening.mpa_parameters.crc, .markers = opening.mpa_parameters.receive_markers};
  allows_memory_ = opening.allows_shared_memory;
}

StreamUser::Report DatagramReceiver::run(bool hung_up) {
  const std::scoped_lock lock{mutex_};
  Report report{.peer_has_sent = true};
  if (bytes_ == nullptr) return report;
  const std::uint64_t before = counts_.send;
  if (!buffer_) buffer_ = link::BufferPool::borrow();
  Stop stop = deliver_buffered();
  if (stop == Stop::needs_bytes) {
    std::memmove(buffer_->data(), buffer_->data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    const auto received = bytes_->read(std::span{*buffer_}.subspan(end_));
    end_ += received.size;
    stop = deliver_buffered();
    if (stop == Stop::needs_bytes) {
      if (received.ended) report.end = Report::End::stream_ended;
      report.more = !received.ended && received.size != 0 && (hung_up || end_ == buffer_->size());
    }
  }
  if (stop == Stop::malformed) report.end = Report::End::closed_locally;
  is_held_up_ = stop == Stop::needs_receive || stop == Stop::malformed;
  report.more |= stop == Stop::needs_turn;
  if (ring_ && !is_polled_) report.more |= poll_or_sleep(counts_.send != before);
  if (begin_ == end_ && !waiting_) {
    buffer_.reset();
    begin_ = end_ = 0;
  }
  return report;
}

DatagramReceiver::Stop DatagramReceiver::deliver_buffered() {
  for (;;) {
    // What is in the ring was written before the stream's next datagram, or before its end, was.
    if (const Stop stop = deliver_from_ring(); stop != Stop::needs_bytes) return stop;
    if (!waiting_) {
      const Stop stop = parse_next();
      if (!waiting_) return stop;
    }
    if (!deliver(*waiting_)) return Stop::needs_receive;
    waiting_.reset();
    ++streamed_;
    ++counts_.send;
  }
}

// Sets `waiting_`, or says why not.
DatagramReceiver::Stop DatagramReceiver::parse_next() {
  while (!waiting_) {
    const wire::Fpdu fpdu =
        wire::parse_fpdu(framing_, std::span{*buffer_}.subspan(begin_, end_ - begin_));
    if (fpdu.size == 0) break;
    if (fpdu.violation) return Stop::malformed;
    const wire::Segment segment = wire::parse_segment(fpdu.ulpdu);
    if (!segment.violation && segment.header.opcode == wire::Opcode::send)
      waiting_ = wire::Datagram::parse(segment.payload);
    if (!waiting_) {
      const auto control = wire::Control::parse(segment);
      if (!control || !take(*control)) return Stop::malformed;
    }
    begin_ += fpdu.size;
    framing_.offset += fpdu.size;
  }
  return Stop::needs_bytes;
}

bool DatagramReceiver::take(const wire::Control& control) {
  using enum wire::Control::Kind;
  if (control.kind == memory_socket && !std::exchange(has_been_asked_, true)) {
    socket_name_ = control.value;
  } else if (control.kind == memory_token && socket_name_) {
    send_memory(control.value);
  } else {
    return control.kind == doorbell;
  }
  return true;
}

void DatagramReceiver::send_memory(std::uint64_t token) {
  const std::uint64_t name = *std::exchange(socket_name_, std::nullopt);
  if (allows_memory_)
    shm::attempt(trace_id_, [&] { ring_.emplace(shm::make_and_send(name, token)); });
}

bool DatagramReceiver::ring_has_next() const {
  return ring_ && ring_->has_next(streamed_) && !bytes_->injected_faults.mutes();
}

DatagramReceiver::Stop DatagramReceiver::deliver_from_ring() {
  for (std::uint32_t taken = 0; ring_has_next(); ++taken) {
    if (taken == shm::kSlots) return Stop::needs_turn;
    const std::optional<wire::Datagram> datagram = ring_->next();
    if (!datagram) return Stop::malformed;
    if (!deliver(*datagram)) return Stop::needs_receive;
    ring_->pop();
    if (!bytes_->injected_faults.is_bypassed()) {
      bytes_->injected_faults.note_bypass();
      trace::channel(trace_id_, "shared_memory");
    }
    ++counts_.send;
  }
  return Stop::needs_bytes;
}

// True if something came in before the sender could see that nobody looks.
bool DatagramReceiver::poll_or_sleep(bool was_busy) {
  is_polled_ = was_busy && waker_.start_polling(shared_from_this());
  if (is_polled_) {
    ring_->wake_up();
    return false;
  }
  ring_->fall_asleep();
  return !is_held_up_ && ring_has_next();
}

bool DatagramReceiver::poll() {
  const std::scoped_lock lock{mutex_};
  if (is_held_up_ || !ring_has_next()) return false;
  const Stop stop = deliver_from_ring();
  is_held_up_ = stop == Stop::needs_receive || stop == Stop::malformed;
  if (stop == Stop::malformed) waker_.wake();
  return true;
}

void DatagramReceiver::stop_polling() {
  const std::scoped_lock lock{mutex_};
  is_polled_ = false;
  if (ring_ && poll_or_sleep(false)) waker_.wake();
}

bool DatagramReceiver::deliver(const wire::Datagram& datagram) {
  const auto queue_pair = device_.find(datagram.header.destination);
  if (queue_pair && queue_pair->type() == IBV_QPT_UD &&
      may_be_source_(datagram.header.route.source)) {
    return deliver_datagram(*queue_pair, datagram, &waker_);
  }
  if (!std::exchange(has_noted_a_drop_, true))
    trace::note(trace_id_, trace::Note::datagram_undeliverable);
  return true;
}

bool DatagramReceiver::detach(DetachMode /*parting*/) {
  const std::scoped_lock lock{mutex_};
  ring_.reset();
  if (std::exchange(bytes_, nullptr) != nullptr) trace::message_counts(trace_id_, counts_);
  waiting_.reset();
  buffer_.reset();
  return false;
}

}  // namespace iwarp::channels
