// Two of our ends know each other on one host and between two, and take a strict end for another
// stack.

#include <gtest/gtest.h>

#include "tests/transport/api/endpoint.hpp"
#include "tests/transport/link/own_network.hpp"

namespace iwarp::test {
namespace {

// Only ours can say that a Write was refused. Otherwise it has completed by then.
Status status_of_a_bad_write(const Options& initiator, const Options& responder,
                             const char* listens, const char* reached_at, bool by_responder) {
  Endpoint client{initiator};
  Endpoint server{responder};
  Listener listener{server.device, Address::parse(listens)};
  Address address = Address::parse(reached_at);
  address.port = listener.local().port;
  auto connecting = start_connecting(client, address, {.ird = 0, .ord = 0});
  server.connection = next_request(listener).accept(server.queue_pair);
  connecting.get();

  // In revision 1, the answer to this brings the responder's greeting.
  if (initiator.mpa_revision == 1) {
    client.post({.operation = Operation::read});
    EXPECT_EQ(client.next_send().status, Status::success);
  }
  if (by_responder) {
    server.post_receive(1);
    client.post({});
    server.next_receive();
  }
  Endpoint& writer = by_responder ? server : client;
  writer.post({.operation = Operation::write}, 0, 8);
  return writer.next_send().status;
}

class Recognition : public testing::TestWithParam<const char*> {
 protected:
  // Connections to the second address come from the first, as if from another host.
  static void SetUpTestSuite() {
    ip("address add 192.0.2.1/32 dev lo\naddress add 192.0.2.2/32 dev lo\n"
       "route replace local 192.0.2.2 dev lo src 192.0.2.1 table local");
  }
};

INSTANTIATE_TEST_SUITE_P(, Recognition, testing::Values("127.0.0.1:0", "192.0.2.2:0"),
                         [](const auto& address) {
                           return address.index == 0 ? "OnOneHost" : "BetweenHosts";
                         });

TEST_P(Recognition, WorksWithEveryRtrAndInBothDirections) {
  for (const Options& options :
       {Options{}, Options{.rtr = {.read = true}}, Options{.rtr = {.send = true}},
        Options{.rtr = {}}, Options{.mpa_revision = 1}, Options{.markers = true}}) {
    for (const bool by_responder : {false, true}) {
      EXPECT_EQ(status_of_a_bad_write(options, {}, GetParam(), GetParam(), by_responder),
                Status::remote_access_error);
    }
  }
}

TEST_P(Recognition, WorksForAListenerOnAWildcard) {
  for (const char* wildcard : {"0.0.0.0:0", "[::]:0"}) {
    EXPECT_EQ(status_of_a_bad_write({}, {}, wildcard, GetParam(), false),
              Status::remote_access_error);
  }
}

TEST_P(Recognition, NeverHappensIfEitherEndIsStrict) {
  const Options strict{.strict = true};
  for (const bool by_responder : {false, true}) {
    EXPECT_EQ(status_of_a_bad_write({}, strict, GetParam(), GetParam(), by_responder),
              Status::success);
    EXPECT_EQ(status_of_a_bad_write(strict, {}, GetParam(), GetParam(), by_responder),
              Status::success);
  }
}

}  // namespace
}  // namespace iwarp::test
