#include "tests/transport/endurance/peer_process.hpp"

#include "tests/support/files.hpp"

namespace iwarp::test {

Arguments peer_program(const Arguments& arguments) {
  return Arguments{build_directory() / "tests/bin/endurance_peer"} + arguments;
}

Address address_of(const Process& server) {
  if (!wait_until([&] { return server.out().ends_with('\n'); }))
    throw std::runtime_error{"the peer does not listen: " + server.err()};
  const std::string line = server.out();
  return Address::parse(line.substr(0, line.size() - 1));
}

void visit(Endpoint& client, const Address& server) {
  client.post_receive(1);
  client.connection = Connection::connect(client.queue_pair, server);
  if (client.next_receive().status != Status::success)
    throw std::runtime_error{"the peer sent nothing"};
}

}  // namespace iwarp::test
