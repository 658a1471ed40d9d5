// Pairing queue pairs across hosts, whose numbers and clocks have nothing to do with each other.
#include <gmock/gmock.h>

#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/joining/by_hand.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;
using Traced = std::shared_ptr<TracedQueuePair>;

std::string gid_of_host(int host) { return "::ffff:192.0.2." + std::to_string(host); }

// On that host, naming one on another, from `start` by its own clock.
Traced queue_pair(int host, std::uint32_t number, int peer_host, std::uint32_t peer_number,
                  Timestamp start = 0s) {
  return std::make_shared<TracedQueuePair>(
      TracedQueuePair{.process = std::make_shared<Process>(Process{host, "rank"}),
                      .clock = gid_of_host(host),
                      .number = number,
                      .created_at = start,
                      .ready_at = start + 1s,
                      .observed_until = start + 1min,
                      .address = {gid_of_host(host)},
                      .has_chosen_gid = true,
                      .destination = {gid_of_host(peer_host)},
                      .dest_qp_num = peer_number,
                      .is_due = true});
}

Traced unanswered(Traced traced) {
  traced->failures.push_back({traced->created_at + 10s, "IBV_WC_RETRY_EXC_ERR"});
  return traced;
}

Traced destroyed_after(Timestamp age, Traced traced) {
  traced->closed = {traced->created_at + age};
  return traced;
}

// Such as "192.0.2.1 QP 0x7 -> 192.0.2.2 QP 0x7: open".
std::vector<std::string> verdicts_on(const std::vector<Traced>& all) {
  Report report;
  join_queue_pairs(report.connections, all);
  diagnose(report, {});
  std::vector<std::string> verdicts;
  verdicts.reserve(report.connections.size());
  for (const Connection& connection : report.connections) {
    verdicts.push_back(*connection.address_of(Role::initiator) + " -> " +
                       (connection.responder ? *connection.responder->local : "nobody") + ": " +
                       connection.diagnosis.cause);
  }
  return verdicts;
}

TEST(PeersOnHosts, AreToldApartByTheirAddresses) {
  EXPECT_THAT(verdicts_on({queue_pair(1, 7, 4, 7), queue_pair(2, 7, 3, 7), queue_pair(3, 7, 2, 7),
                           queue_pair(4, 7, 1, 7)}),
              testing::ElementsAre("192.0.2.1 QP 0x7 -> 192.0.2.4 QP 0x7: open",
                                   "192.0.2.2 QP 0x7 -> 192.0.2.3 QP 0x7: open"));
}

TEST(PeersOnHosts, AreFoundByTheirLidsOnInfiniBand) {
  const std::vector all{queue_pair(1, 7, 2, 8), queue_pair(2, 8, 1, 7)};
  all[0]->address = all[1]->destination = {.lid = 5};
  all[1]->address = all[0]->destination = {.lid = 6};
  EXPECT_THAT(verdicts_on(all), testing::ElementsAre("LID 5 QP 0x7 -> LID 6 QP 0x8: open"));
}

TEST(PeersOnHosts, AreNotMadeUpFromTwoClientsOfAServerThatWasNotTraced) {
  EXPECT_THAT(verdicts_on({unanswered(queue_pair(1, 7, 9, 7)), queue_pair(2, 7, 9, 7)}),
              testing::ElementsAre("192.0.2.1 QP 0x7 -> nobody: no_answer",
                                   "192.0.2.2 QP 0x7 -> nobody: open"));
}

TEST(PeersOnHosts, AreThoseOfTheSameRunWhereNumbersComeAgain) {
  EXPECT_THAT(
      verdicts_on({destroyed_after(5s, queue_pair(1, 7, 2, 8)),
                   destroyed_after(5s, queue_pair(2, 8, 1, 7)),
                   unanswered(queue_pair(1, 7, 2, 8, 1h)), queue_pair(2, 8, 1, 7, 1h)}),
      testing::ElementsAre(testing::EndsWith("0x8: closed"), testing::EndsWith("0x8: no_answer")));
}

TEST(PeersOnHosts, MayBothHaveAWrongGid) {
  EXPECT_THAT(verdicts_on({unanswered(queue_pair(1, 7, 20, 8)), queue_pair(2, 8, 10, 7)}),
              testing::ElementsAre("192.0.2.1 QP 0x7 -> 192.0.2.2 QP 0x8: wrong_gid"));
}

TEST(PeersOnHosts, ShowWhichEndedFirstThoughTheirClocksDiffer) {
  for (const Timestamp lead : {Timestamp{-5h}, Timestamp{}, Timestamp{5h}}) {
    const auto verdict_if_destroyed_after = [&](Timestamp age) {
      return verdicts_on({unanswered(queue_pair(1, 7, 2, 8)),
                          destroyed_after(age, queue_pair(2, 8, 1, 7, lead))})
          .at(0);
    };
    EXPECT_THAT(verdict_if_destroyed_after(5s), testing::EndsWith("peer_destroyed"));
    EXPECT_THAT(verdict_if_destroyed_after(20s), testing::EndsWith("no_answer"));
  }
}

TEST(PeersOnHosts, AreListedOnceInALiveSessionAndAgainIfOneFails) {
  const std::vector all{queue_pair(1, 7, 2, 8), queue_pair(2, 8, 1, 7)};
  EXPECT_EQ(verdicts_on(all).size(), 1);
  EXPECT_EQ(verdicts_on(all).size(), 0);
  unanswered(all[1]);
  EXPECT_THAT(verdicts_on(all),
              testing::ElementsAre("192.0.2.2 QP 0x8 -> 192.0.2.1 QP 0x7: no_answer"));
}

}  // namespace
}  // namespace iwarp::tools
