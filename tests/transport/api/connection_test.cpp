// Opening and closing, and each way that they fail.

#include <gtest/gtest.h>

#include <deque>

#include "tests/support/ports.hpp"
#include "tests/transport/api/raw_peer.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;

constexpr Options kImpatient{.timeout = 100ms};

class Opening : public testing::Test {
 protected:
  Endpoint client;
  Endpoint server;
  std::optional<Listener> listener{std::in_place, server.device, Address::parse(kIpv4)};
};

TEST_F(Opening, TellsEachSideTheAddresses) {
  connect(client, server, {}, kIpv6);
  EXPECT_EQ(client.connection->local(), server.connection->remote());
  EXPECT_EQ(client.connection->remote(), server.connection->local());
  EXPECT_EQ(client.connection->local().family, Address::Family::ipv6);
  EXPECT_EQ(client.connection->wait_until_ended(0ms), Outcome::open);
}

TEST_F(Opening, CarriesPrivateDataUpToTheLimitOfEachRevision) {
  for (const auto& [revision, limit] : {std::pair{2, 508}, std::pair{1, 512}}) {
    Endpoint initiator{{.mpa_revision = revision}};
    Endpoint responder;
    const Buffer too_much = pattern(limit + 1);
    const Bytes question = Bytes{too_much}.first(limit);
    const Bytes answer = Bytes{too_much}.last(limit);
    EXPECT_EQ(error_of([&] { start_connecting(initiator, listener->local(), {too_much}).get(); }),
              EINVAL);

    auto connecting = start_connecting(initiator, listener->local(), {question});
    ConnectRequest request = next_request(*listener);
    EXPECT_EQ(copy_of(request.private_data()), copy_of(question));
    EXPECT_EQ(error_of([&] { request.accept(responder.queue_pair, {too_much}); }), EINVAL);
    EXPECT_EQ(error_of([&] { request.reject(too_much); }), EINVAL);
    const Connection accepted = request.accept(responder.queue_pair, {answer});
    connecting.get();
    EXPECT_EQ(copy_of(initiator.connection->private_data()), copy_of(answer));
    EXPECT_EQ(copy_of(accepted.private_data()), copy_of(question));
  }
}

TEST_F(Opening, IsRefusedWhereNothingListens) {
  const RawListener closed_port;
  client.post_receive(1);
  EXPECT_EQ(outcome_of(start_connecting(client, closed_port.address())), Outcome::refused);
  EXPECT_EQ(client.next_receive().status, Status::flushed);
}

TEST_F(Opening, IsRejectedWithPrivateData) {
  auto connecting = start_connecting(client, listener->local());
  next_request(*listener).reject(ascii("no"));
  try {
    connecting.get();
    FAIL() << "it connected";
  } catch (const ConnectError& error) {
    EXPECT_EQ(error.outcome(), Outcome::rejected);
    EXPECT_EQ(copy_of(error.private_data()), ascii("no"));
    EXPECT_EQ(error.what(), "no connection with " + listener->local().to_string() +
                                ": the peer rejected the request");
  }
}

TEST_F(Opening, IsRejectedByDroppingTheRequest) {
  auto connecting = start_connecting(client, listener->local());
  next_request(*listener);
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::rejected);
}

TEST_F(Opening, TimesOutWithoutAReply) {
  Endpoint impatient{kImpatient};
  EXPECT_EQ(outcome_of(start_connecting(impatient, listener->local())), Outcome::timed_out);
}

TEST_F(Opening, IsResetOnlyAfterTryingRevision1) {
  const RawListener raw;
  raw.listen();
  auto connecting = start_connecting(client, raw.address());
  for (const char* expected : {"50020004 8010c010", "40010000"}) {
    RawPeer peer = raw.accept();
    EXPECT_EQ(peer.receive_mpa_frame(), mpa_request(expected));
    peer.reset();
  }
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::reset);
}

TEST_F(Opening, RecognisesAServerOfAnotherProtocol) {
  const RawListener raw;
  raw.listen();
  auto connecting = start_connecting(client, raw.address());
  const RawPeer peer = raw.accept();
  peer.send(ascii("SSH-2.0-OpenSSH_9.2\r\n"));
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::not_iwarp);
}

TEST_F(Opening, TerminatesOnMpaParametersThatItCannotMeet) {
  for (const auto& [mpa_parameters, cause] :
       {std::pair{kSendRtrMpaParameters, "2/0/07"}, {"50020004 80108081", "2/0/06"}}) {
    Endpoint initiator;
    const RawListener raw;
    raw.listen();
    auto connecting = start_connecting(initiator, raw.address());
    const RawPeer peer = raw.accept();
    peer.receive_mpa_frame();
    peer.send(mpa_reply(mpa_parameters));
    EXPECT_EQ(peer.receive_terminate(), cause);
    EXPECT_EQ(peer.receive_end(), 0);
    EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::protocol_error);
  }
}

TEST_F(Opening, EndsWhenTheQueuePairIsDestroyed) {
  const RawPeer peer = RawPeer::connect_to(listener->local());
  peer.send(mpa_request(kWriteRtrMpaParameters));
  auto accepting =
      std::async(std::launch::async, [&] { next_request(*listener).accept(server.queue_pair); });
  peer.receive_mpa_frame();
  // The reply shows that accept() has no more use for the handle, and a call on the queue pair
  // shows that to TSan, which does not see the wire.
  server.post_receive(1);
  server.queue_pair = QueuePair{server.domain, server.sends, server.receives};
  EXPECT_EQ(outcome_of(std::move(accepting)), Outcome::local_error);
}

TEST_F(Opening, FailsTheAcceptOfAPeerThatHasGone) {
  RawPeer peer = RawPeer::connect_to(listener->local());
  peer.send(mpa_request(kWriteRtrMpaParameters));
  ConnectRequest request = next_request(*listener);
  peer.reset();
  EXPECT_EQ(outcome_of(std::async([&] { request.accept(server.queue_pair); })), Outcome::reset);
}

TEST_F(Opening, TimesOutWithoutAnRtr) {
  Endpoint responder{{.timeout = 1s}};
  Listener port{responder.device, Address::parse(kIpv4)};
  const RawPeer peer = RawPeer::connect_to(port.local());
  peer.send(mpa_request(kWriteRtrMpaParameters));
  responder.post_receive(1);
  EXPECT_EQ(outcome_of(std::async([&] { next_request(port).accept(responder.queue_pair); })),
            Outcome::timed_out);
  EXPECT_EQ(responder.next_receive().status, Status::flushed);
}

TEST_F(Opening, TakesOneAnswerAndOneConnectionPerQueuePair) {
  auto connecting = start_connecting(client, listener->local());
  ConnectRequest request = next_request(*listener);
  EXPECT_EQ(error_of([&] { request.accept(server.queue_pair, {.ird = 129}); }), EINVAL);
  const Connection accepted = request.accept(server.queue_pair);
  connecting.get();
  EXPECT_EQ(error_of([&] { request.accept(server.queue_pair); }), EINVAL);
  EXPECT_EQ(error_of([&] { request.reject(); }), EINVAL);
  EXPECT_EQ(error_of([&] { Connection::connect(client.queue_pair, listener->local()); }), EINVAL);

  client.post({.operation = Operation::read, .remote = server.region.remote()}, 0, 8);
  EXPECT_EQ(client.next_send().status, Status::success);
}

using Listening = Opening;

TEST_F(Listening, OwnsItsPortUntilItIsDestroyedButItsConnectionsDoNot) {
  const Address address = Address::parse("127.0.0.1:" + std::to_string(free_port()));
  listener.emplace(server.device, address);
  EXPECT_FALSE(listener->next_request(0ms));
  EXPECT_EQ(error_of([&] { const Listener second{server.device, address}; }), EADDRINUSE);
  auto connecting = start_connecting(client, address);
  const Connection accepted = next_request(*listener).accept(server.queue_pair);
  connecting.get();
  listener.reset();
  EXPECT_EQ(Listener(server.device, address).local(), address);
}

TEST_F(Listening, ResetsOnDestructionWhatWasNotTaken) {
  const RawPeer silent = RawPeer::connect_to(listener->local());
  const RawPeer waiting = RawPeer::connect_to(listener->local());
  auto connecting = start_connecting(client, listener->local());
  ConnectRequest taken = next_request(*listener);
  waiting.send(mpa_request(kWriteRtrMpaParameters));
  listener.reset();

  EXPECT_EQ(silent.receive_end(), ECONNRESET);
  EXPECT_EQ(waiting.receive_end(), ECONNRESET);
  const Connection accepted = taken.accept(server.queue_pair);
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::open);
}

TEST_F(Listening, LosesNobodyBeyondItsBacklog) {
  Listener narrow{server.device, Address::parse(kIpv4), 1};
  std::deque<RawPeer> peers;
  for (int i = 0; i < 100; ++i) {
    peers.emplace_back(RawPeer::connect_to(narrow.local())).send(mpa_request("40010000"));
  }
  for (std::size_t i = 0; i < peers.size(); ++i) next_request(narrow).reject();
  for (const RawPeer& peer : peers) EXPECT_EQ(peer.receive_mpa_frame(), mpa_reply("60010000"));
}

TEST_F(Listening, HidesPeersThatDoNotSpeakMpa) {
  for (const Buffer& bytes : {ascii("GET / HTTP/1.1\r\n\r\n"), mpa_reply("40010000"),
                              mpa_request("40030000"), mpa_request("40010201")}) {
    const RawPeer peer = RawPeer::connect_to(listener->local());
    peer.send(bytes);
    EXPECT_EQ(peer.receive_end(), ECONNRESET);
  }
  EXPECT_FALSE(listener->next_request(0ms));
}

TEST_F(Listening, DropsAPeerThatStaysSilent) {
  const Listener impatient{Device{kImpatient}, Address::parse(kIpv4)};
  try {
    EXPECT_EQ(RawPeer::connect_to(impatient.local()).receive_end(), ECONNRESET);
  } catch (const std::system_error& error) {
    // On a loaded machine the reset can come before connect() returns.
    EXPECT_EQ(error.code().value(), ECONNRESET);
  }
}

TEST(Closing, MayStartOnBothSidesAtOnceAndBeRepeated) {
  for (int round = 0; round < 50; ++round) {
    Endpoint client;
    Endpoint server;
    connect(client, server);
    auto other = std::async(std::launch::async, [&] { server.connection->disconnect(); });
    client.connection->disconnect();
    client.connection->disconnect();
    other.get();
    ASSERT_EQ(client.outcome(), Outcome::closed);
    ASSERT_EQ(server.outcome(), Outcome::closed);
  }
}

TEST(Closing, ByAResetFlushes) {
  Endpoint device;
  device.post_receive(1);
  RawPeer::initiate(device).reset();
  EXPECT_EQ(device.outcome(), Outcome::reset);
  EXPECT_EQ(device.next_receive().status, Status::flushed);
}

TEST(Closing, IsNotHiddenByASendThatWaitsForAReceive) {
  Endpoint device{{.timeout = std::chrono::milliseconds{500}}};
  RawPeer peer = RawPeer::initiate(device);
  peer.send_fpdu(send_segment(1, ascii("unwanted")));
  peer.finish();
  EXPECT_EQ(device.outcome(), Outcome::closed);
}

TEST(Closing, FinishesTheFpduThatIsUnderWay) {
  Endpoint device{{}, {.memory = kFillsTheSockets}};
  const RawPeer peer = RawPeer::initiate(device);
  device.post({.operation = Operation::write}, 0, kFillsTheSockets);
  device.connection.reset();
  EXPECT_EQ(device.next_send().status, Status::flushed);
  std::size_t fpdus = 0;
  for (; !peer.is_at_end(); ++fpdus) ASSERT_NO_THROW(peer.receive_ulpdu());
  EXPECT_GT(fpdus, 0);
}

}  // namespace
}  // namespace iwarp::test
