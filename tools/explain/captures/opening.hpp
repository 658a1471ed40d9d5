// The first bytes of one direction, where its MPA frame belongs.
#pragma once

#include <optional>
#include <vector>

#include "cm/mpa_frame.hpp"

namespace iwarp::tools::captures {

class Opening {
 public:
  enum class Status : std::uint8_t {
    awaited,
    frame,      // of any revision
    malformed,  // MPA's key, and then nonsense
    foreign,    // another protocol
    missing,    // not in the capture
  };

  // Takes the frame's bytes off the front. Leaves all of them if they are no frame.
  void read(Bytes& bytes);
  // The capture lacks the next bytes. Returns how many of them belong to a frame that is still
  // known, but for the end of its private data.
  std::size_t skip(std::uint64_t size);
  void give_up() { status_ = Status::missing; }

  Status status() const { return status_; }
  const std::optional<cm::MpaFrame>& frame() const { return frame_; }
  Bytes bytes() const { return bytes_; }
  // That of the request or of the reply, if enough of a key is there.
  std::optional<cm::MpaFrame::Kind> key() const;
  bool lacks_private_data() const { return lacking_ != 0; }

 private:
  std::size_t parse();

  Status status_ = Status::awaited;
  std::vector<std::byte> bytes_;
  std::size_t lacking_ = 0;
  std::optional<cm::MpaFrame> frame_;
};

}  // namespace iwarp::tools::captures
