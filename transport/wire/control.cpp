#include "transport/wire/control.hpp"

#include "transport/wire/rdmap.hpp"

namespace iwarp::wire {
namespace {

bool is_empty(const Segment& segment, Opcode opcode) {
  return segment.payload.empty() && segment.header.opcode == opcode && segment.header.last &&
         !segment.violation;
}

}  // namespace

std::optional<Control> Control::parse(const Segment& segment) {
  const Stag stag = segment.header.stag;
  if (!is_empty(segment, Opcode::write) || !is_reserved(stag) || stag <= kProbeStag)
    return std::nullopt;
  return Control{static_cast<Kind>(stag), segment.header.offset};
}

SegmentHeader Control::emit() const {
  return {.opcode = Opcode::write, .stag = Stag{static_cast<unsigned>(kind)}, .offset = value};
}

bool is_control(const Segment& segment) {
  if (segment.header.opcode == Opcode::read_request) {
    const auto read = ReadRequest::parse(segment.payload);
    return read && read->size == 0 && read->sink_stag == kProbeStag;
  }
  return Control::parse(segment) ||
         (is_empty(segment, Opcode::read_response) && segment.header.stag == kProbeStag);
}

}  // namespace iwarp::wire
