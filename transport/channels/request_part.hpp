// For the channels that have no wire format: a request, or a part of a long one, as the Responder
// gets it.
#pragma once

#include "transport/core/responder.hpp"

namespace iwarp::channels {

struct RequestPart {
  Operation operation = Operation::send;  // a Send or a Write, of any kind
  bool solicited = false;
  std::uint32_t immediate = 0;
  RemoteAddress remote;      // of the whole
  std::uint32_t length = 0;  // likewise
  std::uint32_t offset = 0;
  Bytes bytes;

  bool is_last() const { return offset + bytes.size() == length; }
};

inline core::Verdict carry_out(const RequestPart& part, core::Responder& responder,
                               core::Channel& channel) {
  using core::Verdict;
  const Operation operation = part.operation;
  core::Responder::Trailer trailer;
  trailer.solicited = part.solicited;
  if (operation == Operation::send_with_invalidate) trailer.invalidate = part.remote.stag;
  if (operation == Operation::send_with_immediate || operation == Operation::write_with_immediate)
    trailer.immediate = part.immediate;

  Verdict verdict = operation == Operation::write ? Verdict{} : responder.take_receive(channel);
  if (verdict.kind != Verdict::accepted) return verdict;
  const bool is_write =
      operation == Operation::write || operation == Operation::write_with_immediate;
  verdict = is_write ? responder.place_write({part.remote.address + part.offset, part.remote.stag},
                                             part.bytes, trailer.immediate.has_value())
                     : responder.place_send(part.bytes);
  if (verdict.kind != Verdict::accepted || !part.is_last() || operation == Operation::write)
    return verdict;
  return is_write ? responder.finish_write_with_immediate(part.length, trailer)
                  : responder.finish_send(trailer);
}

}  // namespace iwarp::channels
