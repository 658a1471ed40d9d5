#include "transport/channels/datagram/sender.hpp"

#include <algorithm>
#include <array>

#include "trace/rdma_events.hpp"
#include "transport/channels/iwarp/receiver.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::channels {
namespace {

// For a stream to open or to have room. Datagrams to others wait behind it meanwhile.
constexpr std::chrono::seconds kWaitForStream{2};
// A peer that could not be reached is not tried again for each datagram.
constexpr std::chrono::seconds kPauseAfterFailure{1};

}  // namespace

Sink::Result DatagramSender::send(const wire::DatagramHeader& header,
                                  const core::ResolvedList& payload,
                                  const std::weak_ptr<core::Channel>& sender) {
  const std::scoped_lock lock{mutex_};
  if (closed_from_) return has_closed() ? Result::closed : Result::dropped;
  if (bytes_ == nullptr || !bytes_->flush()) {
    if (patience_ends_ && progress::now() >= *patience_ends_) return Result::dropped;
    if (!patience_ends_) patience_ends_ = progress::now() + kWaitForStream;
    if (senders_.empty()) waker_.wake();
    const auto is_sender = [&](const auto& waiting) {
      return !waiting.owner_before(sender) && !sender.owner_before(waiting);
    };
    if (std::ranges::none_of(senders_, is_sender)) senders_.push_back(sender);
    return Result::later;
  }
  patience_ends_.reset();

  std::size_t size = wire::kUntaggedHeaderSize + wire::DatagramHeader::kSize;
  for (const core::Resolved& part : payload) size += part.memory.size();
  std::array<std::byte, 2 * wire::kMaxDatagram> storage;
  std::array<iovec, 2> pieces;
  wire::FpduBatch batch{framing_, storage, pieces};
  wire::SegmentHeader::Buffer buffer;
  batch.begin(size);
  batch.copy(wire::SegmentHeader{.msn = static_cast<std::uint32_t>(++counts_.send)}.emit(buffer));
  batch.copy(header.emit());
  for (const core::Resolved& part : payload) batch.copy(part.memory);
  batch.finish();
  framing_ = batch.framing();
  batch.for_each_part(bytes_->write(batch.pieces()), batch.size(),
                      [this](Bytes rest) { bytes_->enqueue(rest); });
  return Result::sent;
}

bool DatagramSender::is_closed() {
  const std::scoped_lock lock{mutex_};
  return has_closed();
}

void DatagramSender::bind(const trace::TraceId& trace_id, const progress::Waker& waker) {
  const std::scoped_lock lock{mutex_};
  trace_id_ = trace_id;
  waker_ = waker;
}

void DatagramSender::start(link::ByteStream& bytes, const Opening& opening) {
  const std::scoped_lock lock{mutex_};
  bytes_ = &bytes;
  framing_ = {.crc = opening.mpa_parameters.crc, .markers = opening.mpa_parameters.send_markers};
}

StreamUser::Report DatagramSender::run(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  Report report;
  if (bytes_ != nullptr) {
    const Receiver::Result input = discard_input(*bytes_);
    report.more = input == Receiver::Result::more;
    if (input == Receiver::Result::ended) report.end = Report::End::stream_ended;
    if (bytes_->flush()) patience_ends_.reset();
  }
  if (patience_ends_ && progress::now() < *patience_ends_) {
    report.deadline = patience_ends_;
  } else {
    wake_senders();
  }
  return report;
}

bool DatagramSender::detach(DetachMode /*parting*/) {
  const std::scoped_lock lock{mutex_};
  closed_from_ = progress::now();
  if (std::exchange(bytes_, nullptr) != nullptr) {
    trace::message_counts(trace_id_, counts_);
  } else {
    *closed_from_ += kPauseAfterFailure;
  }
  wake_senders();
  return false;
}

void DatagramSender::wake_senders() {
  for (const auto& sender : senders_) {
    if (const auto alive = sender.lock()) alive->wake();
  }
  senders_.clear();
}

}  // namespace iwarp::channels
