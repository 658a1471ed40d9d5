// iwarp rds stress: sets up the sides, watches the run and reports.
#include <fmt/format.h>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/rds/console.hpp"
#include "tools/rds/json.hpp"
#include "tools/rds/nodes.hpp"
#include "tools/rds/stress/peer.hpp"

namespace iwarp::tools::rds {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr std::chrono::seconds kRowInterval{1};

double in_seconds(Duration time) { return std::chrono::duration<double>{time}.count(); }

// The columns are those of rds-stress that apply, and are for this side.
void print_headings() {
  print_now(fmt::format("{:>4} {:>9} {:>9} {:>12} {:>10}\n", "tsks", "tx/s", "rx/s", "tx+rx K/s",
                        "rtt us"));
}

void print_rates(const Plan& plan, const Tally& tally, Duration time, const char* remark = "") {
  const auto rate = [&](std::uint64_t count) {
    return static_cast<double>(count) / in_seconds(time);
  };
  const std::optional<double> round_trip = tally.mean_round_trip_us();
  print_now(fmt::format("{:4} {:9.0f} {:9.0f} {:12.2f} {:>10}{}\n", plan.tasks, rate(tally.sent),
                        rate(tally.received), rate(tally.bytes_sent + tally.bytes_received) / 1024,
                        round_trip ? fmt::format("{:.2f}", *round_trip) : "-", remark));
}

void print_verdict(const StressResult& result) {
  const Tally total = result.total();
  const std::string verdict = fmt::format(
      "sent {}, received {}, lost {}, duplicated {}, reordered {}, altered {}, reconnects {}",
      total.sent, total.received, result.lost(), total.duplicated, total.reordered, total.altered,
      result.active.reconnects);
  print_now(styled(result.has_passed() ? Style::good : Style::bad, verdict) + '\n');
}

// Returns false if the run was given up.
bool watch(const StressRequest& request, Side& side, StressPeer& other) {
  struct Sample {
    Clock::time_point time;
    Tally tally;
  };
  const Sample start{Clock::now()};
  Sample last_row = start;
  Sample last_arrival = start;
  while (true) {
    const Sample now{Clock::now(), side.tally()};
    if (is_interrupted() || now.time - start.time >= request.duration.value_or(Duration::max())) {
      side.stop_asking();
    }
    const Status ours = side.status();
    const std::optional<Status> theirs = other.exchange_status(ours);
    if (!theirs) return false;
    if (std::min(ours.stage, theirs->stage) == Stage::answers_flushed) return true;
    side.set_peer_status(*theirs);

    if (now.tally.received != last_arrival.tally.received) last_arrival = now;
    if (now.time - last_arrival.time > request.timeout) return false;
    if (now.time - last_row.time >= kRowInterval && !request.json && !request.summary_only) {
      print_rates(side.plan(), now.tally - last_row.tally, now.time - last_row.time);
      last_row = now;
    }
  }
}

int run_side(const StressRequest& request, Side& side, StressPeer& other) {
  if (!request.json) print_headings();
  const Clock::time_point start = Clock::now();
  StressResult result{.finished = watch(request, side, other), .verified = side.plan().verify};
  const Duration taken = Clock::now() - start;
  result.seconds = in_seconds(taken);
  result.device = side.node().snapshot().device;
  const Tally ours = side.finish();
  result.active = ours;
  result.passive = other.exchange_tally(ours);
  if (side.role() == Role::passive) std::swap(result.active, result.passive);

  if (request.json) {
    print_now(as_json(result));
  } else {
    print_rates(side.plan(), ours, taken, "  (average)");
    print_verdict(result);
  }
  if (!result.finished) say("gave up, since no message arrived within --timeout");
  return result.has_passed() ? kExitOk : kExitFoundFailure;
}

int stress_self(const StressRequest& request) {
  Address address = resolve_node(request.local.value_or(kLoopback), 0);
  Node active = open_node(address);
  address.port = 0;
  Node passive = open_node(address);
  Side side{active, request.plan, Role::active, passive.address()};
  LocalPeer other{passive, request.plan, active.address()};
  side.start();
  other.start();
  return run_side(request, side, other);
}

int stress_actively(const StressRequest& request) {
  const Address peer = resolve_node(*request.peer, iwarp::rds::kDefaultNodePort);
  Node node = open_node_towards(peer, request.local);
  Side side{node, request.plan, Role::active, peer};
  RemotePeer other{node, request.timeout};
  other.propose(peer, request.plan);
  side.start();
  return run_side(request, side, other);
}

int stress_passively(const StressRequest& request) {
  Node node =
      open_node(resolve_node(request.local.value_or(kLoopback), iwarp::rds::kDefaultNodePort));
  RemotePeer other{node, request.timeout};
  say("waiting for the active side at " + node.address().to_string());
  const std::optional<Plan> plan = other.await_plan();
  if (!plan) return kExitOk;
  Side side{node, *plan, Role::passive, other.address()};
  side.start();
  return run_side(request, side, other);
}

}  // namespace

int perform(const StressRequest& request) {
  catch_interruption();
  if (request.self) return stress_self(request);
  return request.peer ? stress_actively(request) : stress_passively(request);
}

}  // namespace iwarp::tools::rds
