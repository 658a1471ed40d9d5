#include "transport/connect/by_hand/iwarp_rendezvous.hpp"

#include "transport/connect/by_hand/same_user.hpp"

namespace iwarp::connect {

IwarpRendezvous::IwarpRendezvous(core::Device& device, Settings settings, const Address& address)
    : Rendezvous{device, std::move(settings)}, identity_{address, Identity::new_secret()} {
  identity_.listener.port = 0;
  try {
    reserved_ = link::Socket::bound_to(identity_.listener);
    identity_.listener = reserved_.local();
  } catch (const std::system_error& error) {
    // Programs that use rdma_cm query the port too, and must not fail over this.
    bind_error_ = error.code().value();
  }
}

void IwarpRendezvous::modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  Rendezvous::modify(queue_pair, given, mask);
  if (queue_pair.connected() != core::QueuePair::Connected::no || (mask & IBV_QP_PORT) == 0) return;
  // Listening early spares a peer that gets to RTR first from being refused.
  const std::scoped_lock lock{mutex_};
  try {
    listen();
  } catch (const std::system_error&) {
    return;  // route() tries again, and says why not
  }
}

void IwarpRendezvous::listen() {
  if (bind_error_ != 0) throw_error(bind_error_, "the GID address is not one of this host");
  if (reserved_) listen_on(reserved_);
}

Rendezvous::Route IwarpRendezvous::route(std::uint32_t /*number*/, const ibv_ah_attr& address,
                                         std::uint32_t /*peer_number*/) {
  const auto peer = address.is_global != 0 ? Identity::from_gid(address.grh.dgid) : std::nullopt;
  if (!peer && address.dlid == 0) {
    trace::note({}, trace::Note::unknown_peer, true);
    throw_error(EINVAL, "neither the GID nor the LID is that of an iwarp device");
  }
  listen();
  if (peer) return {identity_, *peer};
  // A bare LID does not say whose port it is, so that gets no request proof.
  Route route{{identity_.listener, identity_.reply_proof()}, {identity_.listener}};
  route.peer.listener.port = address.dlid;
  return route;
}

bool IwarpRendezvous::admits(const Caller& caller) {
  const std::uint64_t proof = caller.hello.callee_proof;
  if (proof == 0 ? caller.is_same_user : proof == identity_.request_proof()) return true;
  caller.connection->close();
  return false;
}

bool IwarpRendezvous::is_proven(Caller& caller, const Side& side) {
  const Identity& peer = side.route.peer;
  return caller.is_same_user ||
         (peer.secret != 0 && caller.hello.caller.secret == peer.request_proof());
}

bool IwarpRendezvous::is_intended(const Route& route, const Address& local,
                                  std::uint32_t proof) const {
  return route.peer.secret != 0 ? proof == route.peer.reply_proof()
                                : peer_is_same_user(local, route.peer.listener);
}

}  // namespace iwarp::connect
