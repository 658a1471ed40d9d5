#include "tests/fuzz/spinner/round.hpp"

#include <thread>

namespace iwarp::spinner {
namespace {

constexpr unsigned kThreads = 4;
constexpr std::size_t kCallsOfAThread = 5000;
constexpr std::size_t kMostRequestsOfACall = 16;

template <typename Slots>
auto& any_of(Slots& slots, Choices& choices) {
  return slots.at(choices.up_to(slots.size() - 1));
}

}  // namespace

Round::Round(ibv_context* device, unsigned seed)
    : seed_{seed}, commons_{device, kThreads * kCallsOfAThread * kMostRequestsOfACall} {}

void Round::run() {
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (unsigned thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([this, thread] { spin(thread); });
    }
  }
  for (auto& slot : listeners_) slot.set(nullptr);
  for (auto& slot : initiators_) slot.set(nullptr);
  for (auto& slot : responders_) slot.set(nullptr);
  commons_.close();
}

void Round::spin(unsigned thread) {
  std::mt19937 generator{seed_ * kThreads + thread};
  for (std::size_t calls = 0; calls < kCallsOfAThread; ++calls) {
    const std::vector<std::byte> bytes = fuzz::draw_bytes(generator, 32);
    Choices choices{bytes};
    call(choices);
  }
}

void Round::call(Choices& choices) {
  const bool is_initiator = choices.flag();
  Slot<Endpoint>& slot = any_of(is_initiator ? initiators_ : responders_, choices);
  const std::shared_ptr<Endpoint> endpoint = slot.get();
  if (!endpoint || (endpoint->has_ended() && choices.one_in(4))) {
    auto& listener_slot = any_of(listeners_, choices);
    const std::shared_ptr<Listener> listener = listener_slot.get();
    if (!listener) {
      listener_slot.set(Listener::start(choices));
    } else {
      slot.set(is_initiator ? Endpoint::connect(commons_, choices, listener->address())
                            : listener->answer_request(commons_, choices));
    }
    return;
  }
  Queues& queues = endpoint->queues();
  switch (choices.up_to(15)) {
    case 0: call_rarely(slot, *endpoint, choices); break;
    case 1: commons_.take_async_event(); break;
    case 2: queues.use_notifications(choices); break;
    case 3:
    case 4: endpoint->take_event(); break;
    case 5:
    case 6:
    case 7:
    case 8: queues.post_receive(); break;
    case 9:
    case 10:
    case 11: queues.post_sends(choices); break;
    default: queues.poll(choices); break;
  }
}

void Round::call_rarely(Slot<Endpoint>& slot, Endpoint& endpoint, Choices& choices) {
  switch (choices.up_to(63)) {
    case 0: slot.set(nullptr); break;
    case 1: endpoint.disconnect(); break;
    case 2: endpoint.queues().move_to(IBV_QPS_ERR); break;
    case 3: any_of(listeners_, choices).set(nullptr); break;
    case 4:
    case 5: endpoint.queues().change_lent_region(choices); break;
    case 6: {
      const auto one = Endpoint::without_id(commons_, choices);
      const auto other = Endpoint::without_id(commons_, choices);
      one->queues().connect_by_hand(other->queues());
      other->queues().connect_by_hand(one->queues());
      any_of(initiators_, choices).set(one);
      any_of(responders_, choices).set(other);
      break;
    }
    default:
      if (choices.flag()) {
        endpoint.queues().bind_window(choices);
      } else {
        endpoint.queues().query_and_resize(choices);
      }
  }
}

}  // namespace iwarp::spinner
