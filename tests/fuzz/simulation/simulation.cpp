#include "tests/fuzz/simulation/simulation.hpp"

#include "tests/fuzz/offers.hpp"
#include "tests/fuzz/property.hpp"

namespace iwarp::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kFitsAnyMessage = 1500;
constexpr std::size_t kNever = SIZE_MAX;

}  // namespace

Simulation::Simulation(Choices& choices, Mishaps mishaps)
    : choices_{choices},
      mishaps_{mishaps},
      strict_{has_mishap(4)},
      network_{choices},
      listener_{choose_setup()},
      listens_from_{has_mishap(16) ? 1h : choices.among({0ms, 0ms, 0ms, 10ms})},
      initiator_{network_, choices, choose_setup(), choose_offer(choices)} {
  // Revision 1 answers revision 2 with a reset. If that is lost, the initiator cannot fall back.
  if (mishaps == Mishaps::none) listener_.settings.mpa.revision = 2;
}

End::Setup Simulation::choose_setup() {
  return {.settings = {.mpa = choose_policy(choices_)}, .strict = strict_};
}

End* Simulation::responder() {
  const auto found = responders_.find(initiator_.initiator_port());
  return found == responders_.end() ? nullptr : &found->second;
}

std::vector<End*> Simulation::ends() {
  std::vector<End*> all{&initiator_};
  for (auto& [port, responder] : responders_) all.push_back(&responder);
  return all;
}

void Simulation::run() {
  network_.set_loss(choices_.among<std::size_t>({0, 1, 2}));
  for (std::size_t turns = 20 + choices_.up_to(100); turns != 0; --turns) take_turn();
  close_at_exit();
  for (End* end : ends()) check_end(*end);
  if (End* partner = responder()) {
    check_data(initiator_, *partner);
    check_data(*partner, initiator_);
  }
}

void Simulation::take_turn() {
  if (has_mishap(64)) network_.set_loss(choices_.among<std::size_t>({0, 6, 16}));
  if (End* partner = responder()) {
    const bool is_initiators = choices_.flag();
    act(is_initiators ? initiator_ : *partner, is_initiators ? *partner : initiator_);
  }
  if (has_mishap(48)) {
    const std::vector<End*> all = ends();
    cause_mishap(*all[choices_.up_to(all.size() - 1)]);
  }
  run_until(network_.now() + (has_mishap(128) ? 11s : choices_.among({0ms, 1ms, 2ms, 20ms})));
}

void Simulation::act(End& end, End& peer) {
  Application& application = end.application();
  // Until then an initiator may connect anew, and meet another responder with other STags.
  const bool knows_peer = &end != &initiator_ || end.states().contains(cm::State::offloaded);
  if (end.node().state() == cm::State::mpareq_rcvd && !choices_.one_in(4)) {
    answer_request(end);
  } else if (choices_.flag() || !knows_peer) {
    application.post_receive(choices_, has_mishap(8) ? 16 : kFitsAnyMessage);
  } else {
    application.post_send(choices_, peer.application().memory(),
                          mishaps_ == Mishaps::any ? 24 : kNever);
  }
}

void Simulation::answer_request(End& end) {
  end.answer(has_mishap(8) ? cm::Input::reject : cm::Input::accept, choose_offer(choices_));
}

void Simulation::cause_mishap(End& end) {
  using enum cm::Input;
  end.application().audit();
  switch (choices_.up_to(5)) {
    case 0: end.application().memory().deregister_one(choices_); break;
    case 1: end.handle(choices_.among({abort, exit, link_error})); break;
    case 2: end.handle(end.node().role() == cm::Role::responder ? listener_closed : abort); break;
    case 3:
      // The FINs cross.
      for (End* each : ends()) each->handle(disconnect);
      break;
    default: end.handle(disconnect); break;
  }
}

// With no limit, until nothing is left that could happen.
void Simulation::run_until(std::optional<cm::Time> limit) {
  for (int steps = 0;; ++steps) {
    require(steps < 10'000, "the ends come to rest");
    while (const auto bytes = network_.take_arrived()) deliver(*cm::TcpSegment::parse(*bytes));
    for (End* end : ends()) end->advance();
    std::optional<cm::Time> next = cm::earliest(limit, network_.next_arrival());
    for (const End* end : ends()) next = cm::earliest(next, end->deadline());
    if (!next || network_.now() == limit) return;
    network_.set_time(*next);
  }
}

void Simulation::deliver(const cm::TcpSegment& segment) {
  const std::uint16_t from = segment.source_port;
  End* end = segment.destination_port == initiator_.initiator_port() ? &initiator_ : nullptr;
  if (segment.destination_port == End::kListeningPort) {
    if (segment.syn && network_.now() >= listens_from_) {
      responders_.try_emplace(from, network_, choices_, listener_, from);
    }
    if (responders_.contains(from)) end = &responders_.at(from);
  }
  if ((end != nullptr && end->receive(segment)) || segment.rst) return;
  // RFC 9293 section 3.10.7.1.
  network_.send({.source_port = segment.destination_port,
                 .destination_port = from,
                 .sequence = segment.acknowledgement.value_or(cm::SequenceNumber{}),
                 .acknowledgement = segment.sequence + segment.length(),
                 .rst = true});
}

void Simulation::close_at_exit() {
  if (mishaps_ == Mishaps::none) {
    // Everything that was posted gets through, and then one side closes.
    network_.set_loss(0);
    for (int round = 0; round < 40; ++round) {
      for (End* end : ends()) {
        if (end->node().state() == cm::State::mpareq_rcvd) answer_request(*end);
        end->application().post_receive(choices_, kFitsAnyMessage);
      }
      // Without an RTR, the responder's messages wait for the initiator's first.
      if (round < 10 && initiator_.states().contains(cm::State::offloaded)) {
        initiator_.application().post_send(choices_, responder()->application().memory(), kNever);
      }
      run_until(network_.now() + 500ms);
    }
    (choices_.flag() || responder() == nullptr ? initiator_ : *responder())
        .handle(cm::Input::disconnect);
    run_until(std::nullopt);
    return;
  }
  if (choices_.flag()) initiator_.handle(cm::Input::disconnect);
  run_until(network_.now() + 5min);
  // Only an established connection may wait, or send again, for ever.
  for (End* end : ends()) {
    if (end->node().state() != cm::State::offloaded) continue;
    end->handle(cm::Input::disconnect);
    run_until(network_.now() + 5min);
  }
  run_until(std::nullopt);
}

void Simulation::check_end(End& end) {
  require(end.node().state() == cm::State::closed, "every node reaches CLOSED");
  static const std::set<std::string> kOfAnInitiator{"call failed ", "call established ended "};
  static const std::set<std::string> kOfAResponder{"", "request ", "request call failed ",
                                                   "request call established ended "};
  require((&end == &initiator_ ? kOfAnInitiator : kOfAResponder).contains(end.dialogue()),
          "each side that connects or accepts gets exactly one final event");
  end.finish();
}

void Simulation::check_data(End& end, End& peer) {
  const auto& received = end.application().received();
  const auto& sent = peer.application().sent();
  require(
      received.size() <= sent.size() && std::equal(received.begin(), received.end(), sent.begin()),
      "messages arrive once, whole and in order");
  for (const auto& [source, bytes] : end.application().reads()) {
    require(peer.application().memory().may_disclose(source, bytes),
            "a Read returns what a region that grants it holds");
  }
}

}  // namespace iwarp::fuzz
