#include "tools/explain/captures/reassembler.hpp"

#include <algorithm>

namespace iwarp::tools::captures {
namespace {

// Bytes that were acknowledged will not be sent again, but may be a little late in the file.
constexpr std::size_t kMaxReordering = 64;  // segments
constexpr std::int64_t kCostOfAnEntry = 128;

}  // namespace

std::int64_t Reassembler::Held::cost() const { return std::ssize(bytes) + kCostOfAnEntry; }

Reassembler::~Reassembler() {
  for (const auto& [position, held] : held_) budget_.bytes += held.cost();
}

void Reassembler::add(const Piece& piece, Position received) {
  if (piece.position <= next_) {
    deliver(piece);
  } else {
    hold(piece);
  }
  while (!held_.empty() && (held_.begin()->first <= next_ || should_stop_waiting(received))) {
    release_first();
  }
}

void Reassembler::flush() {
  while (!held_.empty()) release_first();
}

void Reassembler::skip_to(Position position, const Stamp& stamp) {
  if (position <= next_) return;
  const auto size = static_cast<std::uint64_t>(position - next_);
  holes_ += size;
  deliver({.position = next_, .lacking = size, .stamp = stamp});
}

void Reassembler::deliver(Piece piece) {
  if (piece.end() <= next_) return;
  const auto repeated = static_cast<std::size_t>(next_ - piece.position);
  const std::size_t repeated_bytes = std::min(repeated, piece.bytes.size());
  piece.position = next_;
  piece.bytes = piece.bytes.subspan(repeated_bytes);
  piece.lacking -= repeated - repeated_bytes;
  next_ = piece.end();
  sink_.take(piece);
}

void Reassembler::hold(const Piece& piece) {
  const auto entry = held_.emplace(
      piece.position, Held{{piece.bytes.begin(), piece.bytes.end()}, piece.lacking, piece.stamp});
  budget_.bytes -= entry->second.cost();
}

void Reassembler::release_first() {
  const auto entry = held_.extract(held_.begin());
  const Held& held = entry.mapped();
  budget_.bytes += held.cost();
  skip_to(entry.key(), held.stamp);
  deliver({entry.key(), held.bytes, held.lacking, held.stamp});
}

bool Reassembler::should_stop_waiting(Position received) const {
  return budget_.bytes < 0 || (received > next_ && held_.size() > kMaxReordering);
}

}  // namespace iwarp::tools::captures
