// What a capture shows of the network under RoCE: pause frames, and ICMP's reports.
#pragma once

#include <optional>
#include <string>

#include "tools/explain/captures/infiniband/headers.hpp"

namespace iwarp::tools::captures::ib {

// About a RoCEv2 packet that went from `source` to `destination`.
struct Undelivered {
  Host source;
  Host destination;
  std::optional<std::uint32_t> mtu;  // if it was too large; otherwise there was no way
};

struct Pause {
  std::uint8_t priorities = 0;  // a bit for each; none if the whole link is paused

  // `bytes` follow the type of a MAC control frame. Nothing for one that only ends a pause.
  static std::optional<Pause> parse(Bytes bytes);
};

class Pauses {
 public:
  void add(Pause pause);
  // Nothing if there was none.
  std::optional<std::string> sentence() const;

 private:
  std::uint64_t of_priorities_ = 0;
  std::uint64_t of_the_link_ = 0;
  std::uint8_t priorities_ = 0;
};

}  // namespace iwarp::tools::captures::ib
