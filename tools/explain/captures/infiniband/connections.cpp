#include "tools/explain/captures/infiniband/connections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "tools/common/words.hpp"
#include "tools/explain/captures/infiniband/partners.hpp"
#include "tools/explain/captures/infiniband/stalls.hpp"

namespace iwarp::tools::captures::ib {
namespace {

// One end. Whatever the capture lacks is null.
struct EndView {
  const Path* path;
  const Direction* sends;
  const Direction* receives;
  const Exchange* exchange = nullptr;
  const Exchange::Party* party = nullptr;
};

std::string content_of(CmMessage message, const CmFacts& cm, const QueuePairFacts& queue_pair) {
  std::string text;
  const bool offers = message == CmMessage::req || message == CmMessage::rep;
  if (offers && queue_pair.number) text = fmt::format("QP {:#x}", *queue_pair.number);
  if (message == CmMessage::rej && cm.reject_reason) {
    text =
        fmt::format("reason {}, {}", *cm.reject_reason, name_of_reject_reason(*cm.reject_reason));
  }
  const bool has_the_data = cm.has_sent(CmMessage::rej) ? message == CmMessage::rej : offers;
  if (has_the_data && !cm.private_data.empty()) {
    text += fmt::format("{}private data {}", text.empty() ? "" : ", ", quoted(cm.private_data));
  }
  return text;
}

std::vector<Moment> timeline_of(const EndView& view, const QueuePairFacts& queue_pair) {
  std::vector<Moment> timeline;
  for (std::size_t index = 0; view.party != nullptr && index < view.party->cm.messages.size();
       ++index) {
    const auto message = static_cast<CmMessage>(index);
    const CmFacts::Sent& sent = view.party->cm.sent(message);
    if (sent.count == 0) continue;
    timeline.push_back({sent.first, Moment::Kind::sent, name_of(message),
                        content_of(message, view.party->cm, queue_pair)});
    if (sent.count == 1) continue;
    timeline.push_back({sent.last, Moment::Kind::sent, fmt::format("{} again", name_of(message)),
                        fmt::format("the last of {}, over {}", sent.count,
                                    duration_text(sent.last - sent.first))});
  }
  if (view.sends != nullptr) {
    view.sends->requests.steps().append_to(timeline);
    view.sends->responses.steps().append_to(timeline);
  }
  std::ranges::stable_sort(timeline, {}, &Moment::time);
  return timeline;
}

Service service_seen_from(const EndView& view) {
  for (const Direction* direction : {view.sends, view.receives}) {
    if (direction != nullptr && !direction->empty()) return direction->service;
  }
  return view.exchange != nullptr ? view.exchange->service.value_or(Service::rc) : Service::rc;
}

QueuePairFacts queue_pair_of(const EndView& view, Timestamp capture_end) {
  static const Direction kNothing;
  const Direction& sends = view.sends != nullptr ? *view.sends : kNothing;
  const Direction& receives = view.receives != nullptr ? *view.receives : kNothing;
  QueuePairFacts facts{.host = view.path->source.text(),
                       .service = service_seen_from(view),
                       .sent = sends.requests.facts(),
                       .ecn_marks = sends.ecn_marks,
                       .cnps = receives.cnps,
                       .reported_mtu = view.path->reported_mtu,
                       .reported_unreachable = view.path->reported_unreachable,
                       .is_left_out = view.path->is_left_out()};
  if (sends.source_qp != 0) facts.number = sends.source_qp;
  if (view.receives != nullptr) facts.number = receives.qp;
  if (facts.service == Service::ud) facts.sent.not_recorded = 0;

  StallContext context{.capture_end = capture_end,
                       .peer_is_heard = view.path->back->is_heard,
                       .peer_is_left_out = view.path->back->is_left_out()};
  if (view.exchange != nullptr) {
    facts.path_mtu = view.exchange->path_mtu;
    context.retry_cnt = facts.retry_cnt = view.exchange->retry_cnt;
    context.rnr_retry = facts.rnr_retry = view.party->rnr_retry;
    context.disconnected_at = view.exchange->ended_at;
  }
  receives.responses.add_to(facts.sent);
  facts.sent.stall = find_stall(sends.requests, receives.responses, context);
  return facts;
}

End end_of(const EndView& view, Role role, Timestamp capture_end) {
  End end{.role = role, .observed_until = capture_end};
  end.transport = view.path->transport;
  end.queue_pair = queue_pair_of(view, capture_end);
  end.timeline = timeline_of(view, *end.queue_pair);
  end.local = address_of(*end.queue_pair);
  if (view.party != nullptr) {
    end.cm = view.party->cm;
    if (view.party->address) end.local = view.party->address->to_string();
    end.connected_at = view.exchange->first_time;
  }
  return end;
}

Connection connection_of(const EndView& initiator, const EndView& responder,
                         const std::string& capture, Timestamp capture_end) {
  Connection connection{end_of(initiator, Role::initiator, capture_end),
                        end_of(responder, Role::responder, capture_end)};
  connection.initiator->remote = connection.responder->local;
  connection.responder->remote = connection.initiator->local;
  connection.initiator->clock = connection.responder->clock = capture;
  return connection;
}

// Of queue pairs connected by hand, the first to send a request is called the initiator.
bool sent_the_first_request(const Direction& one) {
  if (one.requests.empty()) return false;
  return one.back == nullptr || one.back->requests.empty() ||
         one.requests.first_time() <= one.back->requests.first_time();
}

}  // namespace

std::vector<Connection> connections_in(Traffic& traffic, const std::string& capture,
                                       Timestamp capture_end) {
  find_partners(traffic.directions(), traffic.exchanges());
  std::vector<Connection> connections;
  connections.reserve(traffic.exchanges().size() + traffic.directions().size() / 2);
  for (const Exchange& exchange : traffic.exchanges()) {
    const auto& [one, other] = exchange.parties;
    connections.push_back(connection_of({one.path, one.sends, other.sends, &exchange, &one},
                                        {other.path, other.sends, one.sends, &exchange, &other},
                                        capture, capture_end));
  }
  std::unordered_set<const Direction*> listed;
  for (const Direction& one : traffic.directions()) {
    if (one.exchange != nullptr || one.empty() || listed.contains(one.back)) continue;
    listed.insert(&one);
    EndView initiator{one.path, &one, one.back};
    EndView responder{one.path->back, one.back, &one};
    if (!sent_the_first_request(one)) std::swap(initiator, responder);
    connections.push_back(connection_of(initiator, responder, capture, capture_end));
  }
  return connections;
}

}  // namespace iwarp::tools::captures::ib
