#include "tools/explain/captures/capture_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/common/words.hpp"
#include "tools/explain/captures/capture_file.hpp"
#include "tools/explain/captures/flow_table.hpp"
#include "tools/explain/captures/replay.hpp"
#include "tools/explain/captures/stream_facts.hpp"
#include "tools/explain/evidence/connection.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace captures {
namespace {

class Flaws {
 public:
  void count(const Frame& frame) {
    if (frame.cut_off == 0) return;
    ++packets_cut_;
    snap_length_ = std::max(snap_length_, frame.bytes.size());
  }

  void count(const Flow& flow) {
    const Sent& initiator = flow.sent_by(Role::initiator);
    const Sent& responder = flow.sent_by(Role::responder);
    if (!initiator.first_syn && !responder.first_syn) ++begun_earlier_;
    if (!initiator.last_packet || (!responder.last_packet && initiator.first_ack)) {
      ++one_sided_;
    } else if (const std::uint64_t bytes = initiator.bytes_in_holes + responder.bytes_in_holes) {
      ++with_holes_;
      bytes_in_holes_ += bytes;
    }
  }

  void report(const std::string& file, std::vector<std::string>& sentences) const {
    if (packets_cut_ != 0) {
      sentences.push_back(fmt::format("{} has {} cut short by a snap length of {} bytes", file,
                                      counted(packets_cut_, "packet"), snap_length_));
    }
    if (with_holes_ != 0) {
      sentences.push_back(fmt::format("{} has holes: it lacks {} of {}", file,
                                      counted(bytes_in_holes_, "byte"),
                                      counted(with_holes_, "connection")));
    }
    if (begun_earlier_ != 0) {
      sentences.push_back(
          fmt::format("{} lacks the start of {}", file, counted(begun_earlier_, "connection")));
    }
    if (one_sided_ != 0) {
      sentences.push_back(
          fmt::format("{} has only one direction of {}", file, counted(one_sided_, "connection")));
    }
  }

 private:
  std::uint64_t packets_cut_ = 0;
  std::size_t snap_length_ = 0;
  std::uint64_t with_holes_ = 0;
  std::uint64_t bytes_in_holes_ = 0;
  std::uint64_t begun_earlier_ = 0;
  std::uint64_t one_sided_ = 0;
};

void add_ends(const Flow& flow, const std::string& clock, Timestamp observed_until,
              std::vector<End>& out) {
  Ends ends = replay(flow);
  record_totals(flow, ends);
  for (const Role role : {Role::initiator, Role::responder}) {
    End& end = ends.of(role);
    if (!end.shows_protocol()) continue;
    end.role = role;
    end.local = trace::print_ip_addr(flow.side(role).address());
    end.remote = trace::print_ip_addr(flow.side(other_than(role)).address());
    end.clock = clock;
    end.observed_until = observed_until;
    out.push_back(std::move(end));
  }
}

}  // namespace
}  // namespace captures

void read_capture(const std::filesystem::path& file, const std::set<std::uint16_t>& ports_asked_for,
                  Evidence& evidence, const ProgressSink& progress) {
  using namespace captures;
  CaptureFile capture{file, progress};
  FlowTable table{ports_asked_for};
  Flaws flaws;
  Timestamp latest{};
  while (const std::optional<Frame> frame = capture.next()) {
    latest = std::max(latest, frame->time);
    flaws.count(*frame);
    const Decoded decoded = decode(*frame);
    if (const auto* packet = std::get_if<Packet>(&decoded)) table.add(*packet);
    if (const auto* message = std::get_if<Unreachable>(&decoded)) table.add(*message);
  }

  for (std::list<Flow> flows = table.finish(); !flows.empty(); flows.pop_front()) {
    flaws.count(flows.front());
    add_ends(flows.front(), capture.name(), latest, evidence.ends);
  }
  evidence.gaps.unrelated_tcp += table.unrelated();
  flaws.report(capture.name(), evidence.gaps.flaws);
  if (capture.flaw()) evidence.gaps.flaws.push_back(*capture.flaw());
  if (capture.damage()) evidence.gaps.damage.push_back(*capture.damage());
}

}  // namespace iwarp::tools
