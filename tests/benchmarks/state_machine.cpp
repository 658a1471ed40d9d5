// The connection manager's table, with no socket.
#include <benchmark/benchmark.h>

#include <initializer_list>

#include "cm/node.hpp"
#include "tests/benchmarks/require.hpp"

namespace iwarp::benchmarks {
namespace {

using cm::Input;

// Two nodes, each fed what the other would have sent.
struct NodePair {
  void open() {
    const cm::ConnParam offer{.ird = 4, .ord = 4};
    feed(initiator, {Input::bind});
    count(initiator.handle(Input::connect, offer, {}));
    feed(responder, {Input::listen, Input::syn, Input::ack});
    feed(initiator, {Input::syn_ack, Input::ack_sent});
    pass_frame(initiator, responder);
    count(responder.handle(Input::accept, offer, {}));
    pass_frame(responder, initiator);
    feed(responder, {Input::rtr});
    require(both_in(cm::State::offloaded), "the nodes connect");
  }

  void close() {
    feed(initiator, {Input::disconnect, Input::ack});
    feed(responder, {Input::fin, Input::disconnect, Input::ack});
    feed(initiator, {Input::fin, Input::timeout});
    require(both_in(cm::State::closed), "the nodes close");
  }

  void feed(cm::Node& node, std::initializer_list<Input> inputs) {
    for (const Input input : inputs) count(node.handle(input, {}));
  }

  void pass_frame(const cm::Node& from, cm::Node& to) {
    const std::vector<std::byte> frame = from.own_frame()->emit();
    Bytes unread = frame;
    count(to.handle_data(unread, {}));
  }

  void count(const cm::Step& step) {
    require(step.disposition == cm::Disposition::taken, "every input has a row");
    ++transitions;
  }

  bool both_in(cm::State state) const {
    return initiator.state() == state && responder.state() == state;
  }

  cm::Node initiator{{}};
  cm::Node responder{{}};
  std::int64_t transitions = 0;
};

// Both ends, from construction to CLOSED. The items are transitions.
void connection_life_cycle(benchmark::State& state) {
  std::int64_t transitions = 0;
  for ([[maybe_unused]] auto _ : state) {
    NodePair pair;
    pair.open();
    pair.close();
    transitions += pair.transitions;
  }
  state.SetItemsProcessed(transitions);
}
BENCHMARK(connection_life_cycle);

// The cost of dispatch alone.
void input_without_a_row(benchmark::State& state) {
  NodePair pair;
  pair.open();
  for ([[maybe_unused]] auto _ : state) {
    require(!pair.initiator.handle(Input::listen, {}).row, "a connected node cannot listen");
  }
}
BENCHMARK(input_without_a_row);

}  // namespace
}  // namespace iwarp::benchmarks
