#pragma once

#include <array>

#include "transport/link/byte_stream.hpp"
#include "transport/wire/control.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::channels {

// At once, whatever the room. Returns the stream's offset after it.
inline std::uint64_t send_control(link::ByteStream& stream, const wire::Framing& framing,
                                  const wire::Control& control) {
  // What the peer has yet to read will wake it just as well.
  if (!stream.flush() && control.kind == wire::Control::Kind::doorbell) return framing.offset;
  std::array<std::byte, 64> storage;
  std::array<iovec, 2> pieces;
  wire::FpduBatch batch{framing, storage, pieces};
  wire::SegmentHeader::Buffer buffer;
  const Bytes header = control.emit().emit(buffer);
  batch.begin(header.size());
  batch.copy(header);
  batch.finish();
  batch.for_each_part(stream.flush() ? stream.write(batch.pieces()) : 0, batch.size(),
                      [&](Bytes rest) { stream.enqueue(rest); });
  return batch.framing().offset;
}

}  // namespace iwarp::channels
