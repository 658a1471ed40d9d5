// Running peer_main.cpp.
#pragma once

#include "tests/support/process.hpp"
#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {

Arguments peer_program(const Arguments& arguments);
// Waits until a peer that serves has said where.
Address address_of(const Process& server);
// Connects to such a peer, and waits for its first message.
void visit(Endpoint& client, const Address& server);

}  // namespace iwarp::test
