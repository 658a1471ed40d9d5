// Two sessions on a connection in memory.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "tests/transport/rds/numbered.hpp"
#include "transport/rds/protocol/session.hpp"

namespace iwarp::rds {

using Frame = std::vector<std::byte>;

// A node with one peer, and the frames that it has sent and that peer has not yet taken.
struct Side {
  Side(const char* own, const char* other, std::uint32_t incarnation, std::uint32_t receives)
      : host{Address::parse(own)},
        session{host, Address::parse(other), incarnation},
        depth{receives} {}

  // False if the session has nothing to send.
  bool emit() {
    Frame frame(kMaxFrameSize);
    frame.resize(session.emit(frame));
    if (!frame.empty()) in_flight.push_back(frame);
    return !frame.empty();
  }

  Session::Verdict take_from(Side& other) {
    EXPECT_LE(other.in_flight.size(), depth) << "a Send has found no receive";
    const Session::Verdict verdict = session.receive(other.in_flight.front());
    other.in_flight.pop_front();
    if (!verdict) session.reposted(1);
    return verdict;
  }

  void disconnect() {
    session.disconnected();
    in_flight.clear();
  }

  // The number of the port's next message.
  std::optional<std::uint64_t> read(Port& port) {
    if (port.received.empty()) return std::nullopt;
    Frame message(port.received.front().payload.size());
    host.read(port, message);
    const auto number = test::number_of(message);
    EXPECT_TRUE(number) << "a message is damaged";
    return number;
  }

  Host host;
  Session session;
  std::uint32_t depth;
  std::deque<Frame> in_flight;
};

inline void connect(Side& initiator, Side& responder) {
  initiator.disconnect();
  responder.disconnect();
  const Greeting request = initiator.session.request(initiator.depth);
  const Greeting reply = responder.session.accept(request, responder.depth);
  EXPECT_EQ(initiator.session.accepted(reply.emit(), initiator.depth), std::nullopt);
}

// Until neither side has anything to send, or one finds a violation.
inline Session::Verdict converse(Side& one, Side& other) {
  for (int round = 0; round < 100'000; ++round) {
    while (one.emit() || other.emit()) continue;
    if (one.in_flight.empty() && other.in_flight.empty()) return std::nullopt;
    for (const auto& [to, from] : {std::pair{&other, &one}, {&one, &other}}) {
      while (!from->in_flight.empty()) {
        if (const Session::Verdict verdict = to->take_from(*from)) return verdict;
      }
    }
  }
  ADD_FAILURE() << "the two never fall silent";
  return std::nullopt;
}

}  // namespace iwarp::rds
