// MPA frames, in any pieces, into the reader and into a node of either role.

#include "cm/node.hpp"
#include "tests/cm/hex.hpp"
#include "tests/fuzz/offers.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"

namespace iwarp::fuzz {
namespace {

using cm::Input;
using cm::MpaFrame;
using cm::State;

void check_frame_round_trip(const MpaFrame& frame, MpaFrame::Kind expected, std::size_t size) {
  const test::Buffer emitted = frame.emit();
  require(emitted.size() == size, "a frame takes its own bytes and no others");
  cm::MpaReader reader{expected, frame.revision};
  Bytes bytes = emitted;
  reader.read(bytes);
  require(reader.frame() == frame, "a frame that is emitted is read back as it was");
}

void open_until_frame_is_due(cm::Node& node, cm::Role role, const cm::ConnParam& offer) {
  if (role == cm::Role::responder) {
    for (const Input input : {Input::listen, Input::syn, Input::ack}) node.handle(input, {});
    return;
  }
  for (const Input input : {Input::bind, Input::connect, Input::syn_ack, Input::ack_sent}) {
    node.handle(input, offer, {});
  }
}

// Returns how many bytes the node took.
std::size_t feed_in_pieces(cm::Node& node, Bytes bytes, std::size_t piece_size) {
  std::size_t taken = 0;
  while (taken < bytes.size() && node.awaits_frame()) {
    Bytes piece = bytes.subspan(taken, std::min(piece_size, bytes.size() - taken));
    taken += piece.size();
    node.handle_data(piece, {});
    taken -= piece.size();
  }
  return taken;
}

void check_mpa_parameters(const cm::Node& node, const cm::MpaPolicy& policy,
                          const cm::ConnParam& offer) {
  const cm::MpaParameters& mpa_parameters = node.mpa_parameters();
  require(mpa_parameters.ird <= policy.max_ird, "no peer raises the IRD above the limit");
  require(mpa_parameters.ord <= offer.ord, "no peer raises the ORD");
  require(mpa_parameters.crc == (policy.crc || node.peer_frame()->crc),
          "either side turns CRCs on");
  require(mpa_parameters.receive_markers == policy.markers,
          "no peer decides whether it sends markers");
  if (mpa_parameters.role == cm::Role::responder) return;
  const RtrTypes used = cm::as_types(mpa_parameters.rtr);
  require(used.send <= policy.rtr.send && used.write <= policy.rtr.write &&
              used.read <= policy.rtr.read,
          "the RTR is one that was offered");
}

void answer_request(cm::Node& node, Input answer, cm::ConnParam offer) {
  // An initiator's offer may be too long for this request's reply.
  const std::size_t limit = cm::private_data_limit(node.peer_frame()->enhanced.has_value());
  offer.private_data.resize(std::min(offer.private_data.size(), limit));
  require(node.handle(answer, offer, {}).row.has_value(), "a valid request can be answered");
  const MpaFrame& reply = *node.own_frame();
  require(reply.revision == node.peer_frame()->revision, "a reply has the request's revision");
  check_frame_round_trip(reply, MpaFrame::Kind::reply, reply.emit().size());
}

}  // namespace

void fuzz_mpa(Bytes input) {
  Choices choices{input};
  const cm::Role role = choices.flag() ? cm::Role::initiator : cm::Role::responder;
  const cm::MpaPolicy policy = choose_policy(choices);
  const cm::ConnParam offer = choose_offer(choices);
  const Input answer = choices.flag() ? Input::reject : Input::accept;
  const std::size_t piece_size = 1 + choices.up_to(255);
  const test::Buffer key = test::ascii(choices.among({"MPA ID Req Frame", "MPA ID Rep Frame", ""}));
  const test::Buffer sent = test::join(key, choices.rest());

  const auto expected =
      role == cm::Role::initiator ? MpaFrame::Kind::reply : MpaFrame::Kind::request;
  cm::MpaReader whole{expected, policy.revision};
  Bytes behind = sent;
  whole.read(behind);

  cm::Node node{{.mpa = policy}};
  open_until_frame_is_due(node, role, offer);
  const std::size_t taken = feed_in_pieces(node, sent, piece_size);
  require(node.peer_frame() == whole.frame(), "a frame is the same however TCP cuts it");
  require(whole.error().has_value() == (node.state() == State::closed),
          "a bad frame, and no other, closes the node at once");
  if (whole.frame()) {
    require(taken == sent.size() - behind.size(), "what follows a frame is left alone");
    check_frame_round_trip(*whole.frame(), expected, taken);
  }

  if (node.state() == State::mpareq_rcvd) answer_request(node, answer, offer);
  if (node.state() == State::accepting || node.state() == State::offloaded) {
    check_mpa_parameters(node, policy, offer);
    node.handle(Input::disconnect, {});
  }
  if (const auto deadline = node.deadline()) node.handle(Input::timeout, *deadline);
  require(node.state() == State::closed, "a peer that falls silent cannot keep a node");
}

}  // namespace iwarp::fuzz
