// The capture that `iwarp explain` and tshark are timed on.
#pragma once

#include <cstdint>
#include <string>

namespace iwarp::tools::bench {

inline constexpr int kCapturedQueuePairs = 16;

// A pcap file of RoCEv2. Each queue pair makes this many Writes of 4 KiB, in four packets and an
// acknowledgement, which are cut at 128 bytes.
std::string roce_capture(std::uint32_t writes);

}  // namespace iwarp::tools::bench
