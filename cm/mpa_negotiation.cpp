#include "cm/mpa_negotiation.hpp"

#include <algorithm>

namespace iwarp::cm {
namespace {

using Enhancement = MpaFrame::Enhancement;

// A Write costs the responder nothing; a Read needs an answer; a Send takes a sequence number.
Rtr preferred_rtr(RtrTypes types) {
  if (types.write) return Rtr::write;
  if (types.read) return Rtr::read;
  return types.send ? Rtr::send : Rtr::none;
}

Rtr common_rtr(const Enhancement& request, const Enhancement& reply) {
  return preferred_rtr({.send = request.rtr.send && reply.rtr.send,
                        .write = request.rtr.write && reply.rtr.write,
                        .read = request.rtr.read && reply.rtr.read});
}

Enhancement answer(const MpaPolicy& policy, const Enhancement& request, const ConnParam& offer) {
  Enhancement reply{
      .peer_to_peer = request.peer_to_peer,
      .ird = std::max({offer.ird, policy.least_ird, std::min(request.ord, policy.max_ird)}),
      .ord = std::min(offer.ord, request.ird)};
  if (request.peer_to_peer) {
    // With no type in common a responder marks one of its own.
    reply.rtr = as_types(request.rtr.any() ? preferred_rtr(request.rtr) : Rtr::write);
    if (reply.rtr.read) reply.ird = std::max<std::uint16_t>(reply.ird, 1);
  }
  if (request.ord == kUnnegotiated) reply.ird = kUnnegotiated;
  if (request.ird == kUnnegotiated) reply.ord = kUnnegotiated;
  return reply;
}

void settle_as_initiator(MpaParameters& mpa_parameters, const Enhancement& request,
                         const Enhancement& reply) {
  mpa_parameters.rtr = common_rtr(request, reply);
  mpa_parameters.ord = std::min(mpa_parameters.ord, reply.ird);
  mpa_parameters.ird_negotiated = reply.ord != kUnnegotiated;
  if (mpa_parameters.ird_negotiated) mpa_parameters.ird = std::max(mpa_parameters.ird, reply.ord);
}

void settle_as_responder(MpaParameters& mpa_parameters, const Enhancement& reply) {
  mpa_parameters.rtr = preferred_rtr(reply.rtr);
  if (reply.ord != kUnnegotiated) mpa_parameters.ord = reply.ord;
  mpa_parameters.ird_negotiated = reply.ird != kUnnegotiated;
  if (mpa_parameters.ird_negotiated) mpa_parameters.ird = reply.ird;
}

}  // namespace

MpaFrame make_request(const MpaPolicy& policy, std::uint8_t revision, const ConnParam& offer) {
  MpaFrame request{.kind = MpaFrame::Kind::request,
                   .revision = revision,
                   .crc = policy.crc,
                   .markers = policy.markers,
                   .private_data = offer.private_data};
  if (revision >= 2) {
    request.enhanced = Enhancement{
        .peer_to_peer = policy.rtr.any(), .rtr = policy.rtr, .ird = offer.ird, .ord = offer.ord};
  }
  return request;
}

MpaFrame make_reply(const MpaPolicy& policy, const MpaFrame& request, const ConnParam& offer) {
  MpaFrame reply{.kind = MpaFrame::Kind::reply,
                 .revision = request.revision,
                 // Either flag turns CRCs on, but siw looks at the reply's alone.
                 .crc = policy.crc || request.crc,
                 .markers = policy.markers,
                 .private_data = offer.private_data};
  if (request.enhanced) reply.enhanced = answer(policy, *request.enhanced, offer);
  return reply;
}

std::optional<Disagreement> check_reply(const MpaPolicy& policy, const MpaFrame& request,
                                        const MpaFrame& reply) {
  // A plain reply to an enhanced request is taken as a responder that knows no better.
  if (!request.enhanced || !reply.enhanced) return std::nullopt;
  const Enhancement& mpa_parameters = *reply.enhanced;
  if (mpa_parameters.ord != kUnnegotiated && mpa_parameters.ord > policy.max_ird) {
    return Disagreement::insufficient_ird;
  }
  // cxgb4 declines peer-to-peer mode by clearing the flag, which leaves a usable connection.
  if (mpa_parameters.peer_to_peer && common_rtr(*request.enhanced, mpa_parameters) == Rtr::none) {
    return Disagreement::no_matching_rtr;
  }
  return std::nullopt;
}

MpaParameters settle_mpa_parameters(Role role, const MpaFrame& request, const MpaFrame& reply,
                                    const ConnParam& offer) {
  const bool initiator = role == Role::initiator;
  MpaParameters mpa_parameters{.role = role,
                               .revision = reply.revision,
                               .crc = request.crc || reply.crc,
                               .send_markers = (initiator ? reply : request).markers,
                               .receive_markers = (initiator ? request : reply).markers,
                               .ird = offer.ird,
                               .ord = offer.ord};
  if (!request.enhanced || !reply.enhanced) return mpa_parameters;
  if (initiator) {
    settle_as_initiator(mpa_parameters, *request.enhanced, *reply.enhanced);
  } else {
    settle_as_responder(mpa_parameters, *reply.enhanced);
  }
  return mpa_parameters;
}

RtrTypes as_types(Rtr rtr) {
  return {.send = rtr == Rtr::send, .write = rtr == Rtr::write, .read = rtr == Rtr::read};
}

}  // namespace iwarp::cm
