#include "tools/bench/rows.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kSmall = 64;
constexpr int kLarge = 64 << 10;
constexpr int kHuge = 1 << 20;

// Each is a few tenths of a second of work.
constexpr int kRoundTrips = 20'000;
constexpr int kSleepingRoundTrips = 10'000;
constexpr int kLargeMessages = 16'000;
constexpr int kStreamMebibytes = 1000;
constexpr int kSharedRoundTrips = 200'000;
constexpr int kSharedSmallMessages = 1'000'000;
constexpr int kSharedLargeMessages = 32'000;
constexpr int kSharedHugeMessages = 2000;
constexpr int kCycles = 2000;
constexpr int kCapturedWrites = 2500;

// Each of the two ends posts a Send and a receive, and completes at least the receive.
constexpr std::uint64_t kEventsPerRoundTrip = 6;
// Each of the two ends makes at least ten transitions.
constexpr std::uint64_t kEventsPerCycle = 20;

constexpr Carrier kShared = Carrier::shared_memory;

struct SharedMemoryTrials {
  Trial send_lat = perftest_latency("ib_send_lat", kSmall, kSharedRoundTrips, {}, {}, kShared);
  Trial write_lat = perftest_latency("ib_write_lat", kSmall, kSharedRoundTrips, {}, {}, kShared);
  Trial write_bw = perftest_bandwidth("ib_write_bw", kLarge, kSharedLargeMessages, kShared);
  Trial send_bw = perftest_bandwidth("ib_send_bw", kLarge, kSharedLargeMessages, kShared);
  Trial write_huge = perftest_bandwidth("ib_write_bw", kHuge, kSharedHugeMessages, kShared);
  Trial send_huge = perftest_bandwidth("ib_send_bw", kHuge, kSharedHugeMessages, kShared);
  Trial write_rate = perftest_bandwidth("ib_write_bw", kSmall, kSharedSmallMessages, kShared);
  Trial send_rate = perftest_bandwidth("ib_send_bw", kSmall, kSharedSmallMessages, kShared);

  Trial cache_line = memory_limit("memory-line", kSharedRoundTrips);
  Trial ring = memory_limit("memory-ring", kSharedLargeMessages);
  Trial vm_writev = memory_limit("memory-writev", kSharedLargeMessages);

  Trial ucx_lat = ucx_perftest("tag_lat", kSmall, kSharedRoundTrips, kShared);
  Trial ucx_bw = ucx_perftest("tag_bw", kLarge, kSharedLargeMessages, kShared);
  Trial ucx_huge = ucx_perftest("tag_bw", kHuge, kSharedHugeMessages, kShared);
  Trial ucx_rate = ucx_perftest("tag_bw", kSmall, kSharedSmallMessages, kShared);
};

// One work on both interfaces.
struct InterfaceTrials {
  InterfaceTrials(const std::string& work, int count, Carrier carrier = Carrier::tcp)
      : api{rdma_peer("api-" + work, count, {}, carrier)},
        verbs{rdma_peer("verbs-" + work, count, {}, carrier)} {}

  Trial api;
  Trial verbs;
};

struct Trials {
  SharedMemoryTrials shared;

  // Over shared memory, a call's own cost shows most.
  InterfaceTrials polling{"polling", kSharedRoundTrips, kShared};
  InterfaceTrials stream{"stream", kSharedSmallMessages, kShared};
  InterfaceTrials batches{"batches", kSharedSmallMessages, kShared};
  InterfaceTrials blocking{"blocking", kRoundTrips};
  InterfaceTrials epoll{"epoll", kSleepingRoundTrips / 2};
  InterfaceTrials connecting{"cycles", kCycles};

  Trial send_lat = perftest_latency("ib_send_lat", kSmall, kRoundTrips);
  Trial write_lat = perftest_latency("ib_write_lat", kSmall, kSleepingRoundTrips);
  Trial event_lat = perftest_latency("ib_send_lat", kSmall, kSleepingRoundTrips, {"-e"});
  Trial read_lat = perftest_latency("ib_read_lat", kSmall, kSleepingRoundTrips);
  Trial write_bw = perftest_bandwidth("ib_write_bw", kLarge, kLargeMessages);
  Trial send_bw = perftest_bandwidth("ib_send_bw", kLarge, kLargeMessages);
  Trial read_bw = perftest_bandwidth("ib_read_bw", kLarge, kLargeMessages);
  Trial write_rate = perftest_bandwidth("ib_write_bw", kSmall, 500'000);
  Trial cycles = rdma_peer("verbs-cycles", kCycles);
  Trial crowd = rdma_crowd_peer(10'000);
  Trial rds_lat = rds_peer("rds-ping-pong", kRoundTrips);
  Trial rds_bw = rds_peer("rds-stream", kLargeMessages);
  Trial starts = process_starts();
  Trial traced_starts = process_starts(Traced{});
  Trial explain = explain_capture(kCapturedWrites);

  // Taken again, to be next in time to those that they are compared with.
  Trial verbs_lat = send_lat;
  Trial verbs_bw = send_bw;
  Trial untraced_lat = send_lat;
  Trial session_lat = perftest_latency("ib_send_lat", kSmall, kRoundTrips, {}, Traced{});
  Trial traced_lat =
      perftest_latency("ib_send_lat", kSmall, kRoundTrips, {},
                       Traced{.messages = true, .least_events = kEventsPerRoundTrip * kRoundTrips});
  Trial traced_cycles =
      rdma_peer("verbs-cycles", kCycles, Traced{.least_events = kEventsPerCycle * kCycles});

  Trial tcp_polled = tcp_peer("tcp-polled", kRoundTrips);
  Trial tcp_blocking = tcp_peer("tcp-blocking", kSleepingRoundTrips);
  Trial tcp_stream = tcp_peer("tcp-stream", kStreamMebibytes);
  Trial tcp_cycles = tcp_peer("tcp-cycles", kCycles);

  Trial ucx_lat = ucx_perftest("tag_lat", kSmall, kRoundTrips);
  Trial ucx_bw = ucx_perftest("tag_bw", kLarge, kLargeMessages / 2);
  Trial ucx_rate = ucx_perftest("tag_bw", kSmall, 50'000);
  Trial libfabric_lat = fi_pingpong(kSmall, kRoundTrips);
  Trial tshark_reading = tshark(kCapturedWrites);
};

Comparison versus(const char* label, const char* reading, const Trial& ours, const Trial& other,
                  Goal goal) {
  return {label, {&ours, reading}, Source{&other, reading}, goal};
}

Comparison against_limit(const char* label, const char* reading, const Trial& ours,
                         const Trial& limit) {
  return {label, {&ours, reading}, Source{&limit, reading}, std::nullopt};
}

// Rows that share a trial stand together, so that it is close in time to each of them.
std::vector<Row> make_rows(const Trials& t) {
  using enum Bound;
  const auto bandwidth = [&](const Trial& ours) {
    return std::vector{versus("TCP stream", "bandwidth", ours, t.tcp_stream, {at_least, 0.7}),
                       versus("UCX", "bandwidth", ours, t.ucx_bw, {at_least, 1.5})};
  };
  const SharedMemoryTrials& s = t.shared;
  const auto shared = [](const char* reading, const Trial& ours, const Trial& ucx, Goal goal) {
    return std::vector{versus("UCX", reading, ours, ucx, goal)};
  };
  const auto against_verbs = [](const char* reading, const InterfaceTrials& both) {
    return std::vector{versus("verbs", reading, both.api, both.verbs, {not_always_above, 1})};
  };
  // clang-format off
  return {
    {"shm-send-lat", "ib_send_lat, 64 B, shared memory", "us", {
      versus("UCX", "median", s.send_lat, s.ucx_lat, {at_most, 1.5}),
      against_limit("one cache line", "median", s.send_lat, s.cache_line)}},
    {"shm-write-lat", "ib_write_lat, 64 B, shared memory", "us", shared("median", s.write_lat, s.ucx_lat, {at_most, 1.5})},
    {"shm-write-bw", "ib_write_bw, 64 KiB, shared memory", "MiB/s", {
      versus("UCX", "bandwidth", s.write_bw, s.ucx_bw, {at_least, 1}),
      against_limit("a bare ring", "bandwidth", s.write_bw, s.ring),
      against_limit("process_vm_writev", "bandwidth", s.write_bw, s.vm_writev)}},
    {"shm-send-bw", "ib_send_bw, 64 KiB, shared memory", "MiB/s", shared("bandwidth", s.send_bw, s.ucx_bw, {at_least, 1})},
    {"shm-write-1m", "ib_write_bw, 1 MiB, shared memory", "MiB/s", shared("bandwidth", s.write_huge, s.ucx_huge, {at_least, 1})},
    {"shm-send-1m", "ib_send_bw, 1 MiB, shared memory", "MiB/s", shared("bandwidth", s.send_huge, s.ucx_huge, {at_least, 1})},
    {"shm-write-rate", "ib_write_bw, 64 B, shared memory", "/s", shared("rate", s.write_rate, s.ucx_rate, {at_least, 0.6})},
    {"shm-send-rate", "ib_send_bw, 64 B, shared memory", "/s", shared("rate", s.send_rate, s.ucx_rate, {at_least, 0.6})},
    {"send-lat", "ib_send_lat, 64 B", "us", {
      versus("TCP polled", "median", t.send_lat, t.tcp_polled, {at_most, 1.15}),
      versus("UCX", "median", t.send_lat, t.ucx_lat, {below, 1}),
      versus("libfabric, means", "mean", t.send_lat, t.libfabric_lat, {below, 1})}},
    {"write-lat", "ib_write_lat, 64 B", "us", {
      versus("TCP blocking", "median", t.write_lat, t.tcp_blocking, {at_most, 2})}},
    {"event-lat", "ib_send_lat -e, 64 B", "us", {
      versus("TCP blocking", "median", t.event_lat, t.tcp_blocking, {at_most, 1.5})}},
    {"read-lat", "ib_read_lat, 64 B", "us", {
      {"TCP round trip", {&t.read_lat, "median"}, {{&t.tcp_blocking, "round_trip"}}, Goal{at_most, 1.3}}}},
    {"write-bw", "ib_write_bw, 64 KiB", "MiB/s", bandwidth(t.write_bw)},
    {"send-bw", "ib_send_bw, 64 KiB", "MiB/s", bandwidth(t.send_bw)},
    {"read-bw", "ib_read_bw, 64 KiB", "MiB/s", bandwidth(t.read_bw)},
    {"write-rate", "ib_write_bw, 64 B", "/s", {
      versus("UCX", "rate", t.write_rate, t.ucx_rate, {at_least, 10})}},
    {"connect", "Connect, accept and disconnect", "/s", {
      versus("TCP connect", "rate", t.cycles, t.tcp_cycles, {at_least, 0.5})}},
    {"trace-cm", "Connect, accept and disconnect, traced", "/s", {
      versus("untraced", "rate", t.traced_cycles, t.cycles, {at_least, 0.95})}},
    {"trace-off", "ib_send_lat in a session, messages not traced", "us", {
      versus("no session", "median", t.session_lat, t.untraced_lat, {not_always_above, 1})}},
    {"trace-messages", "ib_send_lat, every message traced", "us", {
      versus("untraced", "median", t.traced_lat, t.untraced_lat, {at_most, 1.1})}},
    {"crowd-memory", "10,000 connections: memory for each", "KiB", {
      {"", {&t.crowd, "memory"}, {}, Goal{at_most, 16}}}},
    {"crowd-idle", "10,000 connections: CPU while idle", "%", {
      {"", {&t.crowd, "idle_cpu"}, {}, Goal{at_most, 0.1}}}},
    {"crowd-lat", "10,000 connections: latency of a busy one", "us", {
      {"alone", {&t.crowd, "in_crowd"}, {{&t.crowd, "alone"}}, Goal{at_most, 1.1}}}},
    {"api-lat", "C++ API: poll(), 64 B, shared memory", "us", against_verbs("median", t.polling)},
    {"api-send", "C++ API: each Send of a stream, 64 B, shared memory", "ns", against_verbs("time", t.stream)},
    {"api-batch", "C++ API: the same in batches of 16", "ns", against_verbs("time", t.batches)},
    {"api-wait", "C++ API: wait(), 64 B", "us", against_verbs("median", t.blocking)},
    {"api-epoll", "C++ API: descriptor() and epoll, 64 B", "us", against_verbs("median", t.epoll)},
    {"api-connect", "C++ API: connect, accept and disconnect", "us", against_verbs("time", t.connecting)},
    {"rds-lat", "RDS ping-pong, 64 B", "us", {
      versus("ib_send_lat", "median", t.rds_lat, t.verbs_lat, {at_most, 1.3})}},
    {"rds-bw", "RDS stream, 64 KiB", "MiB/s", {
      versus("ib_send_bw", "bandwidth", t.rds_bw, t.verbs_bw, {at_least, 0.6})}},
    {"start", "Starting a process that uses no RDMA: extra time", "ms", {
      {"", {&t.starts, "extra"}, {}, Goal{below, 1}}}},
    {"start-traced", "The same under --trace", "ms", {
      {"", {&t.traced_starts, "extra"}, {}, Goal{below, 1}}}},
    {"explain", "iwarp explain, 200,000 RoCE packets", "ms", {
      versus("tshark", "time", t.explain, t.tshark_reading, {at_most, 0.1})}},
  };
  // clang-format on
}

}  // namespace

std::span<const Row> all_rows() {
  static const Trials trials;
  static const std::vector<Row> rows = make_rows(trials);
  return rows;
}

}  // namespace iwarp::tools::bench
