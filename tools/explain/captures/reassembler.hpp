// Puts one direction of a TCP connection in order, and delivers each byte once.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "cm/bytes.hpp"
#include "tools/explain/evidence/process.hpp"

namespace iwarp::tools::captures {

// A sequence number that does not wrap.
using Position = std::int64_t;

// When a segment was captured, and how much of the peer's stream its sender had by then.
struct Stamp {
  Timestamp time{};
  Position acknowledged = INT64_MIN;
};

// The captured bytes of a segment, and how many more behind them the capture lacks.
struct Piece {
  Position position = 0;
  Bytes bytes;
  std::uint64_t lacking = 0;
  Stamp stamp;

  Position end() const { return position + static_cast<Position>(bytes.size() + lacking); }
};

// What all of a capture's streams may hold while they wait for earlier bytes.
struct ReassemblyBudget {
  std::int64_t bytes = std::int64_t{48} << 20;
};

class Reassembler {
 public:
  class Sink {
   public:
    // Each piece begins where the last one ended.
    virtual void take(const Piece& piece) = 0;

   protected:
    ~Sink() = default;
  };

  Reassembler(Sink& sink, ReassemblyBudget& budget) : sink_{sink}, budget_{budget} {}
  Reassembler(const Reassembler&) = delete;
  Reassembler& operator=(const Reassembler&) = delete;
  ~Reassembler();

  // Before anything has been delivered.
  void start_at(Position position) { next_ = position; }
  // `received` is how far the peer has acknowledged this stream.
  void add(const Piece& piece, Position received);
  // Stops waiting, and delivers what it holds.
  void flush();
  // After flush(): the stream is known to have gone on to here.
  void skip_to(Position position, const Stamp& stamp);

  Position next() const { return next_; }
  // Bytes of which no packet was captured.
  std::uint64_t holes() const { return holes_; }

 private:
  struct Held {
    std::vector<std::byte> bytes;
    std::uint64_t lacking = 0;
    Stamp stamp;

    std::int64_t cost() const;
  };

  void deliver(Piece piece);
  void hold(const Piece& piece);
  void release_first();
  bool should_stop_waiting(Position received) const;

  Sink& sink_;
  ReassemblyBudget& budget_;
  Position next_ = 0;
  std::multimap<Position, Held> held_;
  std::uint64_t holes_ = 0;
};

}  // namespace iwarp::tools::captures
