#include "transport/channels/datagram/receiver.hpp"

#include "trace/rdma_events.hpp"
#include "transport/channels/datagram/channel.hpp"
#include "transport/wire/ddp.hpp"

namespace iwarp::channels {

void DatagramReceiver::bind(const trace::TraceId& trace_id, const progress::Waker& waker) {
  trace_id_ = trace_id;
  waker_ = waker;
}

void DatagramReceiver::start(link::ByteStream& bytes, const Opening& opening) {
  bytes_ = &bytes;
  framing_ = {.crc = opening.mpa_parameters.crc, .markers = opening.mpa_parameters.receive_markers};
}

StreamUser::Report DatagramReceiver::run(bool hung_up) {
  Report report{.peer_has_sent = true};
  if (bytes_ == nullptr) return report;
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
  if (begin_ == end_ && !waiting_) {
    buffer_.reset();
    begin_ = end_ = 0;
  }
  return report;
}

DatagramReceiver::Stop DatagramReceiver::deliver_buffered() {
  for (;; waiting_.reset()) {
    if (!waiting_) {
      const wire::Fpdu fpdu =
          wire::parse_fpdu(framing_, std::span{*buffer_}.subspan(begin_, end_ - begin_));
      if (fpdu.size == 0) return Stop::needs_bytes;
      if (fpdu.violation) return Stop::malformed;
      const wire::Segment segment = wire::parse_segment(fpdu.ulpdu);
      if (segment.violation || segment.header.opcode != wire::Opcode::send) return Stop::malformed;
      waiting_ = wire::Datagram::parse(segment.payload);
      if (!waiting_) return Stop::malformed;
      begin_ += fpdu.size;
      framing_.offset += fpdu.size;
      ++counts_.send;
    }
    if (!deliver(*waiting_)) return Stop::needs_receive;
  }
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
  if (std::exchange(bytes_, nullptr) != nullptr) trace::message_counts(trace_id_, counts_);
  waiting_.reset();
  buffer_.reset();
  return false;
}

}  // namespace iwarp::channels
