// Reads what the measuring programs print. Each function throws std::runtime_error if the figures
// are not there.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace iwarp::tools::bench {

// By name. "median" and "mean" are latencies in microseconds, "bandwidth" is in MiB/s and "rate"
// is per second.
using Readings = std::map<std::string, double>;

Readings read_perftest_latency(const std::string& output);
Readings read_perftest_bandwidth(const std::string& output);
// With -f, which prints only the final figures.
Readings read_ucx_perftest(const std::string& output);
Readings read_fi_pingpong(const std::string& output);
// A name and a number on each line. Where both ends give a reading, the larger counts.
Readings read_peer(const std::string& output);

struct TraceCounts {
  std::uint64_t events;
  std::uint64_t losses;  // places where events or packets were discarded
};
// From babeltrace2's sink.utils.counter.
TraceCounts read_trace_counts(const std::string& output);

}  // namespace iwarp::tools::bench
