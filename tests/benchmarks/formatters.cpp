// What a tracepoint that is on spends on its strings.
#include <benchmark/benchmark.h>

#include <vector>

#include "trace/format.hpp"

namespace iwarp::benchmarks {
namespace {

void print_ip_addr(benchmark::State& state, const char* text) {
  const Address address = Address::parse(text);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(trace::print_ip_addr(address));
}
BENCHMARK_CAPTURE(print_ip_addr, ipv4, "192.0.2.1:7174");
BENCHMARK_CAPTURE(print_ip_addr, ipv6, "[2001:db8::1]:7174");

// Goes round the first 32 values, some of which get the fallback.
template <typename Value>
void name_of(benchmark::State& state, const char* (*parse)(Value)) {
  unsigned next = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(parse(static_cast<Value>(next++ % 32)));
  }
}
BENCHMARK_CAPTURE(name_of, cm_state, trace::parse_cm_state);
BENCHMARK_CAPTURE(name_of, cm_event_type, trace::parse_cm_event_type);
BENCHMARK_CAPTURE(name_of, iw_event_type, trace::parse_iw_event_type);
BENCHMARK_CAPTURE(name_of, cm_input, trace::parse_cm_input);
BENCHMARK_CAPTURE(name_of, rdma_cm_event, trace::parse_rdma_cm_event);
BENCHMARK_CAPTURE(name_of, wc_status, trace::parse_wc_status);

void print_hex(benchmark::State& state) {
  const std::vector<std::byte> private_data(state.range(0), std::byte{0x5A});
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(trace::print_hex(private_data));
}
BENCHMARK(print_hex)->Arg(56)->Arg(512);

}  // namespace
}  // namespace iwarp::benchmarks
