#include "tools/explain/captures/capture_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "tools/common/words.hpp"
#include "tools/explain/captures/capture_file.hpp"
#include "tools/explain/captures/flow_table.hpp"
#include "tools/explain/captures/infiniband/connections.hpp"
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

  void count(const Connection& connection) {
    bool lacks_a_side = false;
    std::uint64_t missing = 0;
    for (const End* end : connection.ends()) {
      lacks_a_side |= end->queue_pair->is_left_out;
      missing += end->queue_pair->sent.not_recorded;
    }
    const std::optional<CmFacts>& cm = connection.initiator->cm;
    if (cm && !cm->has_sent(CmMessage::req) && !lacks_a_side) ++begun_earlier_;
    if (lacks_a_side) ++one_sided_;
    packets_missing_ += missing;
  }

  void count(const ib::Traffic& traffic) {
    has_copies_ = traffic.has_copies();
    unknown_opcodes_ = traffic.unknown_opcodes();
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
    if (packets_missing_ != 0) {
      sentences.push_back(fmt::format("{} lacks {} between those that it has", file,
                                      counted(packets_missing_, "request packet")));
    }
    if (has_copies_) sentences.push_back(file + " has packets twice or more; each counts once");
    if (unknown_opcodes_ != 0) {
      sentences.push_back(
          fmt::format("{} has {} with opcodes other than those of RC, UC, UD and XRC", file,
                      counted(unknown_opcodes_, "packet")));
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
  std::uint64_t packets_missing_ = 0;
  bool has_copies_ = false;
  std::uint64_t unknown_opcodes_ = 0;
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

// Programs that connect by hand talk over TCP, which shows whether both directions were captured.
void learn_directions(const Flow& flow, ib::Traffic& traffic) {
  for (const Role role : {Role::initiator, Role::responder}) {
    ib::Path* path = traffic.find_path(ib::Host::of(flow.side(role).address()),
                                       ib::Host::of(flow.side(other_than(role)).address()));
    if (path == nullptr) return;
    path->is_heard |= flow.sent_by(role).last_packet.has_value();
    path->has_answers |= flow.sent_by(role).first_ack.has_value();
  }
}

}  // namespace
}  // namespace captures

bool begins_as_a_capture(const std::filesystem::path& file) {
  try {
    const captures::CaptureFile capture{file, {}};
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void read_capture(const std::filesystem::path& file, const std::set<std::uint16_t>& ports_asked_for,
                  Evidence& evidence, const ProgressSink& progress) {
  using namespace captures;
  CaptureFile capture{file, progress};
  FlowTable table{ports_asked_for};
  ib::Traffic traffic;
  ib::Pauses pauses;
  Flaws flaws;
  Timestamp latest{};
  while (const std::optional<Frame> frame = capture.next()) {
    flaws.count(*frame);
    const Decoded decoded = decode(*frame);
    const auto* roce = std::get_if<ib::Packet>(&decoded);
    if (roce == nullptr || traffic.add(*roce)) latest = std::max(latest, frame->time);
    if (const auto* packet = std::get_if<Packet>(&decoded)) table.add(*packet);
    if (const auto* message = std::get_if<Unreachable>(&decoded)) table.add(*message);
    if (const auto* report = std::get_if<ib::Undelivered>(&decoded)) traffic.add(*report);
    if (const auto* pause = std::get_if<ib::Pause>(&decoded)) pauses.add(*pause);
  }

  for (const Flow& flow : table.flows()) learn_directions(flow, traffic);
  std::vector<Connection> paired = ib::connections_in(traffic, capture.name(), latest);
  const std::optional<std::string> on_pauses = pauses.sentence();
  flaws.count(traffic);
  for (Connection& connection : paired) {
    flaws.count(connection);
    if (on_pauses) connection.remarks.push_back(*on_pauses);
  }
  const bool has_roce = !paired.empty();
  if (evidence.paired.empty()) std::swap(evidence.paired, paired);
  std::ranges::move(paired, std::back_inserter(evidence.paired));

  for (std::list<Flow> flows = table.finish(has_roce); !flows.empty(); flows.pop_front()) {
    flaws.count(flows.front());
    add_ends(flows.front(), capture.name(), latest, evidence.ends);
  }
  evidence.gaps.unrelated_tcp += table.unrelated();
  flaws.report(capture.name(), evidence.gaps.flaws);
  if (capture.flaw()) evidence.gaps.flaws.push_back(*capture.flaw());
  if (capture.damage()) evidence.gaps.damage.push_back(*capture.damage());
}

}  // namespace iwarp::tools
