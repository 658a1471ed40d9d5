// The language of --fault, and the choice of connections.
#include "transport/faults/spec.hpp"

#include <gmock/gmock.h>

#include "transport/faults/plan.hpp"

namespace iwarp::faults {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Fault parsed(std::string_view spec) { return parse_specs(spec).at(0); }

TEST(Spec, HoldsWhatWasWritten) {
  const Fault delay = parsed("delay 1.5ms on MPAREQ_RCVD connection 3");
  EXPECT_EQ(delay.action, Action::delay);
  EXPECT_EQ(delay.duration, 1500us);
  EXPECT_EQ(std::get<cm::State>(delay.trigger), cm::State::mpareq_rcvd);
  EXPECT_EQ(delay.only, 3);

  const Fault terminate = parsed("terminate 1/2/255 after 4096 bytes probability 25% seed 7");
  EXPECT_EQ(terminate.violation, (wire::Violation{1, 2, 255}));
  EXPECT_EQ(std::get<AfterBytes>(terminate.trigger).count, 4096);
  EXPECT_EQ(terminate.probability, 0.25);
  EXPECT_EQ(terminate.seed, 7);

  EXPECT_EQ(parsed("fail ibv_post_recv with EIO").error, EIO);
  EXPECT_EQ(parsed("drop SYN times 3").times, 3);
  EXPECT_EQ(std::get<AfterTime>(parsed("remove after 2s for 1s").trigger).time, 2s);
}

TEST(Spec, HoldsTheStatusAndTheSelection) {
  const Fault fault =
      parsed("complete receive with ibv_wc_loc_len_err qp 0x12 request 3 port 7174");
  EXPECT_EQ(std::get<WorkQueue>(fault.trigger), WorkQueue::receive);
  EXPECT_EQ(fault.status, 1);
  EXPECT_EQ(fault.only, 3);
  EXPECT_EQ(fault.selection, (Selection{.port = 7174, .queue_pair = 18}));
  for (const auto& [written, meant] : {std::pair{"192.0.2.1", "192.0.2.1:0"},
                                       {"192.0.2.1:7", "192.0.2.1:7"},
                                       {"2001:db8::1", "[2001:db8::1]:0"},
                                       {"[::1]", "[::1]:0"},
                                       {"[::1]:7", "[::1]:7"}}) {
    EXPECT_EQ(parsed(std::string{"reset on SYN_SENT peer "} + written).selection.peer,
              Address::parse(meant));
  }
}

TEST(Spec, NeedNotSayWhenWhileTheProgramRuns) {
  for (const char* spec : {"reset", "reset now", "delay 1s qp 2", "port-down for 1s"})
    EXPECT_TRUE(parse_specs(spec, Given::while_running).at(0).is_for_now()) << spec;
  EXPECT_FALSE(parse_specs("reset after 1s", Given::while_running).at(0).is_for_now());
  EXPECT_THROW(parse_specs("reject", Given::while_running), std::invalid_argument);
}

TEST(Spec, TakesAnyCaseAndSpacing) {
  const std::vector<Fault> faults = parse_specs(" Drop\tsyn-ack ;BAD_CRC after 1 message;\r\n");
  ASSERT_EQ(faults.size(), 2);
  EXPECT_EQ(faults[0].spec, "Drop syn-ack");
  EXPECT_EQ(std::get<Segment>(faults[0].trigger), Segment::syn_ack);
  EXPECT_EQ(faults[1].action, Action::bad_crc);
}

// The part of the spec that the error marks.
std::string marked_in(const std::string& spec) {
  try {
    parse_specs(spec);
  } catch (const std::invalid_argument& error) {
    const std::string text = error.what();
    const std::string marks = text.substr(text.rfind('\n') + 3);
    const std::size_t column = marks.find('^');
    return column >= spec.size() ? "the end" : spec.substr(column, marks.size() - column);
  }
  return "nothing";
}

TEST(Spec, IsRefusedWithThePlaceMarked) {
  for (const auto& [spec, place] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "the end"},
           {"explode on SYN_SENT", "explode"},
           {"reset", "the end"},
           {"reset in SYN_SENT", "in"},
           {"reset on CLOSED", "CLOSED"},
           {"reject on OFFLOADED", "OFFLOADED"},
           {"reject after 3 messages", "after"},
           {"close on LAST_ACK", "LAST_ACK"},
           {"bad-crc on SYN_SENT", "SYN_SENT"},
           {"delay 5 on SYN_SENT", "5"},
           {"delay -5ms on SYN_SENT", "-5ms"},
           {"delay nans on SYN_SENT", "nans"},
           {"delay 1e99s on SYN_SENT", "1e99s"},
           {"reset after 3", "the end"},
           {"reset after 3 packets", "packets"},
           {"reset after 99999999999999999999 bytes", "99999999999999999999"},
           {"terminate 1/2 on OFFLOADED", "1/2"},
           {"terminate 16/0/0 on OFFLOADED", "16/0/0"},
           {"terminate 1/2/256 on OFFLOADED", "1/2/256"},
           {"terminate -0/2/2 on OFFLOADED", "-0/2/2"},
           {"fail ibv_dealloc_pd", "ibv_dealloc_pd"},
           {"fail ibv_reg_mr with 12", "12"},
           {"fail ibv_reg_mr connection 2", "connection"},
           {"reset on SYN_SENT connection 0", "0"},
           {"reset on SYN_SENT for 1s", "for"},
           {"reset on SYN_SENT seed 1", "seed"},
           {"reset on SYN_SENT probability 1.5", "1.5"},
           {"drop SYN times 2 times 3", "times"},
           {"reset now", "now"},
           {"complete send", "the end"},
           {"complete send with IBV_WC_SUCCESS", "IBV_WC_SUCCESS"},
           {"reset on SYN_SENT port 65536", "65536"},
           {"reset on SYN_SENT peer example.org", "example.org"},
           {"reset on SYN_SENT qp 0x1000000", "0x1000000"},
           {"fail ibv_reg_mr port 7174", "port"},
           {"fail rdma_connect qp 2", "qp"},
           {"port-down after 1s peer ::1", "peer"},
       }) {
    EXPECT_EQ(marked_in(spec), place) << spec;
  }
}

std::vector<int> chosen_among(int connections, const std::string& spec) {
  Plan plan{std::span{&spec, 1}};
  std::vector<int> chosen;
  for (int number = 1; number <= connections; ++number) {
    if (!plan.for_connection(plan.number_next_connection(), {}).empty()) chosen.push_back(number);
  }
  return chosen;
}

TEST(Plan, ChoosesByNumberOrByASeedThatRepeats) {
  EXPECT_THAT(chosen_among(3, "reset on SYN_SENT"), ElementsAre(1, 2, 3));
  EXPECT_THAT(chosen_among(9, "reset on SYN_SENT connection 4"), ElementsAre(4));

  const std::vector<int> some = chosen_among(10'000, "reset on SYN_SENT probability 0.1 seed 7");
  EXPECT_NEAR(static_cast<double>(some.size()), 1000, 100);
  EXPECT_EQ(some, chosen_among(10'000, "reset on SYN_SENT probability 0.1 seed 7"));
  EXPECT_NE(some, chosen_among(10'000, "reset on SYN_SENT probability 0.1 seed 8"));
}

TEST(Plan, CountsOnlyWhatIsSelectedSinceTheFaultWasAdded) {
  Plan plan{{}};
  const Target::Ends ends{Address::parse("192.0.2.1:1"), Address::parse("192.0.2.2:2")};
  const Target selected{{{{}, ends}}, 5};
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, selected), nullptr);
  const Fault& fault =
      plan.add(parsed("complete send with IBV_WC_REM_OP_ERR request 2 peer 192.0.2.2 port 1 qp 5"));
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, selected), nullptr);
  EXPECT_EQ(plan.for_next_request(WorkQueue::receive, selected), nullptr);
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, {selected.ends, 6}), nullptr);
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, {{{{ends.remote, ends.local}}}, 5}), nullptr);
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, selected), &fault);
  EXPECT_EQ(plan.for_next_request(WorkQueue::send, selected), nullptr);
}

}  // namespace
}  // namespace iwarp::faults
