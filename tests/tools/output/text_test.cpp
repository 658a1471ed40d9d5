#include <gmock/gmock.h>

#include "tests/tools/helpers.hpp"
#include "tests/tools/output/samples.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "tools/explain/output/prose.hpp"
#include "tools/explain/output/text.hpp"

namespace iwarp::tools {
namespace {

using testing::HasSubstr;

std::string text_for(const Report& report, std::size_t width = kUnwrapped) {
  static const int colourless = setenv("NO_COLOR", "1", 1);
  EXPECT_EQ(colourless, 0);
  return listing_as_text(list(report), width);
}

TEST(Text, LeadsWithTheVerdictAndGroupsFailuresFirst) {
  Report report{{samples::closed(), samples::refused("192.0.2.4:9"), samples::closed()}};
  report.connections.resize(12, samples::refused());
  report.connections[2].diagnosis = {"stuck", "open", true, "It hangs."};
  record_note(*report.connections[5].initiator, "a quirk");
  EXPECT_EQ(text_for(report), R"(12 connections: 11 failed (1 open, 10 refused), 1 closed

#4 refused  192.0.2.1:40000 -> 192.0.2.3:7175  and 8 similar
   Nothing listens on 192.0.2.3:7175.
   Try: Start the server first.
   Note on #6: At the initiator: a quirk
   Similar: #5, #6, #7, #8, #9, #10 and 2 more

#2 refused  192.0.2.1:40000 -> 192.0.2.4:9
   Nothing listens on 192.0.2.4:9.
   Try: Start the server first.

#3 open, but failed  192.0.2.1:40000 -> 192.0.2.2:7174
   It hangs.

#1 closed  192.0.2.1:40000 -> 192.0.2.2:7174
   The initiator closed it.

Add --connection N to see the steps of #N.
)");
}

TEST(Text, ShowsASingleConnectionInFull) {
  EXPECT_EQ(text_for({{samples::closed()}}, 64), R"(1 connection: 1 closed

#1 closed  192.0.2.1:40000 -> 192.0.2.2:7174
   The initiator closed it.

   Cause         orderly_close
   Began         2023-11-14T22:13:20.000000000Z
   MPA terms     revision 2, CRC on, markers off, RTR write;
                 initiator IRD 4, ORD 2
   Request data  5 bytes: "hello"
   Messages      2 Sends, 1 Write, 0 Read Requests, 0 Read
                 Responses
   Initiator     SYN_SENT 100 us, ONE_SIDE_ESTABLISHED 0 us,
                 MPAREQ_SENT 400 us, OFFLOADED 2.00 ms, CLOSED
   Responder     SYN_RCVD 60 us, ESTABLISHED 0 us, MPAREQ_RCVD
                 380 us, ACCEPTING 50 us, OFFLOADED (the input
                 ends 3.00 ms later)

       ms  initiator client[7]               responder server[7]
    0.000  | SYN_SENT on CONNECT                               |
    0.000  |----------------------- SYN ---------------------->|
    0.050  |                                   SYN_RCVD on SYN |
    0.050  |<-------------------- SYN-ACK ---------------------|
    0.100  | ONE_SIDE_ESTABLISHED on SYN_ACK                   |
    0.100  | MPAREQ_SENT on ACK_SENT                           |
    0.100  |------------------- MPA request ------------------>|
           | revision 2, CRC, IRD 4, ORD 2, RTR write, private |
           |                   data "hello"                    |
    0.110  |                                ESTABLISHED on ACK |
    0.110  |                        MPAREQ_RCVD on MPA_REQUEST |
    0.490  |                               ACCEPTING on ACCEPT |
    0.490  |<------------------- MPA reply --------------------|
           |     revision 2, CRC, IRD 4, ORD 2, RTR write      |
    0.500  | OFFLOADED on MPA_REPLY                            |
    0.540  |                                  OFFLOADED on RTR |
    2.500  | CLOSED on EXIT                                    |
)");
}

TEST(Text, DecodesATerminateAndShowsAllOfThePrivateData) {
  Connection connection = samples::closed();
  record_terminate(*connection.responder, samples::kStart,
                   {true, wire::kSinkStagInvalid, true, "a Write to STag 0x1"});
  connection.initiator->reply->private_data.assign(100, std::byte{0xEE});
  const std::string text = text_for({{connection}});
  EXPECT_THAT(
      text, HasSubstr(std::string{"from the responder: "} + wire::describe(wire::kSinkStagInvalid) +
                      "; layer 1 (DDP), type 1, code 0, sent in siw's bit layout; "
                      "it quotes a Write to STag 0x1\n"));
  EXPECT_THAT(text, HasSubstr("100 bytes: 0x" + std::string(200, 'e') + '\n'));
}

TEST(Text, ReportsGapsBelowTheVerdict) {
  EXPECT_EQ(text_for({.gaps = {2, 1, 3, {"A flaw."}}}),
            "No RDMA connections were recorded.\n"
            "The tracer lost 2 events, so steps may be missing.\n"
            "The tracer lost 1 whole buffer, so steps may be missing.\n"
            "A flaw.\n"
            "Not listed: 3 unrelated TCP connections. --port lists those on one port.\n");
}

TEST(Text, IsPrintableAsciiWhateverTheInputHolds) {
  const std::string text = text_for({{samples::awkward()}, {.flaws = {samples::kAwkward}}});
  EXPECT_THAT(text, testing::MatchesRegex("[\n -~]*"));
  EXPECT_THAT(text, HasSubstr(R"(<img src=x>\x1b[2J\x0d\x0a"\\xff)"));
}

TEST(Text, KeepsToEveryWidth) {
  Connection connection = samples::closed();
  connection.diagnosis.advice = std::string(150, 'x') + " and then some";
  record_moment(*connection.initiator, {samples::kStart + std::chrono::hours{24 * 365},
                                        Moment::Kind::sent, std::string(70, 'y')});
  for (std::size_t width = 40; width <= 100; ++width) {
    EXPECT_THAT(test::lines_of(text_for({{connection}}, width)),
                testing::Each(testing::SizeIs(testing::Le(width))));
  }
}

}  // namespace
}  // namespace iwarp::tools
