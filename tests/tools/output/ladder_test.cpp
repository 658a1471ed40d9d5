// What the terminal and the page both draw: the rungs, the stays and the phases.
#include <gmock/gmock.h>

#include "tests/tools/output/samples.hpp"
#include "tools/explain/output/durations.hpp"
#include "tools/explain/output/ladder.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;

// Such as "0 >SYN" for an arrow from the initiator at 0 us.
std::vector<std::string> sketch_of(const Connection& connection) {
  std::vector<std::string> lines;
  for (const Rung& rung : ladder_of(connection)) {
    const char* arrow = rung.role == Role::initiator ? " >" : " <";
    lines.push_back(std::to_string(rung.elapsed / 1us) +
                    (rung.kind == Rung::Kind::arrow ? arrow : " ") + rung.text);
  }
  return lines;
}

Connection between(std::vector<Moment> initiator, std::vector<Moment> responder) {
  return {End{.role = Role::initiator, .timeline = std::move(initiator)},
          End{.role = Role::responder, .timeline = std::move(responder)}};
}

constexpr auto kSent = Moment::Kind::sent;
constexpr auto kReceived = Moment::Kind::received;
constexpr auto kState = Moment::Kind::state;

TEST(Ladder, DrawsOneArrowWhetherOneEndRecordedItOrBoth) {
  EXPECT_THAT(sketch_of(between({{0us, kSent, "a"}, {3us, kReceived, "b"}, {4us, kSent, "c"}},
                                {{1us, kReceived, "a"}})),
              ElementsAre("0 >a", "3 <b", "4 >c"));
}

TEST(Ladder, ShowsNoAnswerBeforeItsCause) {
  EXPECT_THAT(
      sketch_of(between({{0us, kSent, "SYN"}, {2us, kReceived, "SYN-ACK"}, {2us, kState, "up"}},
                        {{5us, kReceived, "SYN"}, {5us, kState, "seen"}, {5us, kSent, "SYN-ACK"}})),
      ElementsAre("0 >SYN", "5 seen", "5 <SYN-ACK", "2 up"));
}

TEST(Ladder, KeepsEverythingWhenEachEndWaitsForTheOther) {
  EXPECT_THAT(sketch_of(between({{0us, kReceived, "b"}, {1us, kSent, "a"}},
                                {{2us, kReceived, "a"}, {3us, kSent, "b"}})),
              ElementsAre("1 >a", "3 <b"));
}

TEST(Ladder, GoesByTheInitiatorsClock) {
  Connection skewed = samples::closed();
  for (Moment& moment : skewed.responder->timeline) moment.time -= 1h;
  for (Visit& visit : skewed.responder->visits) visit.entered -= 1h;
  skewed.clock_offset = -1h;
  EXPECT_EQ(sketch_of(skewed), sketch_of(samples::closed()));
  EXPECT_EQ(set_up_of(skewed).total, 540us);
}

TEST(Ladder, FoldsRepeats) {
  EXPECT_THAT(sketch_of(samples::refused("192.0.2.3:7", 10)),
              ElementsAre("0 INITED", "1000 SYN_SENT", "1000 >SYN", "1100 <RST", "1100 INITED",
                          "9100 ... those 4 steps, 8 more times", "10000 SYN_SENT", "10000 >SYN",
                          "10100 <RST", "10100 CLOSED"));
  EXPECT_THAT(sketch_of(between({{.text = "flush", .count = 3}}, {})), ElementsAre("0 flush (x3)"));
}

TEST(Stays, AddUpTheVisitsToAState) {
  const Connection connection = samples::refused("192.0.2.3:7", 3);
  EXPECT_THAT(stays_of(*connection.initiator),
              ElementsAre(FieldsAre("INITED", 2800us, 3), FieldsAre("SYN_SENT", 300us, 3),
                          FieldsAre("CLOSED", std::nullopt, 1)));
}

auto has_phases(auto total, auto... phases) { return FieldsAre(ElementsAre(phases...), total); }

TEST(SetUpPhases, AreThoseThatWereCompletedAndSeen) {
  constexpr auto none = std::nullopt;
  EXPECT_THAT(set_up_of(samples::closed()), has_phases(540us, 0us, 100us, 0us, 400us, 40us));
  EXPECT_THAT(set_up_of(samples::refused()), has_phases(none, none, none, none, none, none));

  Connection responder_only{.responder = samples::closed().responder};
  EXPECT_THAT(set_up_of(responder_only), has_phases(490us, 0us, 60us, 0us, 380us, 50us));
  responder_only.responder->visits.front().inferred = true;
  EXPECT_THAT(set_up_of(responder_only), has_phases(430us, none, none, none, 380us, 50us));
  responder_only.responder->visits.pop_back();
  EXPECT_THAT(set_up_of(responder_only), has_phases(none, none, none, none, 380us, none));
}

TEST(SetUpPhases, IncludeTheAttemptsThatWereRefused) {
  Connection connection = samples::closed();
  End& initiator = *connection.initiator;
  initiator.visits.insert(initiator.visits.begin(),
                          {{samples::kStart - 3ms, cm::State::syn_sent, cm::Input::connect},
                           {samples::kStart - 2ms, cm::State::inited, cm::Input::rst}});
  EXPECT_THAT(set_up_of(connection), has_phases(3540us, 3ms, 100us, 0us, 400us, 40us));
}

}  // namespace
}  // namespace iwarp::tools
