#include "tools/explain/joining/clocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <ranges>
#include <string_view>

#include "tools/common/words.hpp"

namespace iwarp::tools {
namespace {

using std::chrono::nanoseconds;

constexpr std::chrono::milliseconds kRemarkableOffset{100};

// The surest first. A SYN-ACK is not among them: a socket's user learns of it only afterwards.
constexpr std::string_view kCrossings[] = {"MPA request", "MPA reply", "MPA reject", "Terminate",
                                           "FIN",         "RST",       "SYN"};

std::optional<Timestamp> last_time_of(const End& end, Moment::Kind kind, std::string_view what) {
  for (const Moment& moment : std::views::reverse(end.timeline)) {
    const std::string_view text = moment.text;
    if (moment.kind == kind && (text == what || text.substr(0, text.find(' ')) == what)) {
      return moment.time;
    }
  }
  return std::nullopt;
}

// By the receiver's clock less the sender's.
std::optional<nanoseconds> flight_of(std::string_view what, const End& sender,
                                     const End& receiver) {
  const auto sent = last_time_of(sender, Moment::Kind::sent, what);
  const auto received = last_time_of(receiver, Moment::Kind::received, what);
  if (!sent || !received) return std::nullopt;
  return *received - *sent;
}

// Nothing arrives before it was sent, so each crossing limits the offset on one side, as in NTP.
struct Limits {
  std::optional<nanoseconds> least;
  std::optional<nanoseconds> most;

  // The clocks of a long connection drift, so a limit that contradicts surer ones is passed over.
  void narrow(std::optional<nanoseconds> outward, std::optional<nanoseconds> back) {
    if (outward && *outward >= least.value_or(*outward)) {
      most = std::min(*outward, most.value_or(*outward));
    }
    if (back && -*back <= most.value_or(-*back)) least = std::max(-*back, least.value_or(-*back));
  }
};

Limits limits_between(const End& initiator, const End& responder) {
  Limits limits;
  for (const std::string_view what : kCrossings) {
    limits.narrow(flight_of(what, initiator, responder), flight_of(what, responder, initiator));
  }
  return limits;
}

nanoseconds offset_within(const Limits& limits, const End& initiator, const End& responder) {
  const auto [least, most] = limits;
  if (least && most) return *least + (*most - *least) / 2;
  if (least || most) return least ? *least : *most;
  if (!initiator.connected_at || !responder.connected_at) return {};
  return *responder.connected_at - *initiator.connected_at;
}

}  // namespace

void align_clocks(Connection& connection) {
  if (!connection.initiator || !connection.responder) return;
  const End& initiator = *connection.initiator;
  const End& responder = *connection.responder;
  if (initiator.clock == responder.clock) return;

  const Limits limits = limits_between(initiator, responder);
  connection.clock_offset = offset_within(limits, initiator, responder);

  const auto [least, most] = limits;
  const bool is_ahead = least && *least > kRemarkableOffset;
  connection.offset_is_remarked = is_ahead || (most && *most < -kRemarkableOffset);
  if (connection.offset_is_remarked) {
    connection.remarks.push_back(fmt::format(
        "The responder's clock is {} {} the initiator's; times are shown by the initiator's.",
        duration_text(std::chrono::abs(connection.clock_offset)),
        is_ahead ? "ahead of" : "behind"));
  }
}

void ClockMap::add(const End& initiator, const End& responder) {
  if (initiator.clock == responder.clock || !initiator.connected_at || !responder.connected_at ||
      neighbours_[initiator.clock].contains(responder.clock)) {
    return;
  }
  const nanoseconds offset =
      offset_within(limits_between(initiator, responder), initiator, responder);
  neighbours_[initiator.clock][responder.clock] = offset;
  neighbours_[responder.clock][initiator.clock] = -offset;
}

void ClockMap::settle() {
  for (const auto& [reference, unused] : neighbours_) {
    if (!leads_.try_emplace(reference).second) continue;
    for (std::deque<std::string> reached{reference}; !reached.empty(); reached.pop_front()) {
      const nanoseconds lead = leads_.at(reached.front());
      for (const auto& [clock, offset] : neighbours_.at(reached.front())) {
        if (leads_.try_emplace(clock, lead + offset).second) reached.push_back(clock);
      }
    }
  }
}

nanoseconds ClockMap::lead_of(const std::string& clock) const {
  const auto found = leads_.find(clock);
  return found != leads_.end() ? found->second : nanoseconds{};
}

}  // namespace iwarp::tools
