// Everything that turns values into bytes for the wire, and back.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <vector>

#include "cm/mpa_frame.hpp"
#include "cm/segment.hpp"
#include "tests/benchmarks/require.hpp"
#include "transport/wire/crc32c.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::benchmarks {
namespace {

using benchmark::DoNotOptimize;
using Buffer = std::vector<std::byte>;

Buffer filler(std::size_t size) { return Buffer(size, std::byte{0x5A}); }

cm::MpaFrame enhanced_request() {
  return {.revision = 2,
          .crc = true,
          .enhanced = cm::MpaFrame::Enhancement{.ird = 16, .ord = 16},
          .private_data = filler(56)};
}

void mpa_frame_emit(benchmark::State& state) {
  const cm::MpaFrame frame = enhanced_request();
  for ([[maybe_unused]] auto _ : state) DoNotOptimize(frame.emit());
}
BENCHMARK(mpa_frame_emit);

void mpa_frame_read(benchmark::State& state) {
  const Buffer bytes = enhanced_request().emit();
  for ([[maybe_unused]] auto _ : state) {
    cm::MpaReader reader;
    Bytes unread = bytes;
    reader.read(unread);
    require(reader.frame().has_value(), "the frame is read");
  }
}
BENCHMARK(mpa_frame_read);

struct Syn {
  Address source = Address::parse("192.0.2.1:40312");
  Address destination = Address::parse("192.0.2.2:7174");
  cm::TcpSegment segment{.source_port = source.port,
                         .destination_port = destination.port,
                         .syn = true,
                         .window = 65535,
                         .timestamps = cm::TcpSegment::Timestamps{.value = 1},
                         .mss = 1460,
                         .window_scale = 7,
                         .sack_permitted = true};

  Buffer emit() const { return segment.emit(source, destination); }
};

void tcp_segment_emit(benchmark::State& state) {
  const Syn syn;
  for ([[maybe_unused]] auto _ : state) DoNotOptimize(syn.emit());
}
BENCHMARK(tcp_segment_emit);

void tcp_segment_check_and_parse(benchmark::State& state) {
  const Syn syn;
  const Buffer bytes = syn.emit();
  for ([[maybe_unused]] auto _ : state) {
    require(cm::has_plausible_checksum(bytes, syn.source, syn.destination), "the checksum holds");
    require(cm::TcpSegment::parse(bytes).has_value(), "the segment is parsed");
  }
}
BENCHMARK(tcp_segment_check_and_parse);

void ddp_header_emit(benchmark::State& state, wire::Opcode opcode) {
  const wire::SegmentHeader header{.opcode = opcode, .offset = 4096};
  wire::SegmentHeader::Buffer buffer;
  for ([[maybe_unused]] auto _ : state) DoNotOptimize(header.emit(buffer));
}
BENCHMARK_CAPTURE(ddp_header_emit, tagged, wire::Opcode::write);
BENCHMARK_CAPTURE(ddp_header_emit, untagged, wire::Opcode::send);

void ddp_segment_parse(benchmark::State& state, wire::Opcode opcode) {
  wire::SegmentHeader::Buffer buffer;
  const Bytes ulpdu = wire::SegmentHeader{.opcode = opcode, .offset = 4096}.emit(buffer);
  for ([[maybe_unused]] auto _ : state) {
    require(!wire::parse_segment(ulpdu).violation, "the segment is valid");
  }
}
BENCHMARK_CAPTURE(ddp_segment_parse, tagged, wire::Opcode::write);
BENCHMARK_CAPTURE(ddp_segment_parse, untagged, wire::Opcode::send);

void crc32c(benchmark::State& state) {
  const Buffer bytes = filler(state.range(0));
  for ([[maybe_unused]] auto _ : state) {
    wire::Crc32c crc;
    crc.add(bytes);
    DoNotOptimize(crc.value());
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(crc32c)->Arg(64)->Arg(4096)->Arg(wire::kMaxUlpdu);

void each_size_and_framing(benchmark::internal::Benchmark* family) {
  family->ArgNames({"size", "crc", "markers"});
  family->ArgsProduct({{64, 4096, wire::kMaxUlpdu}, {0, 1}, {0, 1}});
}

wire::Framing framing_in(const benchmark::State& state) {
  return {.crc = state.range(1) != 0, .markers = state.range(2) != 0};
}

void fpdu_frame(benchmark::State& state) {
  const wire::Framing framing = framing_in(state);
  const Buffer ulpdu = filler(state.range(0));
  const std::size_t framed_size = wire::fpdu_size(framing, ulpdu.size());
  Buffer storage(2 * wire::kMaxUlpdu);
  std::array<iovec, 16> pieces{};
  for ([[maybe_unused]] auto _ : state) {
    wire::FpduBatch batch{framing, storage, pieces};
    require(batch.has_room(ulpdu.size(), 1), "the batch has room");
    batch.begin(ulpdu.size());
    batch.borrow(ulpdu);
    batch.finish();
    require(batch.size() == framed_size, "the FPDU is whole");
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(fpdu_frame)->Apply(each_size_and_framing);

// Markers are removed in place, so with them the time includes a copy that puts them back.
void fpdu_parse(benchmark::State& state) {
  const wire::Framing framing = framing_in(state);
  const Buffer original = wire::frame(framing, filler(state.range(0)));
  Buffer stream = original;
  for ([[maybe_unused]] auto _ : state) {
    if (framing.markers) std::ranges::copy(original, stream.begin());
    const wire::Fpdu fpdu = wire::parse_fpdu(framing, stream);
    require(fpdu.size == stream.size() && !fpdu.violation, "the FPDU is valid");
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(fpdu_parse)->Apply(each_size_and_framing);

}  // namespace
}  // namespace iwarp::benchmarks
