// The receiving direction of a stream: reads bytes, and hands on whole FPDUs that pass their CRC.
//
// A request that has no receive holds up later requests, but no answers. While this side awaits
// none, the rest is left to TCP; otherwise it is read, and the requests are queued.
#pragma once

#include "transport/channels/iwarp/answers.hpp"
#include "transport/channels/iwarp/placement.hpp"
#include "transport/channels/iwarp/segment_queue.hpp"
#include "transport/link/byte_stream.hpp"
#include "transport/link/pool.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::channels {

class Receiver {
 public:
  enum class Result : std::uint8_t {
    idle,
    more,   // call again
    ended,  // requests may still be queued
  };

  Receiver(StreamState& state, link::ByteStream& stream, core::Channel& channel);

  // Reads at most once. `hung_up`: the end is known to be there, perhaps behind data.
  Result run(bool hung_up);
  // Does not touch the stream.
  void deliver_queued();
  std::size_t queued_bytes() const { return queued_.size_in_bytes(); }
  // How many bytes have been handed on.
  std::uint64_t position() const { return framing_.offset; }
  bool has_paused() const { return has_paused_; }

 private:
  bool may_go_on() const { return !state_.error && !state_.context.failure; }
  Result read(bool hung_up);
  Result deliver();
  void take(Bytes ulpdu);

  StreamState& state_;
  link::ByteStream& stream_;
  Placement placement_;
  Answers answers_;
  wire::Framing framing_;
  link::BufferPool::Handle buffer_;  // held only while it has undelivered bytes
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  SegmentQueue queued_;
  bool has_paused_ = false;
};

// Reads once and keeps nothing, so that the peer can go on writing.
Receiver::Result discard_input(link::ByteStream& stream);

}  // namespace iwarp::channels
