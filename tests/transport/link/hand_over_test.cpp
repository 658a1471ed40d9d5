// A link that is advanced by hand, so that the peer's segments meet the hand-over where we choose.
#include <gmock/gmock.h>

#include <future>

#include "tests/support/wait.hpp"
#include "tests/transport/link/plain_peer.hpp"
#include "transport/link/link.hpp"
#include "transport/link/segment/segment_listener.hpp"

namespace iwarp::link {
namespace {

using cm::State;
using test::Buffer;

class HandOver : public testing::Test, public Link::Owner {
 protected:
  void watch(int /*fd*/) override {}
  std::function<void()> waker() override {
    return [] {};
  }
  std::unique_ptr<Line> open_line() override {
    return std::make_unique<Line>(demultiplexer, link->trace_id().local, link->trace_id().remote,
                                  [] {});
  }
  void connected() override {}
  void start_stream(ByteStream& started, const cm::MpaParameters& /*terms*/) override {
    stream = &started;
    before_hand_over();
  }
  void stop_stream() override {}
  void report(cm::IwEvent /*event*/) override {}

  void advance_to(State state) {
    ASSERT_TRUE(test::wait_until([&] {
      demultiplexer->dispatch_arrivals();
      link->advance();
      return link->node().state() == state;
    }));
  }

  void take_request(Bytes behind_it = {}) {
    Socket port = Socket::bound_to(Address::parse("127.0.0.1:0"));
    SegmentListener listener{port, [this](Address::Family /*family*/) { return demultiplexer; },
                             [] {}};
    port.listen();
    peer.emplace();
    auto connecting = std::async(std::launch::async, [&] {
      peer->connect(port.local().port);
      peer->send(test::join(test::plain_request(), behind_it));
    });
    std::optional<Socket::Accepted> accepted;
    ASSERT_TRUE(test::wait_until([&] {
      demultiplexer->dispatch_arrivals();
      return (accepted = listener.accept()).has_value();
    }));
    link.emplace(*this, settings, std::move(accepted->socket), accepted->remote);
    link->take_accepted(accepted->syn);
    link->watch_socket();
    advance_to(State::mpareq_rcvd);
    connecting.get();
  }

  void get_reply(Bytes behind_it = {}, const Address& local = {}) {
    const test::PlainPeer listening{7174};
    listening.listen();
    const Address remote = Address::parse("127.0.0.1:" + std::to_string(listening.port()));
    link.emplace(*this, settings, Socket::bound_towards(remote, local), remote);
    link->connect({}, {});
    advance_to(State::mpareq_sent);
    peer = listening.accept();
    EXPECT_EQ(peer->receive(20), test::plain_request());
    peer->send(test::join(test::plain_reply(), behind_it));
    advance_to(State::offloaded);
  }

  Buffer read_to_the_end() const {
    Buffer all;
    Buffer piece(1 << 20);
    EXPECT_TRUE(test::wait_until([&] {
      const ByteStream::Received received = stream->read(piece);
      all.insert(all.end(), piece.begin(),
                 piece.begin() + static_cast<std::ptrdiff_t>(received.size));
      return received.ended;
    }));
    return all;
  }

  void send_last_words_just_before() {
    before_hand_over = [this] {
      peer->send(test::pattern(20'000));
      peer->send_fin();
    };
  }

  Settings settings{.cm = {.mpa = {.revision = 1}}, .handshake = Handshake::segment};
  std::shared_ptr<Demultiplexer> demultiplexer =
      std::make_shared<Demultiplexer>(Address::Family::ipv4);
  std::function<void()> before_hand_over = [] {};
  std::optional<test::PlainPeer> peer;
  std::optional<Link> link;
  ByteStream* stream = nullptr;
};

TEST_F(HandOver, AResponderKeepsEarlyBytesAndAFin) {
  take_request(test::ascii("early"));
  send_last_words_just_before();
  link->answer(cm::Input::accept, {});
  EXPECT_TRUE(read_to_the_end() == test::join(test::ascii("early"), test::pattern(20'000)));
  EXPECT_EQ(peer->receive(20), test::plain_reply());
}

TEST_F(HandOver, AnInitiatorKeepsEarlyBytesAndAFin) {
  send_last_words_just_before();
  get_reply(test::ascii("early"));
  EXPECT_TRUE(read_to_the_end() == test::join(test::ascii("early"), test::pattern(20'000)));
}

TEST_F(HandOver, TheKernelSendsALostReplyAgain) {
  take_request();
  peer->ignore(TH_PUSH);
  link->answer(cm::Input::accept, {});
  ASSERT_EQ(link->node().state(), State::offloaded);
  peer->ignore(0);
  EXPECT_EQ(peer->receive(20), test::plain_reply());
}

TEST_F(HandOver, AResetIsNotLost) {
  before_hand_over = [this] { peer->reset(); };
  get_reply();
  EXPECT_EQ(read_to_the_end(), Buffer{});
  link->stream_ended();
  EXPECT_EQ(link->node().end_status().outcome, Outcome::reset);
}

TEST_F(HandOver, AnInitiatorUsesItsAddressesAgainAfterClosingFirst) {
  for (int round = 0; round < 3; ++round) {
    get_reply({}, Address::parse("127.0.0.1:7175"));
    link->handle(cm::Input::disconnect);
    advance_to(State::fin_wait2);
    peer->send_fin();
    advance_to(State::closed);
    ASSERT_EQ(link->node().end_status().outcome, Outcome::closed);
  }
}

TEST_F(HandOver, APeerThatSendsRightThroughItLosesNothing) {
  const Buffer sent = test::pattern(300'000);
  std::future<void> sending;
  before_hand_over = [&] {
    std::promise<void> started;
    const std::future<void> has_started = started.get_future();
    sending = std::async(std::launch::async, [&, started = std::move(started)]() mutable {
      started.set_value();
      for (std::size_t at = 0; at < sent.size(); at += 100)
        peer->send(Bytes{sent}.subspan(at, 100));
      peer->send_fin();
    });
    has_started.wait();
  };
  for (int round = 0; round < 10; ++round) {
    if (round % 2 == 0) {
      get_reply();
    } else {
      take_request();
      link->answer(cm::Input::accept, {});
    }
    ASSERT_TRUE(read_to_the_end() == sent);
    sending.get();
  }
}

}  // namespace
}  // namespace iwarp::link
