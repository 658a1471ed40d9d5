#include "tools/explain/joining/merged_captures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "tools/common/words.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;

// What may be missing between two files of a rotated capture.
constexpr std::int64_t kPsnsBetweenFiles = 1 << 16;
// Of the connections with the same queue pair number, the latest.
constexpr std::size_t kMostNamesakes = 16;

template <typename Value>
bool conflict(const std::optional<Value>& one, const std::optional<Value>& other) {
  return one && other && *one != *other;
}

std::optional<std::uint32_t> id_of(const End& end) { return end.cm ? end.cm->id : std::nullopt; }

// The same numbers may serve another run, so the packets must be the same or continue the others.
bool may_be_one_queue(const SendQueueFacts& one, const SendQueueFacts& other,
                      std::chrono::nanoseconds apart) {
  if (!one.psns || !other.psns || one.first_packet == other.first_packet) return true;
  if (one.psns->first == other.psns->first) return apart < 1s;
  return apart < 10min && (one.psns->has(other.psns->first, kPsnsBetweenFiles) ||
                           other.psns->has(one.psns->first, kPsnsBetweenFiles));
}

// `later` did not begin before `earlier`, and has the same roles.
bool are_one(const Connection& earlier, const Connection& later) {
  bool shares_id = false;
  bool shares_number = false;
  bool has_one_traffic = true;
  for (const Role role : {Role::initiator, Role::responder}) {
    const End& one = *earlier.end(role);
    const End& other = *later.end(role);
    const QueuePairFacts& its = *one.queue_pair;
    const QueuePairFacts& others = *other.queue_pair;
    if (its.host != others.host || conflict(its.number, others.number) ||
        conflict(id_of(one), id_of(other))) {
      return false;
    }
    shares_id |= id_of(one) && id_of(other);
    shares_number |= its.number && others.number;
    has_one_traffic &= its.service == others.service &&
                       may_be_one_queue(its.sent, others.sent, later.start() - one.observed_until);
  }
  return shares_id || (shares_number && has_one_traffic);
}

void swap_roles(Connection& connection) {
  std::swap(connection.initiator, connection.responder);
  connection.initiator->role = Role::initiator;
  connection.responder->role = Role::responder;
}

bool shows_roles(const Connection& connection) {
  return connection.initiator->cm && connection.initiator->cm->has_sent(CmMessage::req);
}

// Whether `later` has the packets that come after those of `earlier`, and not the same again.
bool continues(const SendQueueFacts& earlier, const SendQueueFacts& later) {
  if (!earlier.psns || !later.psns) return true;
  const std::int64_t overlap = psn_distance(later.psns->first, earlier.psns->next());
  return earlier.psns->first != later.psns->first &&
         2 * overlap < std::min(earlier.psns->count, later.psns->count);
}

bool got_past(const SendQueueFacts& queue, const Stall& stall) {
  if (stall.answer >= Stall::Answer::invalid_request) return false;
  if (queue.stall && queue.stall->psn == stall.psn) return false;
  // An acknowledgement that was seen at one place may not have reached the other.
  return queue.acknowledged && psn_distance(stall.psn, *queue.acknowledged) >= 0 &&
         (stall.answer != Stall::Answer::ack || (queue.psns && !queue.psns->has(stall.psn)));
}

std::optional<Stall> stall_of_both(const SendQueueFacts& one, const SendQueueFacts& other,
                                   bool is_next_file) {
  std::optional<Stall> its = one.stall && !got_past(other, *one.stall) ? one.stall : std::nullopt;
  std::optional<Stall> others =
      other.stall && !got_past(one, *other.stall) ? other.stall : std::nullopt;
  if (!its || !others) return its ? its : others;
  // The sender's side has all the tries, and the receiver's all the answers.
  if (other.packets > one.packets) std::swap(its, others);
  its->is_final |= others->is_final;
  if (!its->request) its->request = others->request;
  if (others->answer > its->answer) {
    its->answer = others->answer;
    its->answered_psn = others->answered_psn;
    its->unproven_size = others->unproven_size;
  }
  if (is_next_file && its->psn == others->psn) {
    its->tries += others->tries;
    its->lasted += others->lasted;
    const bool is_a_timeout =
        its->answer != Stall::Answer::not_recorded && its->answer < Stall::Answer::rnr_nak;
    its->is_final |= is_a_timeout && its->tries >= Stall::kTriesThatFail;
  }
  // Only the last file shows whether the sender gave up on a receiver that was not ready.
  if (is_next_file && its->answer == Stall::Answer::rnr_nak) its->is_final = other.stall->is_final;
  return its;
}

void merge_queue_pairs(QueuePairFacts& into, const QueuePairFacts& from, bool is_next_file) {
  SendQueueFacts& sent = into.sent;
  const SendQueueFacts& more = from.sent;
  const bool adds = is_next_file && continues(sent, more);
  const auto merge = [adds](std::uint64_t& count, std::uint64_t other) {
    count = adds ? count + other : std::max(count, other);
  };
  sent.stall = stall_of_both(sent, more, is_next_file);
  for (const auto kind : kMessageKinds) {
    merge(sent.messages.*kind, more.messages.*kind);
  }
  for (const auto count :
       {&SendQueueFacts::atomics, &SendQueueFacts::packets, &SendQueueFacts::retransmitted,
        &SendQueueFacts::not_recorded, &SendQueueFacts::sequence_naks, &SendQueueFacts::rnr_naks}) {
    merge(sent.*count, more.*count);
  }
  merge(into.ecn_marks, from.ecn_marks);
  merge(into.cnps, from.cnps);
  if (!sent.psns) {
    sent.psns = more.psns;
    sent.first_packet = more.first_packet;
  } else if (more.psns && adds) {
    sent.psns->count += more.psns->count + psn_distance(sent.psns->next(), more.psns->first);
  }
  if (more.acknowledged) sent.acknowledged = more.acknowledged;
  if (!into.number) into.number = from.number;
  if (!into.path_mtu) into.path_mtu = from.path_mtu;
  if (!into.retry_cnt) into.retry_cnt = from.retry_cnt;
  if (!into.rnr_retry) into.rnr_retry = from.rnr_retry;
  if (!into.reported_mtu) into.reported_mtu = from.reported_mtu;
  into.reported_unreachable |= from.reported_unreachable;
  into.is_left_out &= from.is_left_out;
}

void merge_cm(std::optional<CmFacts>& into, const std::optional<CmFacts>& from, bool is_next_file) {
  if (!from) return;
  if (!into) into.emplace();
  if (!into->id) into->id = from->id;
  if (from->has_sent(CmMessage::rej) || into->private_data.empty()) {
    into->private_data = from->private_data;
  }
  if (from->reject_reason) {
    into->reject_reason = from->reject_reason;
  }
  for (std::size_t index = 0; index < from->messages.size(); ++index) {
    CmFacts::Sent& sent = into->messages.at(index);
    const CmFacts::Sent& more = from->messages.at(index);
    if (is_next_file && sent.count != 0 && more.count != 0) {
      sent = {sent.count + more.count, sent.first, more.last};
    } else if (more.count > sent.count) {
      sent = more;
    }
  }
}

// Two places show where packets are lost.
std::optional<std::string> comparison_of(const End& one, const End& other) {
  const SendQueueFacts& its = one.queue_pair->sent;
  const SendQueueFacts& others = other.queue_pair->sent;
  if (!its.stall && !others.stall && its.retransmitted + others.retransmitted == 0) {
    return std::nullopt;
  }
  if (its.packets == others.packets) {
    return fmt::format(
        "{} and {} both have {} with the {}'s requests, so none was lost between "
        "the places where they were taken.",
        one.clock, other.clock, counted(its.packets, "packet"), name_of(*one.role));
  }
  return fmt::format("{} has {} with the {}'s requests, and {} has {}.", one.clock,
                     counted(its.packets, "packet"), name_of(*one.role), other.clock,
                     others.packets);
}

std::pair<bool, std::size_t> how_much_is_shown_by(const Connection& connection) {
  return {shows_roles(connection),
          connection.initiator->timeline.size() + connection.responder->timeline.size()};
}

// As the next file of a rotated capture does, and not a capture by a clock that is ahead.
bool follows(const Connection& earlier, const Connection& later) {
  if (later.start() < earlier.initiator->observed_until) return false;
  return std::ranges::none_of(earlier.ends(), [&](const End* end) {
    const End& other = *later.end(*end->role);
    const SendQueueFacts& sent = end->queue_pair->sent;
    return (sent.psns && sent.first_packet == other.queue_pair->sent.first_packet) ||
           (end->cm && other.cm && end->cm->first_packet != 0 &&
            end->cm->first_packet == other.cm->first_packet);
  });
}

void merge_into(Connection& into, Connection from) {
  const bool is_next_file = follows(into, from);
  // The ladder has one clock, that of the capture which shows more.
  if (!is_next_file && how_much_is_shown_by(from) > how_much_is_shown_by(into))
    std::swap(into, from);
  for (const auto member : {&Connection::initiator, &Connection::responder}) {
    End& end = *(into.*member);
    End& other = *(from.*member);
    if (is_next_file) {
      std::ranges::move(other.timeline, std::back_inserter(end.timeline));
      end.observed_until = other.observed_until;
    } else if (auto comparison = comparison_of(end, other)) {
      into.remarks.push_back(std::move(*comparison));
    }
    const bool has_no_port = end.local == address_of(*end.queue_pair);
    merge_queue_pairs(*end.queue_pair, *other.queue_pair, is_next_file);
    merge_cm(end.cm, other.cm, is_next_file);
    if (has_no_port) end.local = address_of(*end.queue_pair);
  }
  into.initiator->remote = into.responder->local;
  into.responder->remote = into.initiator->local;
  for (std::string& remark : from.remarks) {
    if (std::ranges::count(into.remarks, remark) == 0) into.remarks.push_back(std::move(remark));
  }
}

class Merger {
 public:
  // In the order they began.
  void add(Connection connection) {
    const std::vector<Name> names = names_of(connection);
    const std::string capture = connection.initiator->clock;
    std::optional<std::size_t> place = find(connection, names);
    if (place) {
      merge_into(merged[*place], std::move(connection));
    } else {
      place = merged.size();
      merged.push_back(std::move(connection));
    }
    parts_.emplace(*place, capture);
    for (const Name& name : names) places_[name].push_back(*place);
  }

  std::vector<Connection> merged;

 private:
  // A host, and its queue pair's number or its connection manager's ID.
  using Name = std::pair<std::string, std::uint32_t>;

  static std::vector<Name> names_of(const Connection& connection) {
    std::vector<Name> names;
    for (const End* end : connection.ends()) {
      for (const auto number : {id_of(*end), end->queue_pair->number}) {
        if (number) names.emplace_back(end->queue_pair->host, *number);
      }
    }
    return names;
  }

  // Gives the connection the roles of the one that it finds.
  std::optional<std::size_t> find(Connection& connection, const std::vector<Name>& names) {
    for (const Name& name : names) {
      const std::vector<std::size_t>& places = places_[name];
      for (const std::size_t place :
           places | std::views::reverse | std::views::take(kMostNamesakes)) {
        if (parts_.contains({place, connection.initiator->clock})) continue;
        if (are_one(merged[place], connection)) return place;
        Connection& guessed = shows_roles(connection) ? merged[place] : connection;
        swap_roles(guessed);
        if (are_one(merged[place], connection)) return place;
        swap_roles(guessed);
      }
    }
    return std::nullopt;
  }

  std::map<Name, std::vector<std::size_t>> places_;
  std::set<std::pair<std::size_t, std::string>> parts_;  // which captures each is made of
};

}  // namespace

std::vector<Connection> merge_captures(std::vector<Connection> captured) {
  const auto capture_of = [](const Connection& one) { return one.initiator->clock; };
  const bool are_several =
      std::ranges::adjacent_find(captured, std::not_equal_to{}, capture_of) != captured.end();
  if (!are_several) return captured;
  sort_by_start(captured);
  Merger merger;
  for (Connection& connection : captured) merger.add(std::move(connection));
  return std::move(merger.merged);
}

}  // namespace iwarp::tools
