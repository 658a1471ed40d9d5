// The receiving direction of a stream: reads bytes, and hands on whole FPDUs that pass their CRC.
#pragma once

#include "transport/device/stream/placement.hpp"
#include "transport/link/byte_stream.hpp"
#include "transport/link/pool.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::device {

class Receiver {
 public:
  enum class Result : std::uint8_t {
    idle,     // everything that has arrived is delivered
    more,     // call again
    stalled,  // a Send waits for a receive, and the stream waits behind it
    ended,
  };

  Receiver(StreamState& state, link::ByteStream& stream);

  // Reads at most once. `hung_up`: the end is known to be there, perhaps behind data.
  Result run(bool hung_up);
  // How many bytes have been delivered.
  std::uint64_t position() const { return framing_.offset; }

 private:
  Result read(bool hung_up);
  Result deliver();

  StreamState& state_;
  link::ByteStream& stream_;
  Placement placement_;
  wire::Framing framing_;
  link::BufferPool::Loan buffer_;  // held only while it has undelivered bytes
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<wire::Fpdu> waiting_;  // checked, and at begin_
};

}  // namespace iwarp::device
