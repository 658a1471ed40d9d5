#include "transport/channels/datagram/sender.hpp"

#include <algorithm>
#include <array>

#include "cm/node.hpp"
#include "trace/rdma_events.hpp"
#include "transport/channels/iwarp/receiver.hpp"
#include "transport/channels/send_control.hpp"
#include "transport/channels/shm/attempt.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::channels {
namespace {

// For a stream to open or to have room. Datagrams to others wait behind it meanwhile.
constexpr std::chrono::seconds kWaitForStream{2};
// A peer that could not be reached is not tried again for each datagram.
constexpr std::chrono::seconds kPauseAfterFailure{1};
constexpr std::chrono::microseconds kFirstLook{100};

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
  if (send_through_ring(header, payload)) return Result::sent;
  send_on_stream(header, payload);
  if (counts_.send >= shm::kMessagesBeforeSharing && std::exchange(may_ask_for_memory_, false))
    ask_for_memory();
  return Result::sent;
}

bool DatagramSender::send_through_ring(const wire::DatagramHeader& header,
                                       const core::ResolvedList& payload) {
  using Written = shm::DatagramWriter::Result;
  if (!ring_ || bytes_->injected_faults.mutes()) return false;
  const Written written = ring_->write(header, payload, streamed_);
  if (written == Written::use_stream) return false;
  ++counts_.send;
  if (written == Written::must_ring) send_control({wire::Control::Kind::doorbell});
  if (!std::exchange(times_pages_, true)) waker_.wake();
  return true;
}

void DatagramSender::send_on_stream(const wire::DatagramHeader& header,
                                    const core::ResolvedList& payload) {
  ++counts_.send;
  std::size_t size = wire::kUntaggedHeaderSize + wire::DatagramHeader::kSize;
  for (const core::Resolved& part : payload) size += part.memory.size();
  std::array<std::byte, 2 * wire::kMaxDatagram> storage;
  std::array<iovec, 2> pieces;
  wire::FpduBatch batch{framing_, storage, pieces};
  wire::SegmentHeader::Buffer buffer;
  batch.begin(size);
  batch.copy(wire::SegmentHeader{.msn = ++streamed_}.emit(buffer));
  batch.copy(header.emit());
  for (const core::Resolved& part : payload) batch.copy(part.memory);
  batch.finish();
  framing_ = batch.framing();
  batch.for_each_part(bytes_->write(batch.pieces()), batch.size(),
                      [this](Bytes rest) { bytes_->enqueue(rest); });
}

void DatagramSender::send_control(const wire::Control& control) {
  framing_.offset = channels::send_control(*bytes_, framing_, control);
}

void DatagramSender::ask_for_memory() {
  shm::attempt(trace_id_, [this] {
    memory_receiver_.emplace();
    send_control({wire::Control::Kind::memory_socket, memory_receiver_->name()});
    send_control({wire::Control::Kind::memory_token, memory_receiver_->token()});
    asked_at_ = progress::now();
    waker_.wake();
  });
}

// The receiver says nothing on the stream: were this process killed, that would reset the
// connection and lose what TCP has yet to send. So the looks come at growing intervals.
std::optional<progress::Time> DatagramSender::look_for_memory() {
  if (!memory_receiver_) return std::nullopt;
  std::optional<progress::Time> again;
  shm::attempt(trace_id_, [&] {
    if (shm::Memory memory = memory_receiver_->try_receive()) {
      ring_.emplace(std::move(memory));
      bytes_->injected_faults.note_bypass();
      trace::channel(trace_id_, "shared_memory");
    } else if (const progress::Time now = progress::now(); now - asked_at_ < kWaitForStream) {
      again = now + std::max<progress::Duration>(now - asked_at_, kFirstLook);
    }
  });
  if (!again) memory_receiver_.reset();
  return again;
}

// The receiver does not say when it has taken the rest.
std::optional<progress::Time> DatagramSender::release_idle_pages() {
  if (!ring_) return std::nullopt;
  const progress::Time now = progress::now();
  const std::optional<progress::Time> due = page_release_.run(*ring_, now);
  times_pages_ = ring_->usage() != 0;
  return due || !times_pages_ ? due : now + shm::PageRelease::kIdle;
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
  may_ask_for_memory_ = opening.allows_shared_memory;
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
  report.deadline =
      cm::earliest(report.deadline, cm::earliest(look_for_memory(), release_idle_pages()));
  return report;
}

bool DatagramSender::detach(DetachMode /*parting*/) {
  const std::scoped_lock lock{mutex_};
  closed_from_ = progress::now();
  ring_.reset();
  memory_receiver_.reset();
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
