// What the two frames settle: CRC, markers, IRD and ORD, and the ready-to-receive message.
#include "cm/mpa_negotiation.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace iwarp::cm {
namespace {

using Enhancement = MpaFrame::Enhancement;
using Depths = std::pair<int, int>;  // IRD, ORD

constexpr RtrTypes kSend{.send = true};
constexpr RtrTypes kWrite{.write = true};
constexpr RtrTypes kRead{.read = true};
constexpr RtrTypes kAll{.send = true, .write = true, .read = true};

template <typename Holder>
Depths depths(const Holder& holder) {
  return {holder.ird, holder.ord};
}

struct Side {
  MpaPolicy policy;
  ConnParam offer;
};

// Both sides are ours.
struct Exchange {
  Exchange(const Side& first, const Side& second)
      : request{make_request(first.policy, first.policy.revision, first.offer)},
        reply{make_reply(second.policy, request, second.offer)},
        initiator{settle_mpa_parameters(Role::initiator, request, reply, first.offer)},
        responder{settle_mpa_parameters(Role::responder, request, reply, second.offer)} {}

  MpaFrame request;
  MpaFrame reply;
  MpaParameters initiator;
  MpaParameters responder;
};

// Our initiator, with IRD 4 and ORD 4, and a reply that only another stack would send.
struct ForeignReply {
  explicit ForeignReply(const Enhancement& enhancement, const MpaPolicy& policy = {}) {
    const ConnParam offer{.ird = 4, .ord = 4};
    const MpaFrame request = make_request(policy, 2, offer);
    const MpaFrame reply{.kind = MpaFrame::Kind::reply, .revision = 2, .enhanced = enhancement};
    disagreement = check_reply(policy, request, reply);
    mpa_parameters = settle_mpa_parameters(Role::initiator, request, reply, offer);
  }

  std::optional<Disagreement> disagreement;
  MpaParameters mpa_parameters;
};

TEST(CrcFlag, OnEitherSideTurnsCrcsOnBothWays) {
  for (const bool first : {false, true}) {
    for (const bool second : {false, true}) {
      const Exchange e{{.policy = {.crc = first}}, {.policy = {.crc = second}}};
      EXPECT_EQ(e.initiator.crc, first || second);
      EXPECT_EQ(e.responder.crc, first || second);
      EXPECT_EQ(e.reply.crc, first || second) << "siw obeys the reply alone";
    }
  }
}

TEST(CrcFlag, InTheRequestCountsEvenIfTheReplyLacksIt) {
  EXPECT_TRUE(ForeignReply{{}}.mpa_parameters.crc);
}

TEST(MarkerFlag, AsksForMarkersTowardsItsSender) {
  for (const bool first : {false, true}) {
    for (const bool second : {false, true}) {
      const Exchange e{{.policy = {.markers = first}}, {.policy = {.markers = second}}};
      EXPECT_EQ(e.initiator.receive_markers, first);
      EXPECT_EQ(e.responder.send_markers, first);
      EXPECT_EQ(e.responder.receive_markers, second);
      EXPECT_EQ(e.initiator.send_markers, second);
    }
  }
}

TEST(Revision, OfTheReplyIsThatOfTheRequest) {
  const MpaFrame plain1 = make_reply({}, {.revision = 1}, {});
  EXPECT_EQ(plain1.revision, 1);
  EXPECT_FALSE(plain1.enhanced);

  const MpaFrame plain2 = make_reply({}, {.revision = 2}, {});
  EXPECT_EQ(plain2.revision, 2);
  EXPECT_FALSE(plain2.enhanced);
}

TEST(ReadDepths, StayAsOfferedInRevision1) {
  const Exchange e{{.policy = {.revision = 1}, .offer = {.ird = 1, .ord = 9}},
                   {.offer = {.ird = 2, .ord = 7}}};
  EXPECT_EQ(depths(e.initiator), Depths(1, 9));
  EXPECT_EQ(depths(e.responder), Depths(2, 7));
  EXPECT_FALSE(e.initiator.ird_negotiated || e.responder.ird_negotiated);
}

TEST(ReadDepths, OfTheResponderAreFittedToTheRequest) {
  const Exchange e{{.offer = {.ird = 2, .ord = 5}}, {.offer = {.ird = 1, .ord = 8}}};
  EXPECT_EQ(depths(*e.request.enhanced), Depths(2, 5));
  EXPECT_EQ(depths(*e.reply.enhanced), Depths(5, 2));
  EXPECT_EQ(depths(e.responder), Depths(5, 2));
  EXPECT_EQ(depths(e.initiator), Depths(2, 5));
}

TEST(ReadDepths, OfTheInitiatorYieldToTheRespondersLimit) {
  const Exchange e{{.offer = {.ord = 100}}, {.policy = {.max_ird = 32}}};
  EXPECT_EQ(e.responder.ird, 32);
  EXPECT_EQ(e.initiator.ord, 32);
}

TEST(ReadDepths, NeverLetASideAskForMoreThanItsPeerServes) {
  const std::vector<ConnParam> offers{{.ird = 0, .ord = 0},   {.ird = 1, .ord = 1},
                                      {.ird = 0, .ord = 128}, {.ird = 128, .ord = 0},
                                      {.ird = 7, .ord = 500}, {.ird = 128, .ord = 128}};
  for (const ConnParam& first : offers) {
    for (const ConnParam& second : offers) {
      SCOPED_TRACE(testing::PrintToString(std::pair{depths(first), depths(second)}));
      const Exchange e{{.offer = first}, {.offer = second}};
      EXPECT_FALSE(check_reply({}, e.request, e.reply));
      EXPECT_LE(e.initiator.ord, std::min(e.responder.ird, first.ord));
      EXPECT_LE(e.responder.ord, std::min(e.initiator.ird, second.ord));
    }
  }
}

TEST(ReadDepths, RaiseTheInitiatorsIrdUpToItsLimit) {
  const ForeignReply at_limit{{.ird = 1, .ord = 128}};
  EXPECT_FALSE(at_limit.disagreement);
  EXPECT_EQ(depths(at_limit.mpa_parameters), Depths(128, 1));
  EXPECT_EQ(ForeignReply({.ord = 129}).disagreement, Disagreement::insufficient_ird);
}

// 0x3FFF means "do not negotiate", for that field alone. irdma answers it in both.

TEST(UnnegotiatedDepth, InTheRequestsOrdLeavesTheRespondersIrdAlone) {
  const Exchange e{{.offer = {.ird = 2, .ord = 0x3FFF}}, {.offer = {.ird = 3, .ord = 8}}};
  EXPECT_EQ(depths(*e.reply.enhanced), Depths(0x3FFF, 2));
  EXPECT_EQ(depths(e.responder), Depths(3, 2));
  EXPECT_FALSE(e.responder.ird_negotiated);
}

TEST(UnnegotiatedDepth, InTheRequestsIrdLeavesTheRespondersOrdAlone) {
  const Exchange e{{.offer = {.ird = 0x3FFF, .ord = 5}}, {.offer = {.ird = 3, .ord = 8}}};
  EXPECT_EQ(depths(*e.reply.enhanced), Depths(5, 0x3FFF));
  EXPECT_EQ(depths(e.responder), Depths(5, 8));
  EXPECT_TRUE(e.responder.ird_negotiated);
}

TEST(UnnegotiatedDepth, InTheReplyLeavesTheInitiatorsAlone) {
  const ForeignReply reply{{.ird = 0x3FFF, .ord = 0x3FFF}};
  EXPECT_FALSE(reply.disagreement);
  EXPECT_EQ(depths(reply.mpa_parameters), Depths(4, 4));
  EXPECT_FALSE(reply.mpa_parameters.ird_negotiated);
}

TEST(RtrType, IsTheCheapestOfThoseOffered) {
  struct Case {
    RtrTypes offered;
    RtrTypes marked;
    Rtr used;
  };
  for (const auto& [offered, marked, used] : {
           Case{kSend, kSend, Rtr::send},
           Case{kWrite, kWrite, Rtr::write},
           Case{kRead, kRead, Rtr::read},
           Case{kAll, kWrite, Rtr::write},
           Case{{.send = true, .read = true}, kRead, Rtr::read},
           Case{{}, {}, Rtr::none},
       }) {
    const Exchange e{{.policy = {.rtr = offered}}, {}};
    EXPECT_EQ(e.request.enhanced->peer_to_peer, used != Rtr::none);
    EXPECT_EQ(e.reply.enhanced->peer_to_peer, used != Rtr::none);
    EXPECT_EQ(e.reply.enhanced->rtr, marked);
    EXPECT_EQ(e.initiator.rtr, used);
    EXPECT_EQ(e.responder.rtr, used);
  }
}

TEST(RtrType, ReadMakesRoomForItselfAtTheResponder) {
  EXPECT_EQ(Exchange({.policy = {.rtr = kRead}}, {}).reply.enhanced->ird, 1);
  EXPECT_EQ(Exchange({.policy = {.rtr = kWrite}}, {}).reply.enhanced->ird, 0);
}

TEST(RtrType, IsTheRespondersOwnIfNoneIsOffered) {
  const MpaFrame request{.revision = 2, .enhanced = {{.peer_to_peer = true}}};
  EXPECT_EQ(make_reply({}, request, {}).enhanced->rtr, kWrite);
}

TEST(RtrType, IsOneThatWasOfferedIfTheReplyMarksSeveral) {
  EXPECT_EQ(ForeignReply({.peer_to_peer = true, .rtr = kAll}, {.rtr = kRead}).mpa_parameters.rtr,
            Rtr::read);
}

// siw answers Write to an offer of Send alone.
TEST(RtrType, MustBeCommonToBothSides) {
  EXPECT_EQ(ForeignReply({.peer_to_peer = true, .rtr = kWrite}, {.rtr = kSend}).disagreement,
            Disagreement::no_matching_rtr);
}

TEST(RtrType, IsNoneIfTheResponderDeclinesPeerToPeerMode) {
  const ForeignReply reply{{.peer_to_peer = false}};
  EXPECT_FALSE(reply.disagreement);
  EXPECT_EQ(reply.mpa_parameters.rtr, Rtr::none);
}

}  // namespace
}  // namespace iwarp::cm
