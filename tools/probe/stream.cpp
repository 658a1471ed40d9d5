#include "tools/probe/stream.hpp"

#include <fmt/format.h>

#include "tools/common/words.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/rdmap.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::tools::probe {
namespace {

// No STag of an empty message may be checked. Some adapters turn down 0 all the same.
constexpr wire::ReadRequest kEmptyRead{
    .sink_stag = Stag{0x70726F62}, .sink_offset = 0x1000, .source_stag = Stag{1}};
// In the two control bytes of DDP and RDMAP.
constexpr std::uint16_t kReservedControlBits = 0x3C30;

Buffer ulpdu_of(const wire::SegmentHeader& header, Bytes payload = {}) {
  wire::SegmentHeader::Buffer storage;
  const Bytes emitted = header.emit(storage);
  Buffer ulpdu(emitted.size() + payload.size());
  std::ranges::copy(payload, std::ranges::copy(emitted, ulpdu.begin()).out);
  return ulpdu;
}

// Revision 1 tells no IRD, and adapters send an empty Read there as a matter of course.
bool allows_reads(const cm::MpaFrame& request, const cm::MpaFrame& reply) {
  if (!request.enhanced || !reply.enhanced) return true;
  return request.enhanced->ord != 0 && reply.enhanced->ird != 0 &&
         reply.enhanced->ird != cm::kUnnegotiated;
}

}  // namespace

Buffer empty_write() { return ulpdu_of({.opcode = wire::Opcode::write, .stag = Stag{1}}); }

Stream::Stream(Channel& channel, const cm::MpaFrame& request, const cm::MpaFrame& reply,
               std::chrono::milliseconds timeout, Report& report)
    : channel_{channel},
      report_{report},
      timeout_{timeout},
      mpa_parameters_{reply.enhanced},
      may_read_{allows_reads(request, reply)},
      outgoing_{.crc = request.crc || reply.crc, .markers = reply.markers},
      incoming_{.crc = outgoing_.crc, .markers = request.markers} {}

bool Stream::start(std::chrono::milliseconds pause, int reads) {
  if (channel_.unread().empty()) channel_.receive(Clock::now() + pause);
  sent_early_ = !channel_.unread().empty();

  int made = mpa_parameters_ && mpa_parameters_->peer_to_peer ? send_rtr(mpa_parameters_->rtr) : 0;
  for (; may_read_ && made < reads && !ending_; ++made) read();
  return made != 0 && !ending_;
}

int Stream::send_rtr(RtrTypes marked) {
  if (marked.write) {
    send(frame(empty_write()));
  } else if (marked.read) {
    read();
    return 1;
  } else if (marked.send) {
    send(frame(ulpdu_of({.opcode = wire::Opcode::send, .msn = 1})));
  } else {
    send(frame(wire::emit_terminate(wire::kNoMatchingRtr)));
    may_read_ = false;
  }
  return 0;
}

bool Stream::read() {
  if (ending_) return false;
  send(frame(
      ulpdu_of({.opcode = wire::Opcode::read_request, .msn = next_read_++}, kEmptyRead.emit())));
  return await_response(Clock::now() + timeout_);
}

void Stream::finish(Clock::time_point deadline) {
  channel_.send_fin();
  while (await_response(deadline)) {
  }
  channel_.discard_until_end(deadline);
  // A listener that fails during start-up may say so at once (RFC 6581 section 9.3).
  const bool began_with_terminate = terminate_ && incoming_.offset == 0;
  if (sent_early_ && !began_with_terminate) {
    report_.depart(rule::kEarlyData, "data followed the reply before the initiator's first FPDU");
  }
}

Buffer Stream::frame(Bytes ulpdu) { return wire::frame(outgoing_, ulpdu); }

void Stream::send(Bytes fpdu) {
  channel_.send(fpdu);
  outgoing_.offset += fpdu.size();
}

bool Stream::await_response(Clock::time_point deadline) {
  while (!ending_ && has_agreed_markers()) {
    const wire::Fpdu fpdu = wire::parse_fpdu(incoming_, channel_.unread());
    if (fpdu.violation) {
      take_violation(*fpdu.violation);
    } else if (fpdu.size != 0) {
      if (incoming_.crc && !report_.crc_supported) report_.crc_supported = true;
      const bool is_response = take_segment(fpdu.ulpdu);
      if (ending_) break;
      incoming_.offset += fpdu.size;
      channel_.consume(fpdu.size);
      if (is_response) return true;
    } else if (const auto arrival = channel_.receive(deadline);
               arrival != Channel::Arrival::bytes) {
      ending_ = arrival == Channel::Arrival::end ? Answer::closed : Answer::silent;
    }
  }
  return false;
}

// A stream with markers begins with zeros, where any other has the length of a ULPDU.
bool Stream::has_agreed_markers() {
  const Bytes unread = channel_.unread();
  if (incoming_.offset != 0 || unread.size() < wire::kLengthSize) return true;
  if ((load_be<std::uint16_t>(unread, 0) == 0) == incoming_.markers) return true;
  report_.depart(rule::kWrongMarkers, incoming_.markers
                                          ? "markers were asked for, and the first FPDU has none"
                                          : "the first FPDU has a marker that was not asked for");
  if (incoming_.markers) report_.markers_on_request = Markers::wrong;
  ending_ = Answer::garbled;
  return false;
}

void Stream::take_violation(wire::Violation violation) {
  ending_ = Answer::garbled;
  if (violation == wire::kBadMarker) {
    report_.markers_on_request = Markers::wrong;
    report_.depart(rule::kWrongMarkers,
                   fmt::format("a marker does not point to its FPDU, at byte {} of the stream",
                               incoming_.offset));
    return;
  }
  // With markers, the fault may as well lie in where they were put.
  if (!incoming_.markers) report_.crc_supported = false;
  report_.depart(rule::kWrongCrc,
                 fmt::format("the FPDU at byte {} of a stream {} markers has a "
                             "wrong CRC",
                             incoming_.offset, incoming_.markers ? "with" : "without"));
}

bool Stream::take_segment(Bytes ulpdu) {
  const wire::Segment segment = wire::parse_segment(ulpdu);
  if (segment.violation) {
    report_.depart(rule::kSegmentHeader, fmt::format("the segment {} is invalid: {}", quoted(ulpdu),
                                                     wire::describe(*segment.violation)));
    ending_ = Answer::garbled;
    return false;
  }
  if (const int reserved = load_be<std::uint16_t>(ulpdu, 0) & kReservedControlBits; reserved != 0) {
    report_.depart(rule::kSegmentHeader,
                   fmt::format("a segment has the reserved control bits {:#06x} set", reserved));
  }
  // Anything else is the application's own business.
  if (segment.header.opcode == wire::Opcode::terminate) take_terminate(segment);
  if (segment.header.opcode != wire::Opcode::read_response) return false;
  take_response(segment);
  return true;
}

void Stream::take_response(const wire::Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  if (header.stag != kEmptyRead.sink_stag || header.offset != kEmptyRead.sink_offset) {
    report_.depart(rule::kReadResponse,
                   fmt::format("a Read Response goes to offset {:#x} of STag {:#x}, which is not "
                               "the request's sink",
                               header.offset, static_cast<std::uint32_t>(header.stag)));
  } else if (!segment.payload.empty() || !header.last) {
    report_.depart(rule::kReadResponse,
                   "the response to a zero-length Read is not one empty segment");
  }
}

void Stream::take_terminate(const wire::Segment& segment) {
  // An early Terminate reports a failure of the start-up.
  const auto phase = sent_early_ ? wire::Phase::start_up : wire::Phase::streaming;
  const wire::Terminate terminate = wire::parse_terminate(segment.payload, phase);
  ending_ = Answer::terminated;
  terminate_ = terminate.violation;
  if (terminate.siw_layout) {
    report_.depart(rule::kTerminateLayout,
                   fmt::format("the Terminate for {} has its layer and its error type swapped",
                               numbers_of(terminate.violation)));
  }
  if (!expects_terminate_) judge_cause(terminate.violation);
}

// Of a Terminate that answers legal traffic.
void Stream::judge_cause(wire::Violation cause) {
  const std::string words = fmt::format("Terminate {} ({})", numbers_of(cause), describe(cause));
  // The right to Read at all is the application's to withhold.
  if (!wire::is_protection_error(cause) || cause == wire::kAccessDenied) {
    report_.note("The listener answered legal traffic with " + words + ".");
  } else if (cause.layer == wire::Violation::ddp) {
    report_.depart(rule::kEmptyWriteChecked, "a zero-length Write got " + words);
  } else if (next_read_ > 1) {
    report_.depart(rule::kEmptyReadChecked, "a zero-length Read got " + words);
  } else {
    report_.depart(rule::kEmptyWriteChecked, "the RTR got " + words);
  }
}

}  // namespace iwarp::tools::probe
