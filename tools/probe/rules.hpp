// The requirements that a listener can be caught breaking. Each is a MUST; docs/probe.md lists
// them.
#pragma once

#include <string_view>

namespace iwarp::tools::probe {

struct Rule {
  std::string_view name;
  int rfc;
  std::string_view section;
};

namespace rule {

// The reply.
inline constexpr Rule kReplyKey{"reply_key", 5044, "7.1.1"};
inline constexpr Rule kReplyRevision{"reply_revision", 5044, "7.1.1"};
inline constexpr Rule kReplyLength{"reply_length", 5044, "7.1.1"};
inline constexpr Rule kReplyReservedBits{"reply_reserved_bits", 5044, "7.1.1"};
inline constexpr Rule kEnhancedFormat{"enhanced_format", 6581, "6"};
inline constexpr Rule kEnhancedMismatch{"enhanced_mismatch", 6581, "10"};
inline constexpr Rule kOrdAboveIrd{"ord_above_ird", 6581, "9.1"};
inline constexpr Rule kUnnegotiatedDepth{"unnegotiated_depth", 6581, "9.1"};
inline constexpr Rule kModeMismatch{"mode_mismatch", 6581, "9.2"};
inline constexpr Rule kNoRtrType{"no_rtr_type", 6581, "9.2"};
inline constexpr Rule kStrayRtrType{"stray_rtr_type", 6581, "9.2"};

// Requests that must be served.
inline constexpr Rule kRevision1Refused{"revision_1_refused", 6581, "6"};
inline constexpr Rule kCrcRefused{"crc_refused", 5044, "7.1.1"};
inline constexpr Rule kMarkersRefused{"markers_refused", 5044, "7.1.1"};
inline constexpr Rule kSplitRequestRefused{"split_request_refused", 5044, "7.1.2"};

// The first FPDUs.
inline constexpr Rule kEarlyData{"early_data", 5044, "7.1.2"};
inline constexpr Rule kWrongCrc{"wrong_crc", 5044, "7.1.1"};
inline constexpr Rule kWrongMarkers{"wrong_markers", 5044, "7.1.1"};
inline constexpr Rule kSegmentHeader{"segment_header", 5040, "4.1"};
inline constexpr Rule kReadResponse{"read_response", 5040, "5.2.2"};
inline constexpr Rule kEmptyReadChecked{"empty_read_checked", 5040, "5.2.1"};
inline constexpr Rule kEmptyWriteChecked{"empty_write_checked", 5041, "5.2"};
inline constexpr Rule kTerminateLayout{"terminate_layout", 5040, "4.8"};

// Answers to malformed traffic.
inline constexpr Rule kBadRequestAccepted{"bad_request_accepted", 5044, "7.1.1"};
inline constexpr Rule kBadCrcAccepted{"bad_crc_accepted", 5044, "8"};
inline constexpr Rule kBadHeaderAccepted{"bad_header_accepted", 5040, "7.2"};
inline constexpr Rule kTerminateCause{"terminate_cause", 5040, "4.8"};

}  // namespace rule
}  // namespace iwarp::tools::probe
