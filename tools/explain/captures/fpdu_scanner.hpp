// Follows the FPDUs of one direction in constant memory. Unlike a receiver, it goes on past bytes
// that it lacks, and finds the framing again where a length field was among them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "transport/wire/crc32c.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::tools::captures {

class FpduScanner {
 public:
  class Sink {
   public:
    // The payload is only the first few dozen bytes, enough for a Terminate.
    virtual void take_segment(const wire::Segment& segment) = 0;
    // A wrong CRC or marker, or a header that makes no sense.
    virtual void take_violation(wire::Violation violation) = 0;

   protected:
    ~Sink() = default;
  };

  // It begins by searching for an FPDU.
  explicit FpduScanner(Sink& sink) : sink_{sink} {}
  // The next byte is the first after the MPA frame.
  void start(const wire::Framing& framing);

  // The bytes of one TCP segment.
  void scan(Bytes bytes);
  void skip(std::uint64_t size);

  // Whether the stream is made of FPDUs beyond reasonable doubt, going by them alone.
  bool is_fpdu_stream() const { return is_fpdu_stream_; }
  // Whether a header may have gone by unseen.
  bool has_missed_some() const { return missed_some_; }
  std::size_t longest_fpdu() const { return longest_fpdu_; }
  bool is_inside_fpdu() const { return sync_ >= Sync::likely && fpdu_.seen != 0; }

 private:
  // How much reason there is to believe that an FPDU begins where the current one is taken to.
  enum class Sync : std::uint8_t {
    lost,
    possible,  // something like a header, in the middle of a TCP segment
    likely,    // the same at the start of a segment, or behind another FPDU
    certain,   // counted from the MPA frame, or from a right CRC
  };

  struct Fpdu {
    std::size_t seen = 0;  // markers aside
    std::size_t size = 0;  // likewise; 0 until the length field is complete
    std::uint64_t length_field = 0;
    std::array<std::byte, 80> head;
    std::size_t head_size = 0;
    wire::Crc32c crc;
    std::array<std::byte, wire::kCrcSize> crc_field;
    bool whole = true;
    bool bad_marker = false;
  };

  void search(Bytes& bytes, bool at_segment_start);
  bool is_in_marker() const;
  std::size_t next_run() const;
  void take_marker(Bytes run);
  void take_content(Bytes run);
  void advance(std::size_t size);
  void finish_fpdu();
  void lose_sync(std::optional<wire::Violation> cause = {});

  Sink& sink_;
  wire::Framing framing_{.crc = false};
  bool knows_offset_ = false;
  Sync sync_ = Sync::lost;
  Fpdu fpdu_;
  std::array<std::byte, wire::kMarkerSize> marker_{};
  std::size_t longest_fpdu_ = 0;
  unsigned in_a_row_ = 0;
  bool is_fpdu_stream_ = false;
  bool missed_some_ = false;
};

}  // namespace iwarp::tools::captures
