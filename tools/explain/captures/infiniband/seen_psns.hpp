// Which sequence numbers have passed. They are unwrapped here, and only the latest holes are kept.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/explain/evidence/queue_pair.hpp"

namespace iwarp::tools::captures::ib {

class SeenPsns {
 public:
  // False if it had passed before. One that fills a hole may take up to `count` PSNs of it.
  bool insert(std::uint32_t psn, std::int64_t count = 1);
  // Those before it are taken by the last packet, which was a Read.
  void skip_to(std::uint32_t psn) { next_ = unwrapped(psn); }

  bool empty() const { return next_ == first_; }
  PsnRange range() const { return {psn_of(first_), next_ - first_}; }
  std::uint64_t missing() const { return missing_; }

 private:
  struct Hole {
    std::int64_t first;
    std::int64_t end;
  };

  std::int64_t unwrapped(std::uint32_t psn) const { return next_ + psn_distance(next_, psn); }
  void add_hole(std::vector<Hole>::iterator place, Hole hole);
  bool fill(std::int64_t psn, std::int64_t count);

  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
  std::vector<Hole> holes_;  // in order
  std::uint64_t missing_ = 0;
};

}  // namespace iwarp::tools::captures::ib
