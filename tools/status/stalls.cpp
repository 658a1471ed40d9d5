#include "tools/status/stalls.hpp"

#include <fmt/format.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <set>

#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::live {
namespace {

using status::Milliseconds;
using status::Wait;

constexpr const char* kPostReceives =
    "post a receive for each message before the peer can send it, and another as each completes";
constexpr const char* kLookAtThePeer = "run 'iwarp status' for the peer, which may be stopped";

Stall stall_of_process(const Program& program) {
  if (program.no_answer == Program::NoAnswer::stopped) {
    return {
        "process_stopped",
        "The process is stopped, by a signal or a debugger, and its peers' requests wait for it",
        fmt::format("continue it, as with: kill -CONT {}", program.pid)};
  }
  return {"process_not_answering",
          "The process did not answer in time. It is frozen, starved of CPU or descriptors, or "
          "stuck inside a verb, as when a signal handler calls one",
          fmt::format("gdb -p {} -batch -ex 'thread apply all backtrace'", program.pid)};
}

void add_stalls_of_calls(const status::Snapshot& snapshot, Milliseconds least,
                         std::vector<Stall>& stalls) {
  using For = status::BlockedCall::For;
  for (const status::BlockedCall& call : snapshot.calls) {
    if (call.waited < least) continue;
    const std::string waits =
        fmt::format("{} has waited {} for", escaped(call.name), age_text(call.waited));
    if (call.waits_for == For::verbs_acknowledgement) {
      stalls.push_back({"event_not_acknowledged",
                        waits + " the program to acknowledge the events that it has taken",
                        "call ibv_ack_cq_events for each ibv_get_cq_event, and "
                        "ibv_ack_async_event for each ibv_get_async_event"});
    }
    const auto event = std::ranges::find(snapshot.events, call.id, &status::HeldEvent::id);
    if (call.waits_for != For::cm_acknowledgement || event == snapshot.events.end()) continue;
    stalls.push_back(
        {"event_not_acknowledged",
         fmt::format("{} the program to acknowledge {}, which it took {} ago", waits,
                     trace::parse_rdma_cm_event(event->type), age_text(event->held)),
         "call rdma_ack_cm_event for each event that rdma_get_cm_event returns, before "
         "the id is destroyed"});
  }
}

// Those made by hand show as their queue pairs' stalls.
std::optional<Stall> stall_of_set_up(const status::Connection& connection) {
  if (connection.is_by_hand) return std::nullopt;
  const std::string peer = connection.remote.to_string();
  const std::string age = age_text(connection.in_state);
  const auto stall = [&](const char* cause, std::string summary, const char* advice) {
    return Stall{cause, std::move(summary), advice, std::nullopt, connection.number};
  };
  switch (connection.state) {
    case cm::State::mpareq_rcvd:
      return stall(
          "request_not_answered",
          fmt::format("The connect request from {} has waited {} for this program", peer, age),
          "take it with rdma_get_cm_event, and call rdma_accept or rdma_reject");
    case cm::State::syn_sent:
      return stall("peer_not_answering",
                   fmt::format("TCP has been connecting to {} for {}", peer, age),
                   "check the address, the route and the firewall");
    case cm::State::mpareq_sent:
      return stall(
          "peer_not_answering",
          fmt::format("{} has neither accepted nor rejected the request for {}", peer, age),
          kLookAtThePeer);
    case cm::State::accepting:
      return stall("peer_not_answering",
                   fmt::format("{} has not finished the set-up {} after the accept", peer, age),
                   "have the peer take its event and, if its queue pair is its own, call "
                   "rdma_establish");
    default: return std::nullopt;
  }
}

std::string peer_text(const status::QueuePair& queue_pair) {
  if (queue_pair.peer_number != 0)
    return fmt::format("the peer queue pair {}", queue_pair.peer_number);
  return queue_pair.peer == Address{} ? "the peer" : "the peer " + queue_pair.peer.to_string();
}

void add_stalls_of_receives(const status::Snapshot& snapshot, Milliseconds least,
                            std::vector<Stall>& stalls) {
  for (const status::QueuePair& queue_pair : snapshot.queue_pairs) {
    if (!queue_pair.lacks_receive || queue_pair.lacked < least) continue;
    stalls.push_back(
        {"no_receive_posted",
         fmt::format("A message from {} has waited {} at queue pair {}, {} no receive posted",
                     peer_text(queue_pair), age_text(queue_pair.lacked), queue_pair.number,
                     queue_pair.shares_receives ? "whose shared receive queue has" : "which has"),
         kPostReceives, queue_pair.number});
  }
}

}  // namespace

Diagnosis::Diagnosis(const std::vector<Program>& programs) {
  for (const Program& program : programs) {
    for (const status::Reply& reply : program.replies) {
      for (const status::Listener& listener : reply.snapshot.listeners) {
        if (listener.is_by_hand) by_hand_[listener.local.to_string()] = owners_.size();
      }
      Owner& owner = owners_.emplace_back(Owner{&program});
      for (const status::QueuePair& queue_pair : reply.snapshot.queue_pairs)
        owner.queue_pairs[queue_pair.number] = &queue_pair;
    }
  }
}

std::vector<Stall> Diagnosis::stalls_of(const Program& program, Milliseconds least) const {
  std::vector<Stall> stalls;
  if (program.no_answer != Program::NoAnswer::none) stalls.push_back(stall_of_process(program));
  for (const status::Reply& reply : program.replies) {
    const status::Snapshot& snapshot = reply.snapshot;
    add_stalls_of_calls(snapshot, least, stalls);
    add_stalls_of_receives(snapshot, least, stalls);
    std::set<std::uint64_t> muted;
    for (const status::Connection& connection : snapshot.connections) {
      if (connection.is_muted) muted.insert(connection.number);
      std::optional<Stall> stall = stall_of_set_up(connection);
      if (stall && connection.in_state >= least) stalls.push_back(std::move(*stall));
    }
    for (const status::QueuePair& queue_pair : snapshot.queue_pairs) {
      if (queue_pair.wait != Wait::none && queue_pair.waited >= least)
        stalls.push_back(stall_of_sends(queue_pair, muted.contains(queue_pair.connection)));
    }
  }
  return stalls;
}

Stall Diagnosis::stall_of_sends(const status::QueuePair& queue_pair, bool is_muted) const {
  const std::string waits = fmt::format("Request {} ({}) on queue pair {} has waited at least {}",
                                        queue_pair.oldest_id, escaped(queue_pair.oldest_operation),
                                        queue_pair.number, age_text(queue_pair.waited));
  const std::string peer = peer_text(queue_pair);
  const auto stall = [&](const char* cause, const std::string& why, const char* advice) {
    return Stall{cause, waits + ": " + why, advice, queue_pair.number};
  };
  if (is_muted) {
    return stall("injected_fault", "a delay or silence was injected into its connection",
                 "nothing, if that is what the test intends");
  }
  switch (queue_pair.wait) {
    case Wait::peer_receive:
      return stall("no_receive_posted", peer + " has no receive posted", kPostReceives);
    case Wait::peer_rtr: return peer_is_not_connected(queue_pair, waits + ": " + peer);
    case Wait::retries:
      return stall("peer_gone", peer + " has failed or gone, and the retries have not run out",
                   "set a timeout other than 0 on the queue pair, to get IBV_WC_RETRY_EXC_ERR");
    case Wait::rts:
      return stall("queue_pair_drained", "the queue pair is in SQD",
                   "take it back to RTS with ibv_modify_qp");
    default: return stall("peer_not_answering", peer + " has not answered", kLookAtThePeer);
  }
}

const Diagnosis::Owner* Diagnosis::owner_of_peer(const status::QueuePair& queue_pair) const {
  const auto listener = by_hand_.find(queue_pair.peer.to_string());
  return listener == by_hand_.end() ? nullptr : &owners_[listener->second];
}

const status::QueuePair* Diagnosis::peer_of(const status::QueuePair& queue_pair) const {
  const Owner* owner = owner_of_peer(queue_pair);
  if (owner == nullptr) return nullptr;
  const auto found = owner->queue_pairs.find(queue_pair.peer_number);
  return found == owner->queue_pairs.end() ? nullptr : found->second;
}

// `summary` ends with the words for the peer.
Stall Diagnosis::peer_is_not_connected(const status::QueuePair& queue_pair,
                                       std::string summary) const {
  Stall stall{"peer_not_in_rtr", std::move(summary),
              "have both sides reach RTR before either sends, and check the queue pair numbers and "
              "GIDs that they exchange",
              queue_pair.number};
  const Owner* owner = owner_of_peer(queue_pair);
  if (owner == nullptr) {
    stall.summary +=
        " has not connected, so it is not in RTR with this one as its peer, or its "
        "process is stopped";
    return stall;
  }
  const status::QueuePair* found = peer_of(queue_pair);
  stall.summary += " of " + owner->program->label();
  if (found == nullptr) {
    stall.summary += " does not exist";
  } else if (const status::QueuePair& peer = *found;
             peer.state < IBV_QPS_RTR || peer.state == IBV_QPS_ERR) {
    stall.summary += fmt::format(" is in {}, not in RTR", state_text(peer.state));
  } else if (peer_of(peer) == &queue_pair) {
    stall.cause = "peer_not_answering";
    stall.summary += " has named this one too, but the two have not connected";
    stall.advice = "look at their connections' states, and for a fault that holds them up";
  } else {
    stall.cause = "peer_names_another";
    stall.summary += peer.peer_number == 0
                         ? " is connected through rdma_cm, or is a UD queue pair"
                         : fmt::format(" has named queue pair {} at {} as its peer",
                                       peer.peer_number, peer.peer.to_string());
  }
  return stall;
}

std::string age_text(Milliseconds age) {
  constexpr Milliseconds kMostThatFits = INT64_MAX / 1'000'000;
  return age == 0 ? "0 ms" : duration_text(std::chrono::milliseconds{std::min(age, kMostThatFits)});
}

std::string state_text(std::uint32_t queue_pair_state) {
  const std::string name = trace::parse_qp_state(queue_pair_state);
  return name.substr(name.rfind('_') + 1);
}

const char* type_text(std::uint32_t queue_pair_type) {
  if (queue_pair_type == IBV_QPT_UD) return "UD";
  return queue_pair_type == IBV_QPT_UC ? "UC" : "RC";
}

const char* name_of(Wait wait) {
  switch (wait) {
    case Wait::none: return nullptr;
    case Wait::peer_receive: return "peer_receive";
    case Wait::peer_rtr: return "peer_rtr";
    case Wait::retries: return "retries";
    case Wait::rts: return "rts";
    default: return "answer";
  }
}

}  // namespace iwarp::tools::live
