// Ways to fail, and to get away with breaking the rules, that no sample shows.
#include "tests/tools/captures/verdict.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using enum Conversation::Flag;
using enum cm::Role;

cm::MpaFrame peer_to_peer(cm::MpaFrame::Kind kind, RtrTypes rtr) {
  return {.kind = kind, .revision = 2, .enhanced = {{.peer_to_peer = true, .rtr = rtr}}};
}

Conversation opened_with_rtr(RtrTypes offered, RtrTypes chosen) {
  return Conversation{}.open(peer_to_peer(cm::MpaFrame::Kind::request, offered),
                             peer_to_peer(cm::MpaFrame::Kind::reply, chosen));
}

Conversation requested(const cm::MpaFrame& request = {.revision = 2}) {
  return Conversation{}.connect().send(initiator, request.emit());
}

Json outcome_of(const Conversation& conversation) {
  return connection_in(conversation.capture).at("outcome");
}

// From a router, about the first packet.
Capture with_icmp(Capture capture, const char* type_and_code) {
  const Packet& first = capture.packets.front();
  const Buffer headers = hex("Z(12) 0800  45000038 00000000 40010000 c00002fe c0000201");
  capture.packets.push_back({first.time + 1ms, join(headers, hex(type_and_code), hex("Z(6)"),
                                                    Bytes{first.bytes}.subspan(kIpAt, 28))});
  return capture;
}

TEST(CapturedFailure, SynsThatAreNeverAnswered) {
  Conversation conversation;
  conversation.segment(initiator, syn).repeat_last();
  EXPECT_EQ(evidence_in(conversation.capture, {7174}).ends.at(0).end_status, std::nullopt);
  conversation.wait(1s).repeat_last().wait(2s).repeat_last();
  EXPECT_EQ(outcome_of(conversation), "timed_out");
  EXPECT_EQ(end_in(conversation.capture, initiator).end_status->state.name(), "SYN_SENT");
}

TEST(CapturedFailure, IcmpSaysUnreachable) {
  const Capture attempt = Conversation{}.segment(initiator, syn).capture;
  EXPECT_EQ(connection_in(with_icmp(attempt, "0301")).at("outcome"), "unreachable");
  // "Fragmentation needed" only asks for smaller packets.
  EXPECT_EQ(evidence_in(with_icmp(attempt, "0304"), {7174}).ends.at(0).end_status, std::nullopt);
  const Capture recovered = Conversation{}.open().close().capture.without(0, 1);
  EXPECT_EQ(connection_in(with_icmp(attempt, "0301") + recovered).at("outcome"), "closed");
}

TEST(CapturedFailure, GivingUpIsATimeoutOnlyAfterAWait) {
  EXPECT_EQ(outcome_of(requested().close(initiator)), "reset");
  EXPECT_EQ(outcome_of(requested().wait(2s).segment(initiator, rst)), "timed_out");
  EXPECT_EQ(outcome_of(requested().wait(2s).close(responder)), "reset");
  EXPECT_EQ(outcome_of(Conversation{}.open().wait(2s).close()), "closed");
}

TEST(CapturedFailure, TheRequestOrTheRtrNeverComes) {
  const Capture silent = Conversation{}.connect().wait(5s).close(responder).capture;
  EXPECT_EQ(connection_in(silent).at("outcome"), "timed_out");
  EXPECT_EQ(end_in(silent, responder).end_status->state.name(), "ESTABLISHED");

  Conversation no_rtr = opened_with_rtr({.write = true}, {.write = true});
  EXPECT_EQ(outcome_of(no_rtr.wait(5s).close(responder)), "timed_out");
  EXPECT_EQ(end_in(no_rtr.capture, responder).end_status->state.name(), "ACCEPTING");
}

TEST(CapturedFailure, AResetCountsOnlyBeforeAClose) {
  EXPECT_EQ(outcome_of(Conversation{}.open().segment(responder, rst)), "reset");
  EXPECT_EQ(outcome_of(Conversation{}.open().segment(initiator, fin | ack).segment(responder, rst)),
            "closed");
}

TEST(CapturedFailure, TheServerSpeaksAnotherProtocol) {
  EXPECT_EQ(outcome_of(requested().send(responder, ascii("HTTP/1.1 400\r\n")).close(responder)),
            "not_iwarp");
  Conversation greeted = Conversation{}.connect().send(responder, ascii("SSH-2.0-x\r\n"));
  EXPECT_EQ(outcome_of(greeted.send(initiator, cm::MpaFrame{}.emit()).close()), "not_iwarp");
}

TEST(CapturedFailure, TheRequestIsMalformed) {
  const Capture future = requested({.revision = 3}).close(responder).capture;
  EXPECT_EQ(connection_in(future).at("outcome"), "protocol_error");
  EXPECT_EQ(end_in(future, responder).bad_frame->problem, cm::MpaError::unsupported_revision);

  const Buffer too_long = join(ascii("MPA ID Req Frame"), hex("0001 0300 Z(768)"));
  const Capture talkative = Conversation{}.connect().send(initiator, too_long).capture;
  EXPECT_EQ(end_in(talkative, responder).bad_frame->problem, cm::MpaError::private_data_too_long);
}

TEST(CapturedFailure, TheInitiatorRefusesTheRepliedRtr) {
  Conversation conversation = opened_with_rtr({.send = true}, {.write = true});
  const Buffer terminate = conversation.fpdu(initiator, wire::emit_terminate(wire::kNoMatchingRtr));
  const Json connection = connection_in(conversation.send(initiator, terminate).close().capture);
  EXPECT_EQ(connection.at("outcome"), "protocol_error");
  EXPECT_EQ(connection.at("terminate"),
            Json({{"from", "initiator"}, {"layer", 2}, {"type", 0}, {"code", 7}}));
}

TEST(CapturedFailure, APeerThatFallsSilentIsNoted) {
  Conversation conversation = Conversation{}.open();
  conversation.send(initiator, conversation.writes(initiator, 1, 8)).wait(3s).repeat_last();
  EXPECT_THAT(notes_of(connection_in(conversation.capture)), testing::HasSubstr("retransmitting"));
}

void expect_cause(const Conversation& conversation, const char* cause, const char* words) {
  const Json connection = connection_in(conversation.capture);
  EXPECT_EQ(connection.at("cause"), cause) << connection;
  EXPECT_EQ(connection.at("failed"), true);
  EXPECT_THAT(connection.at("summary").get<std::string>(), testing::HasSubstr(words));
}

Conversation& terminate_by(Conversation& conversation, Role sender, wire::Violation violation) {
  return conversation.send(sender, conversation.fpdu(sender, wire::emit_terminate(violation)))
      .close(sender);
}

TEST(CapturedFailure, AnFpduHasAnotherDdpVersion) {
  Conversation conversation = Conversation{}.open();
  conversation.send(initiator, conversation.fpdu(initiator, hex("4043 Z(8) 00000001 Z(12)")));
  expect_cause(conversation.close(responder), "bad_fpdu", "DDP version is not 1");
}

TEST(CapturedFailure, TheRtrIsOfAnotherTypeThanAgreed) {
  Conversation conversation = opened_with_rtr({.write = true, .read = true}, {.read = true});
  conversation.send(initiator, conversation.writes(initiator, 1, 0));
  expect_cause(terminate_by(conversation, responder, wire::kLocalFailure), "wrong_rtr",
               "began with an empty Write");
}

TEST(CapturedFailure, TheRtrHasStag0AndIsToBlameOnlyIfItIsRefused) {
  Conversation conversation = opened_with_rtr({.write = true}, {.write = true});
  conversation.send(initiator, conversation.fpdu(initiator, {.opcode = wire::Opcode::write}, {}));
  Conversation taken = conversation;
  EXPECT_EQ(connection_in(taken.close().capture).at("cause"), "closed");
  Conversation with_more = conversation;
  with_more.send(initiator, with_more.writes(initiator, 1, 8));
  expect_cause(terminate_by(with_more, responder, wire::kSinkStagInvalid), "terminated", "1/1/0");
  expect_cause(terminate_by(conversation, responder, wire::kSinkStagInvalid), "rtr_stag_zero",
               "had STag 0");
}

TEST(CapturedFailure, TheInitiatorResetsAResponderThatSendsFirst) {
  Conversation conversation = Conversation{}.open();
  conversation.send(responder, conversation.writes(responder, 1, 8)).segment(initiator, rst);
  expect_cause(conversation, "responder_sent_first", "responder sent first");
}

TEST(CapturedFailure, ALargeSegmentNeverArrivesFromAPeerThatIsHeard) {
  Conversation conversation = Conversation{}.open();
  const Packet keepalive = conversation.segment(responder, ack).capture.packets.back();
  conversation.send(initiator, conversation.writes(initiator, 1, 1400));
  for (int repeat = 0; repeat < 4; ++repeat) conversation.wait(1s).repeat_last();
  EXPECT_EQ(connection_in(conversation.capture).at("cause"), "open");
  conversation.capture.packets.push_back({keepalive.time + 5s, keepalive.bytes});
  expect_cause(conversation, "mtu_black_hole", "segment of 1420 bytes");
}

TEST(CapturedQuirk, AnFpduMayExceedTheMss) {
  const auto notes_on_a_write_of = [](std::size_t size) {
    Conversation conversation = Conversation{}.open();
    conversation.send(initiator, conversation.writes(initiator, 1, size)).close();
    for (Packet& packet : std::span{conversation.capture.packets}.first(2)) {
      packet.bytes = join(packet.bytes, hex("020405b4"));
      packet.bytes.at(kIpAt + 3) = std::byte{44};
      packet.bytes.at(kTcpAt + 12) = std::byte{0x60};
    }
    return notes_of(connection_in(conversation.capture));
  };
  EXPECT_EQ(notes_on_a_write_of(1440), "[]");
  EXPECT_THAT(notes_on_a_write_of(1441),
              testing::HasSubstr("FPDU of 1464 bytes, although the MSS is 1460"));
}

TEST(CapturedQuirk, AConnectionMayGoOnDespiteItsMpaParameters) {
  Conversation wrong_rtr = opened_with_rtr({.send = true}, {.write = true});
  Conversation revision_0 =
      Conversation{}.open({.revision = 0}, {.kind = cm::MpaFrame::Kind::reply, .revision = 0});
  for (Conversation* conversation : {&wrong_rtr, &revision_0}) {
    conversation->send(initiator, conversation->writes(initiator, 2, 0)).close();
    const Json connection = connection_in(conversation->capture);
    EXPECT_EQ(connection.at("outcome"), "closed");
    EXPECT_EQ(connection.at("messages"), counts(0, 2, 0, 0));
    EXPECT_THAT(notes_of(connection), testing::HasSubstr("yet the connection went on"));
  }
}

TEST(CapturedQuirk, TheResponderMaySendFirst) {
  Conversation conversation = Conversation{}.open();
  conversation.send(responder, conversation.writes(responder, 1, 8)).close();
  EXPECT_EQ(outcome_of(conversation), "closed");
  EXPECT_THAT(notes_of(connection_in(conversation.capture)), testing::HasSubstr("sent first"));
  EXPECT_THAT(end_in(siw_capture("rping-mpa-v2.pcap"), responder).notes, testing::IsEmpty());
}

}  // namespace
}  // namespace iwarp::test
