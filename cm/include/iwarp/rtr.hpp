#pragma once

namespace iwarp {

/// Kinds of ready-to-receive message: the empty first message with which an initiator frees the
/// responder to send (RFC 6581 section 9.2).
struct RtrTypes {
  bool send = false;
  bool write = false;
  bool read = false;

  constexpr bool any() const { return send || write || read; }
  bool operator==(const RtrTypes&) const = default;
};

}  // namespace iwarp
