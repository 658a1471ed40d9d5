// What the helpers can measure. Both ends run the same function, and print their readings.
#pragma once

#include <netinet/in.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

namespace iwarp::tools::bench {

struct Part {
  bool is_server;
  sockaddr_in address;  // the server's
  int count;            // of round trips, writes, cycles or connections
};

struct Work {
  std::string_view name;
  void (*play)(const Part&);
};

// Each helper defines its own.
std::vector<Work> works();

void tcp_polled(const Part& part);
void tcp_blocking(const Part& part);
void tcp_stream(const Part& part);
void tcp_cycles(const Part& part);
// These three have no server.
void memory_cache_line(const Part& part);
void memory_ring(const Part& part);
void memory_writev(const Part& part);
void rdma_crowd(const Part& part);
// In pairs, "verbs-NAME" and "api-NAME".
std::vector<Work> interface_works();

inline constexpr std::size_t kMessageSize = 64;
inline constexpr int kWarmUpCycles = 100;

inline void print_reading(const char* name, double value) { std::printf("%s %.9g\n", name, value); }

double seconds_taken(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

inline double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Half of the median round trip, in microseconds.
double median_latency(int count, auto round_trip) {
  std::vector<double> times(count);
  for (double& time : times) time = seconds_taken(round_trip);
  return median_of(std::move(times)) / 2 * 1e6;
}

// After a warm-up of kWarmUpCycles.
double cycles_per_second(int count, auto cycle) {
  const auto repeat = [&](int times) {
    while (times-- > 0) cycle();
  };
  repeat(kWarmUpCycles);
  return count / seconds_taken([&] { repeat(count); });
}

}  // namespace iwarp::tools::bench
