// The reader of shared memory, against a peer that writes what it likes there.

#include "tests/fuzz/application.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "transport/channels/shm/channel.hpp"

namespace iwarp::fuzz {
namespace {

namespace shm = channels::shm;

constexpr std::size_t kRarely = 24;

class RingEnd final : public core::Channel {
 public:
  RingEnd(shm::Layout& layout, core::QueuePair& queue_pair)
      : channel_{layout, 0, queue_pair, *this, counts_} {}

  void transmit(std::size_t /*bytes*/) override { channel_.send_requests(); }
  void stop(core::Stop /*why*/) override { has_stopped_ = true; }
  void wake() override {}

  // False once it has stopped.
  bool run(core::QueuePair& queue_pair) {
    queue_pair.serve([&] {
      if (has_stopped_) return;
      channel_.take_answers();
      channel_.take_requests();
      channel_.send_requests();
      channel_.acknowledge();
      if (channel_.refusal() || channel_.is_malformed())
        queue_pair.responder().report_refusal_sent();
    });
    return !has_stopped_;
  }

 private:
  trace::MessageCounts counts_;
  shm::Channel channel_;
  bool has_stopped_ = false;
};

// Mostly what a real peer might write, or the first slot would be the last.
class RingPeer {
 public:
  RingPeer(shm::Layout& layout, GuardedMemory& targets) : layout_{layout}, targets_{targets} {}

  void request(Choices& choices) {
    const auto operation =
        static_cast<Operation>(choices.usually(choices.up_to<std::uint8_t>(7), kRarely));
    const bool is_atomic = core::is_atomic(operation);
    const auto length = is_atomic ? 8 : choices.among<std::uint32_t>({1, 0, 64, 200, 40'000});
    const core::Use use = is_atomic                      ? core::Use::remote_atomic
                          : operation == Operation::read ? core::Use::remote_read
                                                         : core::Use::remote_write;
    const RemoteAddress target = targets_.choose_target(choices, use, length, 8);
    const std::uint32_t size = is_atomic ? 16 : operation == Operation::read ? 0 : length;
    write(layout_.requests[1], requests_, choices,
          {.requests_taken = choices.usually(taken_, kRarely),
           .address = target.address,
           .stag = target.stag,
           .length = choices.usually(length, kRarely),
           .size = std::min(size, shm::kPartSize),
           .operation = operation});
  }

  void take_request(Choices& choices) {
    const shm::Header header = layout_.requests[0].slots[taken_ % shm::kSlots].header;
    if (header.stamp != shm::stamp_of(taken_) && !choices.one_in(kRarely)) return;
    if (core::awaits_response(header.operation) != choices.one_in(kRarely))
      write(layout_.responses[1], responses_, choices,
            {.size = std::min(header.length, shm::kPartSize)});
    layout_.counters[1].requests_taken = choices.usually(++taken_, kRarely);
  }

  void take_responses(Choices& choices) {
    layout_.counters[1].responses_taken += choices.usually(std::uint32_t{1}, 4);
  }

  // Also where only the other end should.
  void scribble(Choices& choices) {
    shm::Ring& ring = (choices.flag() ? layout_.requests : layout_.responses).at(choices.up_to(1));
    shm::Header& header = ring.slots.at(choices.up_to(15)).header;
    auto words = std::bit_cast<std::array<std::uint64_t, 5>>(header);
    words.at(choices.up_to(4)) = choices.any<std::uint64_t>();
    header = std::bit_cast<shm::Header>(words);
    layout_.counters[0].requests_taken = choices.any<std::uint32_t>();
  }

 private:
  static void write(shm::Ring& ring, std::uint32_t& position, Choices& choices,
                    shm::Header header) {
    header.stamp = shm::stamp_of(position);
    header.size = choices.usually(header.size, kRarely);
    header.bulk_offset = choices.usually(shm::kBulkSize - shm::kPartSize, kRarely);
    ring.slots.at(position++ % shm::kSlots).header = header;
  }

  shm::Layout& layout_;
  GuardedMemory& targets_;
  std::uint32_t requests_ = 0;
  std::uint32_t responses_ = 0;
  std::uint32_t taken_ = 0;
};

}  // namespace

void fuzz_ring(Bytes input) {
  static const auto layout = std::make_unique<shm::Layout>();
  layout->counters = {};
  for (auto* rings : {&layout->requests, &layout->responses}) {
    for (shm::Ring& ring : *rings) ring.slots = {};
  }
  for (shm::Ring* ring : {&layout->requests[1], &layout->responses[1]})
    std::ranges::fill(std::span{ring->bulk}.last(shm::kPartSize), std::byte{0xEE});

  Choices choices{input};
  Application application{false};
  core::QueuePair& queue_pair = application.queue_pair();
  const auto end = std::make_shared<RingEnd>(*layout, queue_pair);
  queue_pair.attach(end, core::QueuePair::Connected::by_manager);
  RingPeer peer{*layout, application.memory()};
  for (bool goes_on = true; goes_on && !choices.are_spent(); application.audit()) {
    switch (choices.up_to(7)) {
      case 0:
      case 1: peer.request(choices); break;
      case 2: peer.take_request(choices); break;
      case 3: peer.take_responses(choices); break;
      case 4: application.post_send(choices, application.memory(), kRarely); break;
      case 5:
        application.post_receive(choices, choices.among<std::uint32_t>({200, 1, 40'000}));
        break;
      case 6:
        if (choices.one_in(4)) application.memory().deregister_one(choices);
        break;
      default:
        if (choices.one_in(4)) peer.scribble(choices);
    }
    goes_on = end->run(queue_pair);
  }
  queue_pair.modify({.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
  application.audit();
  application.require_all_complete();
}

}  // namespace iwarp::fuzz
