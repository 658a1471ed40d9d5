// The Terminate message (RFC 5040 section 4.8).
#pragma once

#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::wire {

// The whole ULPDU of a Terminate. `offender` is the ULPDU at fault, if there is one; its headers
// are quoted where the RFC asks for them.
std::vector<std::byte> emit_terminate(Violation violation, Bytes offender = {});

struct Terminate {
  Violation violation;  // as the sender meant it
  // Linux siw on little-endian hosts swaps the layer and the type, and mirrors the flags.
  bool siw_layout = false;
  std::optional<SegmentHeader> offender;
};

// Only an initiator's first FPDU can carry one of MPA's start-up errors. With nothing quoted, these
// in one layout have the same bytes as RDMAP errors in the other.
enum class Phase : std::uint8_t { start_up, streaming };

// Never fails, since any Terminate ends the stream. One too short to read is a local failure.
Terminate parse_terminate(Bytes payload, Phase phase = Phase::start_up);

}  // namespace iwarp::wire
