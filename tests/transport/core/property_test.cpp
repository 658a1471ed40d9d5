// Seeded runs with stops, exits, late receives and errors, over every channel. Each request
// completes exactly once, and whatever succeeded has arrived. `--gtest_random_seed=N` moves on to
// other runs.

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "tests/transport/core/pair.hpp"

namespace iwarp::test {
namespace {

constexpr std::uint32_t kMostRequests = 24;
constexpr std::size_t kSlot = 70'000;  // longer than an FPDU

// A side's memory has a slot for each request, each of the peer's requests, and each receive.
constexpr std::size_t own_slot(std::size_t id) { return id * kSlot; }
constexpr std::size_t target_slot(std::size_t id) { return (kMostRequests + id) * kSlot; }
constexpr std::size_t receive_slot(std::size_t id) { return target_slot(kMostRequests + id); }

struct Program {
  struct Posted {
    Operation operation;
    std::size_t length;
    bool signaled;
    std::size_t message;  // which of the peer's receives it takes, if it takes one
  };

  Side& side;
  std::vector<Posted> posted;
  std::size_t messages = 0;
  std::size_t completed = 0;
  std::size_t receives = 0;
  std::vector<Completion> received;
  bool has_failed = false;
  bool has_exited = false;
};

class RandomRun {
 public:
  RandomRun(ChannelKind kind, unsigned seed, bool has_mishaps)
      : random_{seed},
        has_mishaps_{has_mishaps},
        pair_{kind,
              {.memory = receive_slot(kMostRequests),
               .depth = kMostRequests,
               .rnr_retry = static_cast<std::uint8_t>(mishap(3) ? 1 : 7),
               .stream_room = among<std::size_t>({3000, 100'000, 1'000'000})}} {}

  void run(std::set<Status>& statuses) {
    statuses_ = &statuses;
    for (int turn = 0; turn < 120; ++turn) {
      const bool is_first = one_in(2);
      act(is_first ? first_ : second_, is_first ? second_ : first_);
      if (one_in(2)) pair_.pass(std::chrono::milliseconds{among({0, 0, 1, 3000})});
      audit();
    }
    finish();
  }

 private:
  bool one_in(unsigned cases) { return random_() % cases == 0; }
  bool mishap(unsigned cases) { return has_mishaps_ && one_in(cases); }
  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  static Buffer content(std::size_t id, std::size_t length) {
    Buffer bytes(length, static_cast<std::byte>(id + 1));
    return bytes;
  }

  void act(Program& program, Program& peer) {
    if (one_in(8)) program.side.is_stopped = !program.side.is_stopped;
    if (program.side.is_stopped || program.has_exited) return;
    if (mishap(150)) {
      program.has_exited = true;
      return one_in(2) ? pair_.kill(program.side) : program.side.queue_pair->destroy();
    }
    if (mishap(300)) program.side.move_to(IBV_QPS_ERR);
    if (one_in(3)) return post_receive(program);
    if (program.posted.size() < kMostRequests) post_request(program, peer);
  }

  void post_receive(Program& program) {
    if (program.receives == kMostRequests) return;
    const std::size_t id = program.receives++;
    program.side.post_receive(id, receive_slot(id), mishap(40) ? 4 : kSlot);
  }

  void post_request(Program& program, Program& peer) {
    using enum Operation;
    const std::size_t id = program.posted.size();
    const Operation operation =
        among({send, send, send_with_immediate, write, write_with_immediate, read, fetch_add});
    const std::size_t length = operation == fetch_add ? 8 : among<std::size_t>({0, 8, 900, kSlot});
    program.posted.push_back({operation, length, !one_in(3), program.messages});
    if (operation != write && !core::awaits_response(operation)) ++program.messages;
    if (core::awaits_response(operation)) {
      peer.side.store(target_slot(id), content(id, length));
    } else {
      program.side.store(own_slot(id), content(id, length));
    }
    Slice local = program.side.slice(own_slot(id), length);
    RemoteAddress remote = peer.side.remote(target_slot(id));
    if (mishap(80)) local.stag = Stag{};
    if (mishap(60)) remote.stag = Stag{};
    program.side.post({.id = id,
                       .operation = operation,
                       .remote = remote,
                       .signaled = program.posted.back().signaled,
                       .fenced = one_in(8)},
                      local);
  }

  // The receives come first, since a success speaks of the past.
  void audit() {
    for (Program* program : {&first_, &second_}) {
      for (const Completion& completion : program->side.take_receives()) {
        ASSERT_EQ(completion.id, program->received.size());
        program->received.push_back(completion);
      }
    }
    take_completions(first_, second_);
    take_completions(second_, first_);
  }

  void take_completions(Program& program, const Program& peer) {
    for (const Completion& completion : program.side.take_sends()) {
      statuses_->insert(completion.status);
      ASSERT_GE(completion.id, program.completed) << "it has completed twice";
      for (; program.completed < completion.id; ++program.completed) {
        ASSERT_FALSE(program.posted.at(program.completed).signaled || program.has_failed)
            << "request " << program.completed << " has not completed";
        expect_arrival(program, peer, program.completed);
      }
      ++program.completed;
      ASSERT_TRUE(!program.has_failed || completion.status == Status::flushed);
      program.has_failed = completion.status != Status::success;
      if (!program.has_failed) expect_arrival(program, peer, completion.id);
    }
  }

  static void expect_arrival(const Program& program, const Program& peer, std::size_t id) {
    SCOPED_TRACE("request " + std::to_string(id));
    const auto& [operation, length, signaled, message] = program.posted.at(id);
    if (core::awaits_response(operation)) {
      EXPECT_TRUE(program.side.load(own_slot(id), length) == content(id, length));
      return;
    }
    const bool is_write =
        operation == Operation::write || operation == Operation::write_with_immediate;
    EXPECT_TRUE(peer.side.load(is_write ? target_slot(id) : receive_slot(message), length) ==
                content(id, length));
    if (operation == Operation::write) return;
    ASSERT_LT(message, peer.received.size());
    EXPECT_EQ(peer.received[message].status, Status::success);
    EXPECT_EQ(peer.received[message].length, length);
  }

  // With receives for all and time for every retry, nothing may be left waiting.
  void finish() {
    for (Program* program : {&first_, &second_}) {
      program->side.is_stopped = false;
      while (!program->has_exited && program->receives < kMostRequests) post_receive(*program);
    }
    for (int round = 0; round < 3; ++round) pair_.pass(std::chrono::minutes{1});
    audit();
    for (Program* program : {&first_, &second_}) {
      if (program->has_exited) continue;
      for (std::size_t id = program->completed; id < program->posted.size(); ++id) {
        EXPECT_FALSE(program->posted[id].signaled || program->has_failed) << "request " << id;
        expect_arrival(*program, program == &first_ ? second_ : first_, id);
      }
      program->side.move_to(IBV_QPS_ERR);
      EXPECT_THAT(program->side.take_sends(), testing::IsEmpty());
      audit();
      EXPECT_EQ(program->received.size(), program->receives);
    }
  }

  std::mt19937 random_;
  bool has_mishaps_;
  Pair pair_;
  Program first_{pair_.a};
  Program second_{pair_.b};
  std::set<Status>* statuses_ = nullptr;
};

class AnyRun : public testing::TestWithParam<ChannelKind> {
 protected:
  static std::set<Status> statuses_of(unsigned runs, bool has_mishaps) {
    std::set<Status> statuses;
    const unsigned first = GTEST_FLAG_GET(random_seed) * runs;
    for (unsigned seed = first; seed < first + runs && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      RandomRun{GetParam(), seed, has_mishaps}.run(statuses);
    }
    return statuses;
  }
};

INSTANTIATE_TEST_SUITE_P(, AnyRun, testing::ValuesIn(kEveryChannel), name_of);

TEST_P(AnyRun, WithStopsAndLateReceivesDeliversEverything) {
  EXPECT_THAT(statuses_of(40, false), testing::ElementsAre(Status::success));
}

TEST_P(AnyRun, WithExitsAndErrorsCompletesEachRequestOnceAndTruthfully) {
  using enum Status;
  // The runs are as varied as they are meant to be.
  EXPECT_THAT(
      statuses_of(250, true),
      testing::IsSupersetOf({success, flushed, local_protection_error, peer_gone,
                             remote_access_error, remote_invalid_request, receiver_not_ready}));
}

}  // namespace
}  // namespace iwarp::test
