// Checks with legal traffic. The session records what a reply shows to be supported, so a check
// mostly has to record what is not.
#include "tools/probe/checks.hpp"

#include <fmt/format.h>

#include <array>

namespace iwarp::tools::probe {
namespace {

constexpr std::size_t kSetupSamples = 5;
// Their responses, of 20 bytes each, reach past the stream's second marker.
constexpr int kReadsAcrossAMarker = 26;

// For a fact that the trial's reply would have shown, had it been true.
void deny_unless_shown(Fact& fact, const Trial& trial) {
  if (!fact && (trial.accepted() || trial.refusal)) fact = false;
}

void check_revision_1(Session& session) {
  Report& report = session.report();
  const Trial trial = session.attempt({plain_request(session.control().crc)});
  deny_unless_shown(report.revision_1, trial);
  if (trial.refusal == Answer::closed) {
    report.depart(rule::kRevision1Refused, "a revision 1 request is closed without a reply");
  } else if (trial.refusal == Answer::rejected) {
    report.note("Revision 1 is understood but rejected, which may be the application's choice.");
  }
}

void check_revision_2(Session& session) {
  Report& report = session.report();
  if (report.revision_2) return;
  deny_unless_shown(report.revision_2, session.attempt({plain_request(session.control().crc, 2)}));
}

// The RFC has a responder name its own RTR types when it likes none of those offered.
void judge_rtr_refusal(const Trial& trial, std::string_view offer, Report& report) {
  if (trial.refusal != Answer::closed) return;
  report.depart(rule::kNoRtrType,
                fmt::format("a request that offers {} is closed without a reply", offer));
}

void check_modes(Session& session) {
  Report& report = session.report();
  const Trial client_server = session.attempt({client_server_request(session.control().crc)});
  const Trial peer_to_peer = session.attempt({peer_to_peer_request(session.control().crc)});
  deny_unless_shown(report.client_server, client_server);
  deny_unless_shown(report.peer_to_peer, peer_to_peer);
  if (report.client_server == false && report.peer_to_peer == false && !report.enhanced) {
    report.enhanced = false;
  }
  // Without the enhancement every connection is client-server.
  if (report.enhanced == false) report.client_server = true;
  if (report.enhanced == true) judge_rtr_refusal(peer_to_peer, "every RTR type", report);
}

void check_rtr_type(Session& session, RtrTypes type, std::string_view offer, Fact& supported) {
  Report& report = session.report();
  if (report.peer_to_peer == false) supported = false;
  if (report.peer_to_peer != true) return;
  const Trial trial = session.attempt({peer_to_peer_request(session.control().crc, type)});
  deny_unless_shown(supported, trial);
  judge_rtr_refusal(trial, offer, report);
}

void check_rtr_types(Session& session) {
  Report& report = session.report();
  check_rtr_type(session, {.write = true}, "only a Write RTR", report.write_rtr);
  check_rtr_type(session, {.read = true}, "only a Read RTR", report.read_rtr);
  check_rtr_type(session, {.send = true}, "only a Send RTR", report.send_rtr);
}

// The control has tried one setting of the flag. Applications cannot see it, so a refusal of the
// other is the stack's.
void check_crc(Session& session) {
  Report& report = session.report();
  Plan plan{session.control()};
  plan.request.crc = !plan.request.crc;
  const auto refusal = session.attempt(plan).refusal;
  if (!refusal) return;
  if (plan.request.crc) {
    report.crc_supported = false;
    report.depart(rule::kCrcRefused, fmt::format("a request for CRCs is {}", name_of(*refusal)));
  } else {
    report.crc_demanded = true;
  }
}

// Receiving markers is optional, but sending them is not. Applications cannot see this flag either.
void check_markers(Session& session) {
  Report& report = session.report();
  Plan plan{.request = session.control(), .reads = kReadsAcrossAMarker};
  plan.request.markers = true;
  const Trial trial = session.attempt(plan);
  if (trial.reads_answered) report.markers_on_request = Markers::honoured;
  if (!trial.refusal) return;
  report.markers_on_request = Markers::refused;
  report.depart(rule::kMarkersRefused,
                fmt::format("a request for markers is {}, though every sender must be able to add "
                            "them",
                            name_of(*trial.refusal)));
}

void check_depths(Session& session) {
  if (!session.accepts() || !session.control().enhanced) return;
  for (const Depths offer : {Depths{0, 0}, Depths{2, 8}, Depths{1024, 1024},
                             Depths{cm::kUnnegotiated, cm::kUnnegotiated}}) {
    Plan plan{session.control()};
    plan.request.enhanced->ird = offer.ird;
    plan.request.enhanced->ord = offer.ord;
    const Trial trial = session.attempt(plan);
    DepthTrial result{.offered = offer, .answer = trial.refusal};
    if (trial.accepted()) {
      result.answer = Answer::accepted;
      if (const auto& mpa_parameters = trial.opening.reply->enhanced) {
        result.answered = Depths{mpa_parameters->ird, mpa_parameters->ord};
      }
    }
    session.report().depths.push_back(result);
  }
}

void check_split_request(Session& session) {
  Report& report = session.report();
  const Trial trial = session.attempt({.request = session.control(), .split = true});
  if (trial.refusal) {
    report.split_request = false;
    report.depart(
        rule::kSplitRequestRefused,
        fmt::format("a request that arrives in three TCP segments is {}", name_of(*trial.refusal)));
  } else if (trial.accepted() || (!session.accepts() && trial.opening.reply)) {
    report.split_request = true;
  }
}

// A limit below the RFCs' is no departure: RFC 5044 section 7.1.2 lets the buffer set one.
std::optional<PrivateDataLimit> find_private_data_limit(Session& session, cm::MpaFrame request) {
  const Answer usual = session.accepts() ? Answer::accepted : Answer::rejected;
  if (session.attempt({request}).opening.answer != usual) return std::nullopt;

  const std::size_t most = cm::private_data_limit(request.enhanced.has_value());
  PrivateDataLimit limit;
  std::size_t too_long = most + 1;
  for (std::size_t size = most; size > limit.bytes; size = (limit.bytes + too_long) / 2) {
    request.private_data.assign(size, std::byte{0});
    const Trial trial = session.attempt({request});
    if (trial.refusal) {
      too_long = size;
      limit.beyond = trial.refusal;
    } else if (trial.opening.answer == usual) {
      limit.bytes = size;
    } else {
      return std::nullopt;
    }
  }
  // Where everything is rejected, a stack that rejects too much private data does not stand out.
  if (!session.accepts() && !limit.beyond) return std::nullopt;
  return limit;
}

void check_private_data(Session& session) {
  Report& report = session.report();
  const cm::MpaFrame& control = session.control();
  if (control.enhanced) report.revision_2_private_data = find_private_data_limit(session, control);
  if (report.revision_1 == true) {
    report.revision_1_private_data = find_private_data_limit(session, plain_request(control.crc));
  }
}

void check_setup_time(Session& session) {
  if (!session.accepts()) return;
  std::array<Clock::duration, kSetupSamples> samples;
  for (Clock::duration& sample : samples) sample = session.repeat_control().setup_time;
  std::ranges::sort(samples);
  session.report().setup_time = samples[kSetupSamples / 2];
}

}  // namespace

// What is most likely to upset an application comes last.
void run_legal_checks(Session& session) {
  for (const auto check :
       {check_crc, check_markers, check_revision_1, check_revision_2, check_modes, check_rtr_types,
        check_setup_time, check_split_request, check_private_data, check_depths}) {
    check(session);
  }
}

}  // namespace iwarp::tools::probe
