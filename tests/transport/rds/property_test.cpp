// Seeded random histories of two nodes. Whatever happens, each message arrives once and in order,
// unless it was cancelled, reported in doubt, or lost with its sender.
#include <set>

#include "tests/transport/rds/simulation.hpp"

namespace iwarp::rds {
namespace {

class History {
 public:
  explicit History(unsigned seed) : random_{seed}, has_restarts_{seed % 2 == 0} {
    start(0);
    start(1);
  }

  void step() {
    const int side = pick(2);
    const int port = pick(kPorts);
    const int action = pick(1000);
    if (action < 200) return send(side, port, pick(kPorts));
    if (action < 520) return void(nodes_[side]->emit());
    if (action < 840) return take(side);
    if (action < 985) return void(read(side, port));
    if (action < 988) return cancel(side, port, pick(kPorts));
    if (action < 989 && has_restarts_) return restart(side);
    reconnect(side);
  }

  void finish() {
    connect(*nodes_[0], *nodes_[1]);
    for (bool has_read = true; has_read;) {
      for (const auto& node : nodes_) node->session.demand_ack();
      has_read = false;
      while (const Session::Verdict verdict = converse(*nodes_[0], *nodes_[1])) {
        ASSERT_EQ(verdict, Violation::overdraft);
        connect(*nodes_[0], *nodes_[1]);
      }
      for (const int side : {0, 1}) has_read |= read_all(side);
    }
    for (const int side : {0, 1}) {
      for (Port* port : ports_[side]) {
        for (const InDoubt& report : nodes_[side]->host.take_in_doubt(*port)) {
          EXPECT_TRUE(has_restarts_);
          excused_.insert(test::number_of(report.message).value());
        }
        EXPECT_EQ(port->unacknowledged + port->send_queued + port->receive_queued, 0);
      }
    }
    for (const auto& [number, stream] : missing_) EXPECT_TRUE(excused_.contains(number)) << number;
    EXPECT_GT(next_number_ - missing_.size(), 50) << "too little has arrived to prove anything";
  }

 private:
  static constexpr int kPorts = 2;
  static constexpr int kFirstPort = 10;
  static constexpr SocketOptions kTight{120'000, 40'000, 40'000};
  static constexpr std::size_t kLargest = 65536;

  // The sender, its port, and the other's port.
  using Stream = std::array<int, 3>;

  int pick(int count) { return static_cast<int>(random_() % count); }

  void start(int side) {
    const std::array names{"192.0.2.1:1", "192.0.2.2:1"};
    const std::array<std::uint32_t, 4> depths{8, 9, 32, 600};
    nodes_[side] =
        std::make_unique<Side>(names[side], names[1 - side], ++incarnations_, depths[pick(4)]);
    for (int port = 0; port < kPorts; ++port) {
      ports_[side][port] =
          &nodes_[side]->host.bind(static_cast<std::uint16_t>(kFirstPort + port), kTight);
    }
  }

  void send(int side, int from, int to) {
    const auto number = static_cast<std::uint16_t>(kFirstPort + to);
    Session& session = nodes_[side]->session;
    if (!ports_[side][from]->can_send() || session.is_congested(number)) return;
    session.send(*ports_[side][from], number,
                 test::numbered(++next_number_, test::mixed_size(random_, kLargest)));
    missing_[next_number_] = {side, from, to};
  }

  void take(int side) {
    if (nodes_[1 - side]->in_flight.empty()) return;
    if (const Session::Verdict verdict = nodes_[side]->take_from(*nodes_[1 - side])) {
      EXPECT_EQ(verdict, Violation::overdraft);
      reconnect(side);
    }
    for (const Port* port : ports_[side]) {
      EXPECT_LT(port->receive_queued, kTight.receive_buffer + kTight.overdraft + kLargest);
    }
  }

  bool read(int side, int port) {
    const std::optional<std::uint64_t> number = nodes_[side]->read(*ports_[side][port]);
    if (!number) return false;
    const auto found = missing_.find(*number);
    if (found == missing_.end()) return ADD_FAILURE() << *number << " has come twice", false;
    const Stream stream = found->second;
    EXPECT_TRUE(stream[0] != side && stream[2] == port) << *number << " has gone astray";
    EXPECT_LT(std::exchange(last_read_[stream], *number), *number);
    missing_.erase(found);
    return true;
  }

  bool read_all(int side) {
    bool has_read = false;
    for (int port = 0; port < kPorts; ++port) {
      while (read(side, port)) has_read = true;
    }
    return has_read;
  }

  void cancel(int side, int from, int to) {
    nodes_[side]->session.cancel(*ports_[side][from], static_cast<std::uint16_t>(kFirstPort + to));
    for (const auto& [number, stream] : missing_) {
      if (stream == Stream{side, from, to}) excused_.insert(number);
    }
  }

  // Sometimes the reply is lost first.
  void reconnect(int initiator) {
    Side& caller = *nodes_[initiator];
    Side& callee = *nodes_[1 - initiator];
    if (pick(3) == 0) {
      caller.disconnect();
      callee.disconnect();
      callee.session.accept(caller.session.request(caller.depth), callee.depth);
    } else {
      connect(caller, callee);
    }
  }

  void restart(int side) {
    read_all(side);
    for (const auto& [number, stream] : missing_) {
      if (stream[0] == side) excused_.insert(number);
    }
    start(side);
    nodes_[1 - side]->disconnect();
  }

  std::minstd_rand random_;
  bool has_restarts_;
  std::uint32_t incarnations_ = 0;
  std::array<std::unique_ptr<Side>, 2> nodes_;
  std::array<std::array<Port*, kPorts>, 2> ports_{};

  std::uint64_t next_number_ = 0;
  std::map<std::uint64_t, Stream> missing_;
  std::set<std::uint64_t> excused_;
  std::map<Stream, std::uint64_t> last_read_;
};

TEST(RdsProperty, MessagesArriveOnceAndInOrder) {
  for (unsigned seed = 1; seed <= 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    History history{seed};
    for (int step = 0; step < 4000; ++step) history.step();
    history.finish();
  }
}

// Headers that are nearly right get much further than random bytes.
TEST(RdsProperty, NoFramesMakeANodeHoldMoreThanItsLimits) {
  std::minstd_rand random{1};
  Side caller{"192.0.2.1:1", "192.0.2.2:1", 1, 16};
  Side node{"192.0.2.2:1", "192.0.2.1:1", 2, 16};
  const Port& port = node.host.bind(2, {.receive_buffer = 50'000, .overdraft = 50'000});
  const std::array<std::uint32_t, 6> lengths{0, 1, 8192, 16384, 16385, 0xFFFFFFFF};
  std::set<Violation> seen;
  for (int count = 0; count < 20'000; ++count) {
    const auto rarely = [&random] { return random() % 16 == 0; };
    const Header header{.sequence = rarely() ? 0 : node.session.next_rx(),
                        .ack = rarely() ? 1U : 0U,
                        .length = lengths.at(random() % lengths.size()),
                        .source_port = 5,
                        .destination_port = static_cast<std::uint16_t>(random() % 4),
                        .congestion_map = rarely(),
                        .credits = rarely()};
    Frame frame(kHeaderSize + std::min<std::size_t>(header.length, kFragmentSize) - rarely());
    if (frame.size() >= kHeaderSize) header.emit(frame);
    if (const Session::Verdict verdict = node.session.receive(frame)) {
      seen.insert(*verdict);
      node.session.accept(caller.session.request(16), 16);
    }
    ASSERT_LE(port.receive_queued, 100'000 + 32768);
  }
  EXPECT_EQ(seen.size(), 7) << "all but bad_version and bad_checksum";
}

}  // namespace
}  // namespace iwarp::rds
