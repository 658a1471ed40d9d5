// The classic BPF programs that decide which segments the kernel sees, and which we do.
#pragma once

#include <linux/filter.h>

#include <array>
#include <cstdint>
#include <vector>

#include "iwarp/address.hpp"

namespace iwarp::link {

using Filter = std::vector<sock_filter>;

// Replaces the socket's filter. Returns 0 or an errno value.
int attach_filter(int fd, Filter filter);
void detach_filter(int fd);

// For a TCP socket: the kernel neither answers nor resets what these drop.
Filter drop_everything();
Filter drop_syns();

// A segment's first word: the source port and then the destination port.
using PortPair = std::uint32_t;
constexpr PortPair port_pair(std::uint16_t source, std::uint16_t destination) {
  return PortPair{source} << 16 | destination;
}

// What a raw socket is to receive. Port pairs are hashed into a fixed number of buckets, so that
// neither running the filter nor replacing it costs more than a constant.
class WantedSegments {
 public:
  // These are true if the filter has changed.
  bool add(PortPair ports);
  bool remove(PortPair ports);
  bool add_listener() { return listeners_++ == 0; }
  bool remove_listener() { return --listeners_ == 0; }

  Filter filter(Address::Family family) const;

 private:
  static constexpr unsigned kBucketBits = 12;
  static constexpr std::size_t kBuckets = std::size_t{1} << kBucketBits;
  static std::uint32_t bucket_of(PortPair ports);

  std::array<std::uint32_t, kBuckets> counts_{};
  std::array<std::uint32_t, kBuckets / 32> occupied_{};  // a bit for each count above zero
  std::size_t listeners_ = 0;
};

}  // namespace iwarp::link
