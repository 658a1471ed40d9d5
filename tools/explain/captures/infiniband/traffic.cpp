#include "tools/explain/captures/infiniband/traffic.hpp"

#include <algorithm>

namespace iwarp::tools::captures::ib {
namespace {

using namespace std::chrono_literals;

// How far apart copies may be. Where a packet that is sent again has a new IP ID, there is room for
// the clocks of merged captures. Without IDs, a repeat passes for a copy only if it follows at
// once, or if the capture makes a habit of copies.
constexpr std::chrono::nanoseconds kCopyWindowWithIds = 50ms;
constexpr std::chrono::nanoseconds kCopyWindowByHabit = 1ms;
constexpr std::chrono::nanoseconds kCopyWindow = 5us;
// To make and connect a queue pair anew takes longer than this.
constexpr auto kShortestReuse = 1ms;
constexpr auto kLongestFlight = 100ms;

std::uint64_t numbers_key(std::uint32_t qp, std::uint32_t source_qp) {
  return std::uint64_t{source_qp} << 32 | qp;
}

bool belongs_to(const Direction& direction, const Packet& packet) {
  const Exchange* exchange = direction.exchange;
  const bool has_ended = exchange != nullptr && exchange->ended_at;
  if (direction.empty()) return !has_ended || packet.time - *exchange->ended_at < kLongestFlight;
  if (direction.service != packet.service) return false;
  if (exchange != nullptr && !has_ended) return true;
  if (packet.time - direction.last_time < kShortestReuse) return true;
  return packet.is_response() ? direction.responses.continues_with(packet)
                              : direction.requests.continues_with(packet);
}

void learn_mpa_parameters(Exchange& exchange, const Mad& req) {
  exchange.psn = req.psn;
  exchange.service = req.service;
  exchange.retry_cnt = req.retry_cnt;
  exchange.path_mtu = req.path_mtu;
  exchange.parties[0].address = req.source;
  exchange.parties[1].address = req.destination;
}

}  // namespace

std::size_t Traffic::Hash::operator()(const Hosts& hosts) const {
  return hash_with(hosts.first.hash() * 3, hosts.second.hash());
}

std::size_t Traffic::Hash::operator()(const Key& key) const {
  return hash_with(std::hash<const Path*>{}(key.first) << 20, key.second);
}

bool Traffic::add(const Packet& packet) {
  if (packet.kind == Packet::Kind::unknown) {
    ++unknown_opcodes_;
    return true;
  }
  Path& path = path_of(packet);
  path.is_heard = true;
  ++path.packets;
  if (is_a_copy(path, packet)) {
    ++path.copies;
    // A responder may well give the same answer twice.
    has_copies_ |= !packet.is_response();
    return false;
  }
  if (packet.kind == Packet::Kind::cnp) {
    Direction* direction = find_direction(path, packet.qp);
    ++(direction != nullptr ? *direction : begin_direction(path, packet.qp)).cnps;
  } else if (packet.qp > kManagementQp) {
    add_data(path, packet);
  } else if (const std::optional<Mad> mad = parse_mad(packet)) {
    add_mad(path, *mad, packet);
  }
  return true;
}

void Traffic::add(const Undelivered& report) {
  Path* path = find_path(report.source, report.destination);
  if (path == nullptr) return;
  if (report.mtu) path->reported_mtu = report.mtu;
  path->reported_unreachable |= !report.mtu;
}

Path* Traffic::find_path(const Host& source, const Host& destination) {
  const auto found = paths_.find({source, destination});
  return found == paths_.end() ? nullptr : &found->second;
}

Path& Traffic::path_of(const Packet& packet) {
  if (Path* known = find_path(packet.source, packet.destination)) return *known;
  Path& path = paths_[{packet.source, packet.destination}];
  Path& back = paths_[{packet.destination, packet.source}];
  path = {packet.source, packet.destination, packet.transport, &back};
  back = {packet.destination, packet.source, packet.transport, &path};
  return path;
}

bool Traffic::is_a_copy(Path& path, const Packet& packet) {
  // All CNPs to a queue pair are alike, and follow each other closely.
  if (packet.kind == Packet::Kind::cnp) return false;
  path.counts_ip_ids |= path.ip_id && packet.ip_id != *path.ip_id;
  path.ip_id = packet.ip_id;
  std::uint64_t hash = hash_of(packet);
  if (packet.qp <= kManagementQp && packet.payload.size() >= 28) {
    hash = hash_with(hash, load_be<std::uint64_t>(packet.payload, 8));  // the transaction
    hash = hash_with(hash, load_be<std::uint16_t>(packet.payload, 16));
  }
  if (path.counts_ip_ids && packet.ip_id != 0) {
    return duplicates_.has_seen(hash, packet.time, kCopyWindowWithIds);
  }
  const bool has_the_habit = path.packets <= 8 * (path.copies + 2);
  return duplicates_.has_seen(hash + path.back->retransmit_triggers, packet.time,
                              has_the_habit ? kCopyWindowByHabit : kCopyWindow);
}

Direction& Traffic::begin_direction(Path& path, std::uint32_t qp, std::uint32_t source_qp) {
  Direction& direction = directions_.emplace_back(Direction{&path, qp, source_qp});
  latest_[{&path, numbers_key(qp, source_qp)}] = &direction;
  return direction;
}

Direction* Traffic::find_direction(const Path& path, std::uint32_t qp, std::uint32_t source_qp) {
  const auto found = latest_.find({&path, numbers_key(qp, source_qp)});
  return found == latest_.end() ? nullptr : found->second;
}

void Traffic::add_data(Path& path, const Packet& packet) {
  Direction* direction = find_direction(path, packet.qp, packet.source_qp);
  if (direction == nullptr || !belongs_to(*direction, packet)) {
    direction = &begin_direction(path, packet.qp, packet.source_qp);
  }
  if (direction->empty()) {
    direction->service = packet.service;
    direction->first_time = packet.time;
    if (packet.service == Service::ud) {
      Direction* back = find_direction(*path.back, packet.source_qp, packet.qp);
      if (back != nullptr && back != direction && back->back == nullptr) {
        direction->back = back;
        back->back = direction;
      }
    }
  }
  direction->udp_port = packet.udp_port;
  direction->last_time = packet.time;
  if (packet.is_marked) ++direction->ecn_marks;
  if (packet.is_response()) {
    path.has_answers = true;
    if (packet.syndrome != Packet::Syndrome::ack) ++path.retransmit_triggers;
    direction->responses.add(packet);
  } else if (direction->requests.add(packet)) {
    ++path.retransmit_triggers;
  }
}

Traffic::PartyRef Traffic::find_sender(Path& path, const Mad& mad, Timestamp time) {
  const auto own = parties_.find({&path, mad.local_id});
  const auto peer = parties_.find({path.back, mad.remote_id});
  if (mad.message == CmMessage::req) {
    // An ID may come round again, but then with another starting PSN.
    if (own != parties_.end() && own->second.party == 0 && own->second.exchange->psn == mad.psn) {
      return own->second;
    }
  } else if (peer != parties_.end()) {
    return PartyRef{peer->second.exchange, 1 - peer->second.party};
  } else if (own != parties_.end()) {
    return own->second;
  }

  const bool is_an_answer = mad.message == CmMessage::mra || mad.message == CmMessage::rej ||
                            mad.message == CmMessage::rep || mad.message == CmMessage::drep;
  const PartyRef sender{&exchanges_.emplace_back(), is_an_answer ? 1U : 0U};
  sender.exchange->first_time = time;
  sender.exchange->parties.at(sender.party).path = &path;
  sender.exchange->parties.at(1 - sender.party).path = path.back;
  return sender;
}

void Traffic::add_mad(Path& path, const Mad& mad, const Packet& packet) {
  const Timestamp time = packet.time;
  const PartyRef sender = find_sender(path, mad, time);
  Exchange& exchange = *sender.exchange;
  for (const auto& [party, id] :
       {std::pair{sender.party, mad.local_id}, std::pair{1 - sender.party, mad.remote_id}}) {
    if (id == 0) continue;
    exchange.parties.at(party).cm.id = id;
    parties_.insert_or_assign({exchange.parties.at(party).path, id}, PartyRef{&exchange, party});
  }
  path.has_answers |= mad.remote_id != 0;

  CmFacts& cm = exchange.parties.at(sender.party).cm;
  if (cm.first_packet == 0) cm.first_packet = hash_of(packet);
  CmFacts::Sent& sent = cm.sent(mad.message);
  sent.last = time;
  if (sent.count++ != 0) return;
  sent.first = time;
  if (mad.message == CmMessage::req) learn_mpa_parameters(exchange, mad);
  if (mad.rnr_retry) exchange.parties.at(1 - sender.party).rnr_retry = mad.rnr_retry;
  if (mad.message == CmMessage::rej) cm.reject_reason = mad.reject_reason;
  if (mad.message == CmMessage::rej || !mad.private_data.empty()) {
    cm.private_data.assign(mad.private_data.begin(), mad.private_data.end());
  }
  const bool ends_it = mad.message == CmMessage::rej || mad.message >= CmMessage::dreq;
  if (ends_it && !exchange.ended_at) exchange.ended_at = time;
  learn_queue_pairs(sender, mad);
}

void Traffic::learn_queue_pairs(PartyRef from, const Mad& mad) {
  Exchange::Party& sender = from.exchange->parties.at(from.party);
  Exchange::Party& receiver = from.exchange->parties.at(1 - from.party);
  if (mad.local_qp && receiver.sends == nullptr) {
    receiver.sends = &begin_direction(*receiver.path, *mad.local_qp);
    receiver.sends->exchange = from.exchange;
  }
  if (mad.remote_qp && sender.sends == nullptr) {
    Direction* known = find_direction(*sender.path, *mad.remote_qp);
    const bool is_free = known != nullptr && known->exchange == nullptr && known->back == nullptr;
    sender.sends = is_free ? known : &begin_direction(*sender.path, *mad.remote_qp);
    sender.sends->exchange = from.exchange;
  }
  if (sender.sends != nullptr && receiver.sends != nullptr) {
    sender.sends->back = receiver.sends;
    receiver.sends->back = sender.sends;
  }
}

}  // namespace iwarp::tools::captures::ib
