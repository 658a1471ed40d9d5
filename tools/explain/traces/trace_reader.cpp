#include "tools/explain/traces/trace_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "tools/common/words.hpp"
#include "tools/explain/traces/collector.hpp"
#include "tools/explain/traces/dispatcher.hpp"
#include "tools/explain/traces/graph.hpp"
#include "tools/explain/traces/view.hpp"

namespace iwarp::tools {
namespace {

// A stream, and its next message.
struct Cursor {
  Port* port;
  Message message;
  Timestamp time{};  // the message's, or else that of the last one that had a time
  std::uint64_t events = 0;
  std::uint64_t packets = 0;
};

// Merges the streams, of which there is one for each CPU, by time. Unlike the library's muxer, it
// goes on with the others when one fails.
class Merge {
 public:
  Merge(Collector& collector, Gaps& gaps, std::function<void()> on_packet)
      : collector_{collector},
        dispatcher_{[&](const Event& event) { collector.add(event); }, gaps},
        on_packet_{std::move(on_packet)} {}

  void run(std::span<Port> ports) {
    std::vector<Cursor> heap;
    for (Port& port : ports) {
      if (Cursor cursor{&port}; advance(cursor)) heap.push_back(std::move(cursor));
    }
    std::ranges::make_heap(heap, std::greater{}, &Cursor::time);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, std::greater{}, &Cursor::time);
      if (deliver_until(heap.back(), heap.front().time)) {
        std::ranges::push_heap(heap, std::greater{}, &Cursor::time);
      } else {
        heap.pop_back();
      }
    }
  }

  // Until then, whatever happened is in what was read.
  Timestamp complete_until() const { return first_failure_.value_or(latest_); }
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  // False once the stream has ended.
  bool deliver_until(Cursor& cursor, Timestamp limit) {
    do {
      dispatcher_.take(cursor.message.get(), cursor.time);
      const bt_message_type type = bt_message_get_type(cursor.message.get());
      if (type == BT_MESSAGE_TYPE_EVENT) ++cursor.events;
      // In a snapshot, each CPU's buffer reaches back to a different time.
      if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING && cursor.packets++ == 0) {
        collector_.forget_what_is_pending();
      }
      if (type == BT_MESSAGE_TYPE_PACKET_END) on_packet_();
      if (!advance(cursor)) return false;
    } while (cursor.time <= limit);
    return true;
  }

  bool advance(Cursor& cursor) {
    try {
      cursor.message = cursor.port->next();
    } catch (const BabeltraceError& error) {
      failures_.push_back(fmt::format("a stream cannot be read past {} ({})",
                                      counted(cursor.events, "event"), error.what()));
      first_failure_ = std::min(first_failure_.value_or(cursor.time), cursor.time);
      return false;
    }
    if (!cursor.message) return false;
    cursor.time = time_of(cursor.message.get()).value_or(cursor.time);
    latest_ = std::max(latest_, cursor.time);
    return true;
  }

  Collector& collector_;
  Dispatcher dispatcher_;
  std::function<void()> on_packet_;
  Timestamp latest_{};
  std::optional<Timestamp> first_failure_;
  std::vector<std::string> failures_;
};

}  // namespace

void read_trace(const StoredTrace& trace, Evidence& evidence, const ProgressSink& progress) {
  const TraceView view{trace};
  if (view.needs_newer_library()) {
    evidence.gaps.damage.push_back(
        fmt::format("{} is left out: it is in CTF 2, and reading that takes a build of iwarp with "
                    "Babeltrace 2.1 or later",
                    trace.directories.front().string()));
    progress(trace.bytes);
    return;
  }
  auto damage = view.damage();

  std::uint64_t bytes_left = trace.bytes;
  const auto on_packet = [&] {
    if (view.packet_count() == 0) return;
    const std::uint64_t bytes = std::min(bytes_left, trace.bytes / view.packet_count());
    bytes_left -= bytes;
    progress(bytes);
  };
  Collector collector;
  const std::uint64_t lost_before = evidence.gaps.lost_events + evidence.gaps.lost_packets;
  Merge merge{collector, evidence.gaps, on_packet};
  try {
    if (!view.empty()) read_ctf_directory(view.directory(), [&](auto ports) { merge.run(ports); });
  } catch (const BabeltraceError& error) {
    // The library then says no more than the view's name, which means nothing to the user.
    const bool is_vague = std::strstr(error.what(), view.directory().c_str()) != nullptr;
    damage[trace.directories.front()].emplace_back(
        is_vague ? "its metadata is malformed, or does not fit its packets" : error.what());
  }
  progress(bytes_left);

  if (merge.failures().size() > view.cut_streams()) {
    const std::size_t others = merge.failures().size() - 1;
    damage[trace.directories.front()].push_back(
        merge.failures().front() +
        (others > 0 ? ", and " + counted(others, "other stream") + " ended early" : ""));
  }
  for (const auto& [directory, problems] : damage) {
    evidence.gaps.damage.push_back(
        fmt::format("{} is damaged: {}", directory.string(), fmt::join(problems, "; ")));
  }
  if (!damage.empty() || evidence.gaps.lost_events + evidence.gaps.lost_packets > lost_before) {
    collector.distrust();
  }
  std::move(collector).finish(evidence, merge.complete_until());
}

}  // namespace iwarp::tools
