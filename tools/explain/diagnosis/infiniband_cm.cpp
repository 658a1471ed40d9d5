// Causes that InfiniBand's connection manager shows, on RoCE as well, and the good endings.
#include <algorithm>

#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

constexpr int kRejectTimeout = 4;
constexpr int kRejectServiceId = 8;
constexpr int kRejectStale = 10;
constexpr int kRejectMtu = 26;
constexpr int kRejectByConsumer = 28;
// Its timeout is seconds, so one repeat is a slow peer.
constexpr std::uint64_t kUnansweredTries = 3;

CmFacts::Sent sent_by(const End& end, CmMessage message) {
  return end.cm ? end.cm->sent(message) : CmFacts::Sent{};
}

const End* first_to_send(const Case& c, CmMessage message) {
  const End* first = nullptr;
  for (const End* end : c.connection.ends()) {
    const CmFacts::Sent sent = sent_by(*end, message);
    if (sent.count != 0 && (first == nullptr || sent.first < sent_by(*first, message).first)) {
      first = end;
    }
  }
  return first;
}

bool has_traffic(const End* end) {
  const SendQueueFacts& sent = end->queue_pair->sent;
  return sent.packets != 0 || sent.acknowledged;
}

// The RTU may be lost, or missing from the capture.
bool got_connected(const Case& c) {
  return std::ranges::any_of(c.connection.ends(), has_traffic) || c.was_established() ||
         first_to_send(c, CmMessage::rtu) != nullptr ||
         first_to_send(c, CmMessage::dreq) != nullptr ||
         first_to_send(c, CmMessage::drep) != nullptr;
}

std::string tries_text(const End& end, CmMessage message) {
  const CmFacts::Sent sent = sent_by(end, message);
  return fmt::format("its {} {} times in {}", name_of(message), sent.count,
                     duration_text(sent.last - sent.first));
}

std::string rejected_event(const Case& c, const End& receiver, std::optional<int> reason) {
  return fmt::format("{} gets RDMA_CM_EVENT_REJECTED{}", c.who(receiver),
                     reason ? fmt::format(" with status {}", *reason) : "");
}

const char* advice_on_reject(const CmFacts& cm) {
  switch (cm.reject_reason.value_or(0)) {
    case 0: return "Capture whole packets: the snap length cut off the reason.";
    case kRejectByConsumer:
      return cm.private_data.empty()
                 ? "Look in that program's output. Destroying a request's id rejects it too."
                 : "That private data is the application's own reason: look it up in its protocol.";
    case kRejectStale:
      return "That host still has a connection with this queue pair number, as after a crash of "
             "its peer. It ends that one now, so try again.";
    case kRejectMtu: return "Compare active_mtu in `ibv_devinfo` on the two hosts.";
    default:
      return "The connection manager did that, not the application. Compare the two hosts' GIDs "
             "and RoCE versions, and look in that one's kernel log.";
  }
}

}  // namespace

Verdict no_such_service(const Case& c) {
  const End* end = first_to_send(c, CmMessage::rej);
  if (end != c.responder || end->cm->reject_reason != kRejectServiceId) return std::nullopt;
  return Finding{
      fmt::format("nothing listened on {}: its host sent a REJ with reason 8 ({}), so {}",
                  c.responder_address(), name_of_reject_reason(kRejectServiceId),
                  rejected_event(c, *c.initiator, kRejectServiceId)),
      "Check that the server runs and has this port: `rdma resource show cm_id` on its machine. "
      "`ss` does not show rdma_cm's ports.",
      Outcome::refused};
}

Verdict cm_never_accepted(const Case& c) {
  if (sent_by(*c.responder, CmMessage::mra).count == 0 || got_connected(c) ||
      sent_by(*c.responder, CmMessage::rep).count + sent_by(*c.responder, CmMessage::rej).count !=
          0) {
    return std::nullopt;
  }
  const bool gave_up = sent_by(*c.initiator, CmMessage::rej).count != 0;
  if (!gave_up && sent_by(*c.initiator, CmMessage::req).count < kUnansweredTries) {
    return std::nullopt;
  }
  return Finding{
      fmt::format("{} got the REQ and asked for more time with an MRA, but neither accepted nor "
                  "rejected it{}",
                  c.who(Role::responder), gave_up ? ", and the initiator gave up" : ""),
      "Follow the server from RDMA_CM_EVENT_CONNECT_REQUEST: every path must reach rdma_accept or "
      "rdma_reject.",
      Outcome::timed_out};
}

Verdict cm_silent(const Case& c) {
  const End* rejecter = first_to_send(c, CmMessage::rej);
  if (got_connected(c) || (rejecter != nullptr && rejecter->cm->reject_reason != kRejectTimeout)) {
    return std::nullopt;
  }
  const std::uint64_t replies = sent_by(*c.responder, CmMessage::rep).count;
  const bool repeats_req = sent_by(*c.initiator, CmMessage::req).count >= kUnansweredTries;
  if (replies >= kUnansweredTries && !c.initiator->queue_pair->is_left_out) {
    return Finding{
        fmt::format("{} accepted, and sent {} with no RTU in answer; when its tries run out it "
                    "gets RDMA_CM_EVENT_UNREACHABLE",
                    c.who(Role::responder), tries_text(*c.responder, CmMessage::rep)),
        repeats_req ? "The initiator repeats its REQ, so the REPs do not reach it. Check the route "
                      "and the firewall from the responder to the initiator."
                    : "The initiator's host went away, or its program does not fetch its events.",
        Outcome::timed_out};
  }
  if (!repeats_req || replies != 0 || c.responder->queue_pair->is_left_out) return std::nullopt;
  return Finding{
      fmt::format("{} sent {} and {} never answered; when the tries run out it gets "
                  "RDMA_CM_EVENT_UNREACHABLE with status -110",
                  c.who(Role::initiator), tries_text(*c.initiator, CmMessage::req),
                  c.responder_address()),
      "A host with no listener would have sent a REJ. Check that this address is on an RDMA device "
      "that is up (`rdma link`), that both use the same RoCE version and VLAN, and that no "
      "firewall drops UDP port 4791.",
      Outcome::timed_out};
}

Verdict cm_gave_up(const Case& c) {
  const End* end = first_to_send(c, CmMessage::rej);
  if (end == nullptr || end->cm->reject_reason != kRejectTimeout) return std::nullopt;
  return Finding{
      fmt::format("{} gave up during the set-up, and sent a REJ with reason 4 ({})", c.who(*end),
                  name_of_reject_reason(kRejectTimeout)),
      "Its program destroyed the id or exited before the answer came. See why that took so long.",
      Outcome::local_error};
}

Verdict cm_rejected(const Case& c) {
  const End* end = first_to_send(c, CmMessage::rej);
  if (end == nullptr) return std::nullopt;
  const CmFacts& cm = *end->cm;
  std::string summary = fmt::format("{} rejected the {}", c.who(*end),
                                    end->role == Role::responder ? "request" : "reply");
  if (cm.reject_reason) {
    summary += fmt::format(" with reason {} ({})", *cm.reject_reason,
                           name_of_reject_reason(*cm.reject_reason));
  }
  if (!cm.private_data.empty()) summary += " and the private data " + quoted(cm.private_data);
  return Finding{summary + ", so " + rejected_event(c, *c.peer_of(*end), cm.reject_reason),
                 advice_on_reject(cm), Outcome::rejected};
}

Verdict cm_closed(const Case& c) {
  const End* closer = first_to_send(c, CmMessage::dreq);
  if (const End* replier = first_to_send(c, CmMessage::drep);
      closer == nullptr && replier != nullptr) {
    closer = c.peer_of(*replier);
  }
  if (closer == nullptr) return c.outcome == Outcome::closed ? closed(c) : std::nullopt;
  return Finding{c.who(*closer) + " closed the connection in order", "", Outcome::closed};
}

Verdict cm_stalled(const Case& c) {
  const bool has_replied = sent_by(*c.responder, CmMessage::rep).count != 0;
  const End& end = has_replied ? *c.responder : *c.initiator;
  const CmMessage message = has_replied ? CmMessage::rep : CmMessage::req;
  if (got_connected(c) || sent_by(end, message).count < 2) return std::nullopt;
  return Finding{fmt::format("{} had sent {}, and the capture has no {}", c.who(end),
                             tries_text(end, message), has_replied ? "RTU" : "REP"),
                 "Capture for longer, and in both directions.", Outcome::open};
}

Verdict queue_pairs_open(const Case& c) {
  if (!got_connected(c)) {
    return Finding{"the recording shows only the beginning of the set-up", "", Outcome::open};
  }
  const Service service = c.initiator->queue_pair->service;
  if (service == Service::uc || service == Service::ud) {
    return Finding{fmt::format("the queue pairs are {}, which has no acknowledgements, so the "
                               "capture shows what was sent and not what arrived",
                               name_of(service)),
                   "", Outcome::open};
  }
  return Finding{c.initiator->cm ? "the connection was set up, and the recording shows no end to it"
                                 : "the capture shows no error. It has no set-up or close, as when "
                                   "queue pairs are connected by hand",
                 "", Outcome::open};
}

}  // namespace iwarp::tools::rules
