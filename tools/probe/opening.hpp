// The MPA exchange that opens a connection, kept as it came so that it can be judged.
#pragma once

#include <optional>

#include "cm/mpa_frame.hpp"
#include "tools/probe/channel.hpp"
#include "tools/probe/report.hpp"

namespace iwarp::tools::probe {

// The layout of RFC 6581 section 6, for what cm::MpaFrame neither shows nor can get wrong.
namespace mpa {
inline constexpr std::size_t kFlags = 16;
inline constexpr std::size_t kRevision = 17;
inline constexpr std::size_t kLength = 18;
inline constexpr std::size_t kHeaderSize = 20;
inline constexpr std::uint8_t kRejectFlag = 0x20;
inline constexpr std::uint8_t kEnhancedFlag = 0x10;
inline constexpr std::uint8_t kReservedFlags = 0x0F;
inline constexpr std::uint32_t kRtrFlags = 0x4000C000;  // in the word after the header
}  // namespace mpa

struct Opening {
  // Whether the bytes begin with a whole header that has a reply's key.
  bool has_header() const {
    return bytes.size() >= mpa::kHeaderSize && error != cm::MpaError::not_mpa &&
           error != cm::MpaError::wrong_direction;
  }
  std::uint8_t flags() const { return load_be<std::uint8_t>(bytes, mpa::kFlags); }
  std::uint8_t revision() const { return load_be<std::uint8_t>(bytes, mpa::kRevision); }
  std::uint16_t length() const { return load_be<std::uint16_t>(bytes, mpa::kLength); }

  Answer answer = Answer::silent;
  Buffer bytes;
  std::optional<cm::MpaFrame> reply;  // always there if accepted
  std::optional<cm::MpaError> error;
};

// Leaves whatever follows the reply in the channel.
Opening receive_reply(Channel& channel, Clock::time_point deadline);

// Adds each rule that the answer to a legal request breaks.
void judge_reply(const cm::MpaFrame& request, const Opening& opening, Report& report);

}  // namespace iwarp::tools::probe
