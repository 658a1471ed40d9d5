#include "cm/opening.hpp"

#include <algorithm>

#include "cm/context.hpp"

namespace iwarp::cm {
namespace {

constexpr std::chrono::milliseconds kFirstRetryGap{4};

const MpaFrame& peer_frame(const Context& node) { return *node.reader.frame(); }

bool fits_a_frame(const ConnParam& offer, bool enhanced) {
  return offer.private_data.size() <= private_data_limit(enhanced) &&
         std::max(offer.ird, offer.ord) <= kUnnegotiated;
}

}  // namespace

// INITED is also where a connect waits to try again.
bool may_connect(const Context& node) {
  return !node.result_is_due && fits_a_frame(*node.new_offer, node.settings.mpa.revision >= 2);
}

bool reply_fits(const Context& node) {
  return fits_a_frame(*node.new_offer, peer_frame(node).enhanced.has_value());
}

bool reply_fits_and_needs_rtr(const Context& node) {
  const auto& enhanced = peer_frame(node).enhanced;
  return reply_fits(node) && enhanced && enhanced->peer_to_peer;
}

bool reply_is_usable(const Context& node) {
  return !check_reply(node.settings.mpa, *node.own_frame, peer_frame(node));
}

bool may_retry(const Context& node) { return node.now < node.retry_until; }

bool retry_is_due(const Context& node) { return node.retry_at.has_value(); }

// A responder that knows only revision 1 closes without a word (RFC 6581 section 10).
bool may_fall_back(const Context& node) { return node.revision > 1 && !node.reader.started(); }

void start_connecting(Context& node) {
  node.offer = *node.new_offer;
  node.revision = node.settings.mpa.revision;
  node.retry_until = node.now + node.settings.refusal_grace;
  node.result_is_due = true;
  send_syn(node);
}

void send_syn(Context& node) { node.command(Command::send_syn); }

void send_ack(Context& node) { node.command(Command::send_ack); }

void wait_to_retry(Context& node) {
  const Duration gap = kFirstRetryGap * (1U << std::min(node.refusals++, 8U));
  node.retry_at = std::min(node.now + gap, node.retry_until);
  // If a fallback is refused, the listener was going away and had nothing against the revision.
  node.revision = node.settings.mpa.revision;
}

void send_request(Context& node) {
  node.own_frame = make_request(node.settings.mpa, node.revision, node.offer);
  node.reader = MpaReader{MpaFrame::Kind::reply, node.revision};
  node.command(Command::send_frame);
  node.step->cm_event = CmEvent::mpa_connect;
}

void fall_back(Context& node) {
  node.revision = 1;
  node.was_reset = true;
  // A reset frees the pair of addresses for the new attempt at once.
  if (node.step->input == Input::fin) node.command(Command::send_rst);
  send_syn(node);
}

void offload(Context& node) {
  node.mpa_parameters =
      settle_mpa_parameters(Role::initiator, *node.own_frame, peer_frame(node), node.offer);
  send_ack(node);
  node.command(Command::start_stream);
  node.step->cm_event = CmEvent::connected;
  node.report_result();
}

void become_responder(Context& node) { node.role = Role::responder; }

void send_syn_ack(Context& node) { node.command(Command::send_syn_ack); }

void await_request(Context& node) {
  node.reader = MpaReader{MpaFrame::Kind::request, node.settings.mpa.revision};
  node.step->cm_event = CmEvent::established;
}

void report_request(Context& node) {
  send_ack(node);
  node.step->cm_event = CmEvent::mpa_req;
  node.step->iw_events.push_back(IwEvent::connect_request);
}

void send_reply(Context& node) {
  node.own_frame = make_reply(node.settings.mpa, peer_frame(node), *node.new_offer);
  node.mpa_parameters =
      settle_mpa_parameters(Role::responder, peer_frame(node), *node.own_frame, *node.new_offer);
  node.result_is_due = true;
  node.command(Command::send_frame);
  node.command(Command::start_stream);
  node.step->cm_event = CmEvent::mpa_accept;
}

void send_reply_and_offload(Context& node) {
  send_reply(node);
  report_established(node);
}

void report_established(Context& node) {
  node.step->cm_event = CmEvent::mpa_established;
  node.report_result();
}

}  // namespace iwarp::cm
