#include "transport/wire/violation.hpp"

#include <algorithm>
#include <array>

namespace iwarp::wire {
namespace {

struct Meaning {
  Violation violation;
  const char* text;
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {kLocalFailure, "the sender of the Terminate failed locally"},
    {kSourceStagInvalid, "a request named an STag that is not valid"},
    {kSourceOutOfBounds, "a request reached outside its region"},
    {kAccessDenied, "the region does not allow this access"},
    {kSourceStagForeign, "a request named an STag of another protection domain or stream"},
    {kSourceOffsetWraps, "a request's offset and size wrap around"},
    {kInvalidationDenied, "the STag may not be invalidated from this stream"},
    {{0, 1, 0xFF}, "an unspecified protection error"},
    {kBadRdmapVersion, "the RDMAP version is not 1"},
    {kUnexpectedOpcode, "the opcode is unknown or out of place"},
    {kStreamFailure, "an error that is fatal to this stream, such as a misaligned atomic"},
    {{0, 2, 0x08}, "an error that is fatal to all streams"},
    {kCannotInvalidate, "the STag cannot be invalidated"},
    {kMalformedMessage, "a malformed message, or an unspecified operation error"},
    {kSegmentTooShort, "DDP failed, as on a segment shorter than its header"},
    {kSinkStagInvalid, "a Write or Read Response named an STag that is not valid for writing"},
    {kSinkOutOfBounds, "a Write or Read Response reached outside its buffer"},
    {kSinkStagForeign, "a Write named an STag of another protection domain or stream"},
    {kSinkOffsetWraps, "a Write's offset and length wrap around"},
    {kBadTaggedVersion, "a tagged segment's DDP version is not 1"},
    {kBadQueue, "the queue number does not exist"},
    {kNoBuffer, "no buffer was available: no receive posted, or more Reads than the IRD"},
    {kBadMsn, "the message sequence number is out of range"},
    {kBadMessageOffset, "the message offset is not the next one"},
    {kMessageTooLong, "the message is longer than the receive buffer"},
    {kBadUntaggedVersion, "an untagged segment's DDP version is not 1"},
    {{2, 0, 0x01}, "the TCP connection was closed or lost"},
    {kBadCrc, "an FPDU's CRC is wrong"},
    {kBadMarker, "a marker disagrees with the FPDU's length field"},
    {{2, 0, 0x04}, "the MPA request or reply is not valid"},
    {{2, 0, 0x05}, "the sender of the Terminate failed locally during MPA start-up"},
    {kInsufficientIrd, "the initiator cannot raise its IRD to the responder's ORD"},
    {kNoMatchingRtr, "no ready-to-receive type suits both sides"},
});

}  // namespace

const char* describe(Violation violation) {
  // Adapters give MPA errors type 3, and a local failure may have any code.
  if (violation.layer == Violation::mpa) violation.type = 0;
  if (violation.layer == Violation::rdmap && violation.type == 0) violation.code = 0;
  const auto* meaning = std::ranges::find(kMeanings, violation, &Meaning::violation);
  return meaning == kMeanings.end() ? "a cause that the RFCs do not define" : meaning->text;
}

}  // namespace iwarp::wire
