// What each side puts in its MPA frame, and what a request and a reply amount to.
// RFC 5044 section 7.1.1 (CRC, markers) and RFC 6581 section 9 (IRD, ORD, RTR).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cm/mpa_frame.hpp"
#include "cm/states.hpp"

namespace iwarp::cm {

// What an endpoint wants of every connection.
struct MpaPolicy {
  std::uint8_t revision = 2;
  bool crc = true;
  bool markers = false;
  RtrTypes rtr{.write = true, .read = true};  // offered as initiator; a responder takes any
  std::uint16_t max_ird = 128;
  std::uint16_t least_ird = 0;  // in a reply
};

// What the application wants of one connection.
struct ConnParam {
  std::vector<std::byte> private_data;
  std::uint16_t ird = 0;
  std::uint16_t ord = 0;
};

enum class Rtr : std::uint8_t { none, send, write, read };

// The rules of the stream, as one side sees them.
struct MpaParameters {
  Role role = Role::initiator;
  std::uint8_t revision = 1;
  bool crc = false;
  bool send_markers = false;
  bool receive_markers = false;
  Rtr rtr = Rtr::none;
  std::uint16_t ird = 0;
  std::uint16_t ord = 0;
  bool ird_negotiated = false;  // the peer was told `ird`

  bool operator==(const MpaParameters&) const = default;
};

// Why an initiator cannot use a reply. The values are Terminate codes (RFC 6581 section 8).
enum class Disagreement : std::uint8_t { insufficient_ird = 0x06, no_matching_rtr = 0x07 };

MpaFrame make_request(const MpaPolicy& policy, std::uint8_t revision, const ConnParam& offer);
MpaFrame make_reply(const MpaPolicy& policy, const MpaFrame& request, const ConnParam& offer);

std::optional<Disagreement> check_reply(const MpaPolicy& policy, const MpaFrame& request,
                                        const MpaFrame& reply);

// `offer` is this side's.
MpaParameters settle_mpa_parameters(Role role, const MpaFrame& request, const MpaFrame& reply,
                                    const ConnParam& offer);

RtrTypes as_types(Rtr rtr);

}  // namespace iwarp::cm
