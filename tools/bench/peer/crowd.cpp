// What no stock program measures: the cost of many open connections.
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "tools/bench/peer/station.hpp"
#include "tools/bench/peer/works.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kCrowdRoundTrips = 10'000;
constexpr std::chrono::milliseconds kIdleWindow{500};
// On either side of the window, so that the peer's work does not fall into it.
constexpr std::chrono::milliseconds kIdleMargin{100};

void raise_descriptor_limit() {
  rlimit limit{};
  checked(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  checked(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

double resident_kib() {
  double mapped_pages = 0;
  double resident_pages = 0;
  if (!(std::ifstream{"/proc/self/statm"} >> mapped_pages >> resident_pages)) {
    throw std::runtime_error{"cannot read /proc/self/statm"};
  }
  return resident_pages * getpagesize() / 1024;
}

// Of all threads, in percent of one core.
double cpu_use_while_asleep() {
  std::this_thread::sleep_for(kIdleMargin);
  const std::clock_t before = std::clock();
  const double seconds = seconds_taken([] { std::this_thread::sleep_for(kIdleWindow); });
  const double used = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  std::this_thread::sleep_for(kIdleMargin);
  return 100 * used / seconds;
}

void disconnect(rdma_cm_id* id) { checked(rdma_disconnect(id), "rdma_disconnect"); }

}  // namespace

void rdma_crowd(const Part& part) {
  raise_descriptor_limit();
  Station station{part};
  Messages busy{station, part};
  const auto latency = [&] { return median_latency(kCrowdRoundTrips, [&] { busy.exchange(); }); };
  std::vector<rdma_cm_id*> others(part.count - 1);

  const double alone_before = latency();
  const double resident_before = resident_kib();
  for (rdma_cm_id*& id : others) id = station.open();
  print_reading("idle_cpu", cpu_use_while_asleep());
  print_reading("memory", (resident_kib() - resident_before) / static_cast<double>(others.size()));
  const double in_crowd = latency();

  // The server closes, so that TIME_WAIT holds its one port and not thousands of the client's.
  if (part.is_server) std::ranges::for_each(others, disconnect);
  station.await_closed(part.count - 1);
  const double alone_after = latency();
  if (!part.is_server) {
    print_reading("in_crowd", in_crowd);
    print_reading("alone", (alone_before + alone_after) / 2);
  }
  station.close();
}

}  // namespace iwarp::tools::bench
