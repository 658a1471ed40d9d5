// Causes in what the programs at the two ends set and did, as traces of any device show it.
#include <algorithm>

#include "tools/explain/diagnosis/rules.hpp"
#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools::rules {
namespace {

// A request that failed, on a queue pair whose peer is in the trace.
struct FailedRequest {
  const TracedQueuePair& own;
  const TracedQueuePair& peer;
  const ProgramEvent& completion;
  // The software device has shown that the two had found each other.
  bool had_met;

  // Of a time at the peer.
  std::chrono::nanoseconds since(Timestamp time) const {
    return completion.time - (time - lead_of_peer(own, peer));
  }
  bool came_after(Timestamp time) const { return since(time).count() >= 0; }

  Finding because(const std::string& cause, std::string advice, Outcome outcome) const {
    return {fmt::format("{}, so {} got {}", cause, own.label(), completion.name), std::move(advice),
            outcome};
  }
  Finding unanswered_because(const std::string& cause, std::string advice) const {
    return because(cause, std::move(advice), Outcome::timed_out);
  }
};

std::optional<FailedRequest> failed_request(const Case& c, ibv_wc_status status) {
  const QueuePairFailure* failure = c.failure_with(status);
  if (failure == nullptr || !failure->end->peer_queue_pair) return std::nullopt;
  const End& end = *failure->end;
  return FailedRequest{*end.own_queue_pair, *end.peer_queue_pair, *failure->event,
                       end.shows_protocol() && end.was_established()};
}

std::optional<FailedRequest> never_answered(const Case& c) {
  auto request = failed_request(c, IBV_WC_RETRY_EXC_ERR);
  if (request && request->had_met) return std::nullopt;
  return request;
}

std::string address_words(const PortAddress& address, bool by_gid) {
  return by_gid ? "GID " + address.gid : fmt::format("LID {}", address.lid);
}

const char* words_for(TracedQueuePair::Closing::How how) {
  return std::array{"was destroyed", "was reset", "was moved to IBV_QPS_ERR",
                    "was destroyed by the exit of its process"}
      .at(static_cast<std::size_t>(how));
}

struct Right {
  std::uint32_t flag;
  const char* name;
};
constexpr Right kRemoteWrite{IBV_ACCESS_REMOTE_WRITE, "IBV_ACCESS_REMOTE_WRITE"};
constexpr Right kRemoteRead{IBV_ACCESS_REMOTE_READ, "IBV_ACCESS_REMOTE_READ"};
constexpr Right kRemoteAtomic{IBV_ACCESS_REMOTE_ATOMIC, "IBV_ACCESS_REMOTE_ATOMIC"};

// One of them. An adapter does not say what kind of request failed.
std::vector<Right> rights_for(std::string_view opcode) {
  if (opcode.empty()) return {kRemoteWrite, kRemoteRead, kRemoteAtomic};
  if (opcode.starts_with("write") || opcode == "atomic_write") return {kRemoteWrite};
  if (opcode == "read") return {kRemoteRead};
  if (opcode == "fetch_add" || opcode == "compare_swap") return {kRemoteAtomic};
  return {};
}

}  // namespace

Verdict stale_qpn(const Case& c) {
  const auto request = never_answered(c);
  if (!request) return std::nullopt;
  for (const auto& [from, to] :
       {std::pair{&request->own, &request->peer}, std::pair{&request->peer, &request->own}}) {
    if (!from->dest_qp_num || from->dest_qp_num == to->number) continue;
    return request->unanswered_because(
        fmt::format("the dest_qp_num of {} is {:#x}, which is not the number of {}", from->label(),
                    *from->dest_qp_num, to->label()),
        "Exchange the numbers again whenever a queue pair is made anew, and check their byte "
        "order.");
  }
  return std::nullopt;
}

Verdict wrong_gid(const Case& c) {
  const auto request = never_answered(c);
  if (!request) return std::nullopt;
  for (const auto& [from, to] :
       {std::pair{&request->own, &request->peer}, std::pair{&request->peer, &request->own}}) {
    if (is_addressed_to(*from, *to) != false) continue;
    const bool by_gid = !from->destination.gid.empty();
    return request->unanswered_because(
        fmt::format("{} sends to {}, but {} has {}", from->label(),
                    address_words(from->destination, by_gid), to->label(),
                    address_words(to->address, by_gid)),
        "Each side must give the other the GID at its own sgid_index, or its port's LID. "
        "`ibv_devinfo -v` lists them.");
  }
  return std::nullopt;
}

Verdict peer_not_ready(const Case& c) {
  const auto request = never_answered(c);
  if (!request) return std::nullopt;
  const TracedQueuePair& peer = request->peer;
  const auto closing = peer.closing();
  if ((peer.ready_at && request->came_after(*peer.ready_at)) ||
      (closing && request->came_after(closing->time))) {
    return std::nullopt;
  }
  const bool was_in_init = peer.init_at && request->came_after(*peer.init_at);
  return request->unanswered_because(
      fmt::format("{} was still in {} and {}", peer.label(), was_in_init ? "INIT" : "RESET",
                  peer.ready_at ? "reached RTR " + duration_text(-request->since(*peer.ready_at)) +
                                      " too late"
                                : "never reached RTR"),
      "Have both sides reach RTR, and tell each other so, before either sends.");
}

Verdict peer_destroyed(const Case& c) {
  const auto request = failed_request(c, IBV_WC_RETRY_EXC_ERR);
  const auto closing = request ? request->peer.closing() : std::nullopt;
  if (!closing || !request->came_after(closing->time)) return std::nullopt;
  return request->unanswered_because(
      fmt::format("{} {} {} earlier", request->peer.label(), words_for(closing->how),
                  duration_text(request->since(closing->time))),
      "Have the two sides agree that they are done before either closes its queue pair.");
}

Verdict psns_disagree(const Case& c) {
  const auto request = never_answered(c);
  if (!request || !request->own.sq_psn || !request->peer.rq_psn ||
      psn_of(*request->own.sq_psn) == psn_of(*request->peer.rq_psn)) {
    return std::nullopt;
  }
  return request->unanswered_because(
      fmt::format("the PSNs disagree: the sender's sq_psn is {}, and the rq_psn of {} is {}",
                  psn_of(*request->own.sq_psn), request->peer.label(),
                  psn_of(*request->peer.rq_psn)),
      "Each side's sq_psn must be the other's rq_psn. Check what they exchanged.");
}

// InfiniBand's NAK for this is an invalid request, and many adapters send an access error.
Verdict qp_access_flags(const Case& c) {
  for (const ibv_wc_status status : {IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_INV_REQ_ERR}) {
    const auto request = failed_request(c, status);
    if (!request || !request->peer.qp_access_flags) continue;
    const std::string& opcode = request->completion.opcode;
    const std::vector<Right> rights = rights_for(opcode);
    const std::uint32_t flags = *request->peer.qp_access_flags;
    const bool may_be_a_send = opcode.empty() && status == IBV_WC_REM_INV_REQ_ERR;
    if (rights.empty() || may_be_a_send ||
        std::ranges::any_of(rights, [flags](Right right) { return (flags & right.flag) != 0; })) {
      continue;
    }
    return request->because(
        fmt::format(
            "the qp_access_flags of {} {}", request->peer.label(),
            rights.size() == 1 ? fmt::format("lack {}", rights[0].name) : "allow no remote access"),
        "The queue pair needs the right as well as the region. Add it to qp_access_flags in the "
        "step to INIT.",
        Outcome::terminated);
  }
  return std::nullopt;
}

Verdict mtus_disagree(const Case& c) {
  const auto request = failed_request(c, IBV_WC_REM_INV_REQ_ERR);
  if (!request || request->had_met || !request->own.path_mtu || !request->peer.path_mtu ||
      request->own.path_mtu == request->peer.path_mtu ||
      c.failure_with(IBV_WC_LOC_LEN_ERR) != nullptr) {
    return std::nullopt;
  }
  return request->because(
      fmt::format("the sender's path_mtu is {}, and that of {} is {}", *request->own.path_mtu,
                  request->peer.label(), *request->peer.path_mtu),
      "Exchange the ports' active_mtu, and have both sides take the smaller.", Outcome::terminated);
}

Verdict request_not_answered(const Case& c) {
  const QueuePairFailure* failure = c.failure_with(IBV_WC_RETRY_EXC_ERR);
  const TracedQueuePair* own = failure != nullptr ? failure->end->own_queue_pair.get() : nullptr;
  if (own == nullptr || !own->dest_qp_num) return std::nullopt;
  const TracedQueuePair* peer = failure->end->peer_queue_pair.get();
  std::string summary = fmt::format(
      "{} got IBV_WC_RETRY_EXC_ERR, since no answer came from {}", own->label(),
      peer != nullptr
          ? peer->label()
          : fmt::format("queue pair {:#x} at {}", *own->dest_qp_num, host_of(own->destination)));
  if (!own->last_contact.empty()) summary += ": " + own->last_contact;
  if (peer == nullptr) {
    return Finding{std::move(summary),
                   "Give explain the peer's trace too. If it has it, no queue pair there has this "
                   "dest_qp_num and GID.",
                   Outcome::timed_out};
  }
  std::string advice = fmt::format(
      "Their attributes agree, so look at the path: a firewall, or an MTU that is too small{}.",
      own->path_mtu ? fmt::format(" for a path_mtu of {}", *own->path_mtu) : "");
  if (peer->process->fully_traced && !peer->process->exited_at)
    advice += " The peer's process never exited, so check too whether it was killed before this.";
  return Finding{std::move(summary), std::move(advice), Outcome::timed_out};
}

}  // namespace iwarp::tools::rules
