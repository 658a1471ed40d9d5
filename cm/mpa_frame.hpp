// MPA request and reply frames: RFC 5044 section 7.1, enhanced by RFC 6581 section 9.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/rtr.hpp"

namespace iwarp::cm {

// An IRD or ORD that is not to be negotiated.
inline constexpr std::uint16_t kUnnegotiated = 0x3FFF;

struct MpaFrame {
  enum class Kind : std::uint8_t { request, reply, reject };

  struct Enhancement {
    bool peer_to_peer = false;
    RtrTypes rtr;
    std::uint16_t ird = 0;
    std::uint16_t ord = 0;

    bool operator==(const Enhancement&) const = default;
  };

  Kind kind = Kind::request;
  std::uint8_t revision = 1;
  bool crc = false;
  bool markers = false;  // "send markers to me"
  std::optional<Enhancement> enhanced;
  std::vector<std::byte> private_data;  // the application's part

  std::vector<std::byte> emit() const;

  bool operator==(const MpaFrame&) const = default;
};

// The enhancement takes four of the 512 bytes.
constexpr std::size_t private_data_limit(bool enhanced) { return enhanced ? 508 : 512; }

enum class MpaError : std::uint8_t {
  not_mpa,
  wrong_direction,  // a request where a reply is due, or the reverse
  unsupported_revision,
  private_data_too_long,
  enhancement_cut_short,
};

// Puts one frame together from the pieces that TCP delivers.
class MpaReader {
 public:
  MpaReader() = default;
  // `expected` is request, or reply for both kinds of answer.
  MpaReader(MpaFrame::Kind expected, std::uint8_t highest_revision)
      : expected_{expected}, highest_revision_{highest_revision} {}

  // Takes the frame's bytes off the front of `input` and leaves whatever is behind them.
  void read(Bytes& input);

  bool started() const { return !gathered_.empty() || frame_; }
  const std::optional<MpaFrame>& frame() const { return frame_; }
  std::optional<MpaError> error() const { return error_; }
  // After an error: as much of the header as had come.
  Bytes faulty_header() const { return gathered_; }

 private:
  bool gather(Bytes& input, std::size_t size);
  std::optional<MpaError> check_key() const;
  std::optional<MpaError> check_header() const;
  MpaFrame parse() const;

  MpaFrame::Kind expected_ = MpaFrame::Kind::request;
  std::uint8_t highest_revision_ = 2;
  std::vector<std::byte> gathered_;
  std::optional<MpaFrame> frame_;
  std::optional<MpaError> error_;
};

}  // namespace iwarp::cm
