#include "transport/link/faulty_stream.hpp"

#include <algorithm>
#include <utility>

#include "transport/wire/control.hpp"

namespace iwarp::link {

FaultyStream::FaultyStream(ByteStream& tcp, const cm::MpaParameters& mpa_parameters,
                           std::vector<const faults::Fault*> counted, std::function<void()> wake)
    : tcp_{tcp},
      wake_{std::move(wake)},
      counted_{std::move(counted)},
      outgoing_{{.crc = false, .markers = mpa_parameters.send_markers}},
      incoming_{{.crc = false, .markers = mpa_parameters.receive_markers}},
      awaits_rtr_{mpa_parameters.rtr != cm::Rtr::none} {
  const bool initiates = mpa_parameters.role == cm::Role::initiator;
  (initiates ? outgoing_ : incoming_).begins_with_rtr = awaits_rtr_;
  (initiates ? incoming_ : outgoing_).begins_with_rtr = mpa_parameters.rtr == cm::Rtr::read;
  stop_if_due();
}

ByteStream::Received FaultyStream::read(MutableBytes buffer) {
  const std::scoped_lock lock{mutex_};
  if (incoming_.passed == 0 && is_open()) pass_incoming();
  const std::size_t size = std::min(incoming_.passed, buffer.size());
  const auto taken = incoming_.bytes.begin() + static_cast<std::ptrdiff_t>(size);
  std::copy(incoming_.bytes.begin(), taken, buffer.begin());
  incoming_.bytes.erase(incoming_.bytes.begin(), taken);
  incoming_.passed -= size;
  if (size != 0) wake_();
  return {size, tcp_ended_ && incoming_.bytes.empty() && is_open()};
}

void FaultyStream::pass_incoming() {
  std::vector<std::byte>& bytes = incoming_.bytes;
  const std::size_t kept = bytes.size();
  bytes.resize(kept + wire::kRoomForAnyFpdu);
  const Received received = tcp_.read(std::span{bytes}.subspan(kept));
  bytes.resize(kept + received.size);
  tcp_ended_ |= received.ended;
  // The reader takes a short read for an empty socket.
  if (received.size != 0) wake_();
  while (is_open() && !pass_fpdu(incoming_).empty()) {
  }
  if (tcp_ended_ && is_open()) incoming_.passed = bytes.size();
}

std::size_t FaultyStream::write(std::span<const iovec> pieces) {
  const std::scoped_lock lock{mutex_};
  if (!closed_ && (!is_open() || !tcp_.flush())) return 0;
  const std::size_t kept = outgoing_.bytes.size();
  for (const iovec& piece : pieces) {
    const auto* start = static_cast<const std::byte*>(piece.iov_base);
    outgoing_.bytes.insert(outgoing_.bytes.end(), start, start + piece.iov_len);
  }
  const std::size_t taken = outgoing_.bytes.size() - kept;
  pass_outgoing();
  return taken;
}

std::size_t FaultyStream::unsent_of_written() const {
  const std::scoped_lock lock{mutex_};
  return outgoing_.bytes.size() + tcp_.unsent();
}

void FaultyStream::pass_outgoing() {
  if (!is_open()) return;
  for (MutableBytes fpdu; is_open() && !(fpdu = pass_fpdu(outgoing_)).empty();) {
    if (std::exchange(spoils_crc_, false)) fpdu.back() ^= std::byte{0xFF};
    tcp_.enqueue(fpdu);
  }
  std::vector<std::byte>& bytes = outgoing_.bytes;
  bytes.erase(bytes.begin(),
              bytes.begin() + static_cast<std::ptrdiff_t>(std::exchange(outgoing_.passed, 0)));
  tcp_.flush();
}

MutableBytes FaultyStream::pass_fpdu(Direction& direction) {
  const MutableBytes rest = std::span{direction.bytes}.subspan(direction.passed);
  // Parsing takes the markers out.
  std::vector<std::byte> copy;
  if (direction.framing.markers) {
    const Bytes enough = rest.first(std::min(rest.size(), wire::kRoomForAnyFpdu));
    copy.assign(enough.begin(), enough.end());
  }
  const wire::Fpdu fpdu = wire::parse_fpdu(direction.framing, copy.empty() ? rest : copy);
  if (fpdu.size == 0) return {};
  direction.passed += fpdu.size;
  direction.framing.offset += fpdu.size;

  const wire::Segment segment = wire::parse_segment(fpdu.ulpdu);
  if (wire::is_control(segment)) return rest.first(fpdu.size);
  awaits_rtr_ = false;
  if (!std::exchange(direction.begins_with_rtr, false)) {
    messages_ += segment.header.last ? 1 : 0;
    bytes_ += segment.payload.size();
  }
  stop_if_due();
  return rest.first(fpdu.size);
}

void FaultyStream::stop_if_due() {
  if (awaits_rtr_) return;
  const auto reached = std::ranges::stable_partition(counted_, [this](const faults::Fault* fault) {
    const auto* after = std::get_if<faults::AfterMessages>(&fault->trigger);
    return after != nullptr ? messages_ < after->count
                            : bytes_ < std::get<faults::AfterBytes>(fault->trigger).count;
  });
  if (reached.empty()) return;
  due_.insert(due_.end(), reached.begin(), reached.end());
  counted_.erase(reached.begin(), reached.end());
  stopped_ = true;
  wake_();
}

std::vector<const faults::Fault*> FaultyStream::take_due() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(due_, {});
}

void FaultyStream::flow() {
  const std::scoped_lock lock{mutex_};
  if (due_.empty() && std::exchange(stopped_, false)) wake_();
  pass_outgoing();
}

void FaultyStream::set_muted(bool muted) {
  const std::scoped_lock lock{mutex_};
  muted_ = muted;
  if (!muted) wake_();
}

void FaultyStream::spoil_next_crc() {
  const std::scoped_lock lock{mutex_};
  spoils_crc_ = true;
}

void FaultyStream::close() {
  {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    counted_.clear();
  }
  flush();
}

wire::Framing FaultyStream::cut_off() {
  const std::scoped_lock lock{mutex_};
  outgoing_.bytes.clear();
  return outgoing_.framing;
}

}  // namespace iwarp::link
