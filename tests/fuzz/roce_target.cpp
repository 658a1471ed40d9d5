// What roce0 reads from strangers: hellos, rdma_cm's messages, port queries and datagrams.

#include "tests/fuzz/choices.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/fake_scheduler.hpp"
#include "transport/channels/datagram/channel.hpp"
#include "transport/channels/datagram/receiver.hpp"
#include "transport/connect/roce/call.hpp"
#include "transport/core/memory/region.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/port_query.hpp"

namespace iwarp::fuzz {
namespace {

template <typename Message>
void check_round_trip(Bytes bytes) {
  const auto parsed = Message::parse(bytes);
  if (!parsed) return;
  const auto again = Message::parse(parsed->emit());
  require(again && again->emit() == parsed->emit(), "a message that was read can be sent on");
}

void check_call_message(Bytes bytes) {
  const auto message = connect::CallMessage::take_from(bytes);
  require(message.initiator_depth <= core::kMaxReadDepth && message.retry_count <= 7,
          "rdma_cm's attributes are ones that a queue pair takes");
  std::vector<std::byte> data{bytes.begin(), bytes.end()};
  message.append_to(data);
  Bytes rest = data;
  require(connect::CallMessage::take_from(rest) == message && std::ranges::equal(rest, bytes),
          "the message comes off the private data whole");
}

struct ChosenStream final : link::ByteStream {
  Received read(MutableBytes buffer) override {
    const std::size_t size = std::min({buffer.size(), bytes.size() - taken, step});
    std::copy_n(bytes.begin() + static_cast<std::ptrdiff_t>(taken), size, buffer.begin());
    taken += size;
    return {size, taken == bytes.size()};
  }
  std::size_t write(std::span<const iovec> /*pieces*/) override {
    throw BrokenProperty{"a receiver of datagrams says nothing"};
  }
  std::size_t segment_size() const override { return 0; }

  std::vector<std::byte> bytes;
  std::size_t taken = 0;
  std::size_t step = 1;
};

constexpr std::uint32_t kFuzzedQkey = 7;

// Mostly well formed, or little would get past the framing.
void add_datagram(ChosenStream& stream, Choices& choices, std::uint32_t queue_pair) {
  wire::DatagramHeader header{.destination = choices.usually(queue_pair, 8),
                              .source = choices.usually(std::uint32_t{9}, 16),
                              .qkey = choices.usually(kFuzzedQkey, 8)};
  header.route.is_roce_v2 = choices.flag();
  if (choices.flag())
    header.route.source = header.route.destination = connect::gid_of({Address::Family::ipv4});
  wire::SegmentHeader::Buffer buffer;
  const auto fields = header.emit();
  std::vector<std::byte> ulpdu;
  for (const Bytes part :
       {wire::SegmentHeader{}.emit(buffer), Bytes{fields}, choices.bytes(choices.up_to(100))}) {
    ulpdu.insert(ulpdu.end(), part.begin(), part.end());
  }
  std::vector<std::byte> fpdu = wire::frame({.crc = false}, ulpdu);
  if (choices.one_in(8))
    fpdu.at(choices.up_to(fpdu.size() - 1)) ^= std::byte{choices.any<std::uint8_t>()};
  stream.bytes.insert(stream.bytes.end(), fpdu.begin(), fpdu.end());
}

void check_datagram_stream(Choices& choices) {
  constexpr std::uint32_t kRoom = 100;
  static test::FakeScheduler clock;
  static const auto device = std::make_shared<core::Device>(core::profile_for(true, true), clock);
  const auto domain = std::make_shared<core::Domain>(device);
  std::array<std::byte, 3 * std::size_t{kRoom}> memory{};
  const core::Region region{domain, {.memory = memory, .access = {.local_write = true}}};
  const auto completions = std::make_shared<core::CompletionQueue>(16);
  const auto queue_pair = core::QueuePair::create_owned({.domain = domain,
                                                         .send_completions = completions,
                                                         .receive_completions = completions,
                                                         .type = IBV_QPT_UD});
  queue_pair->modify({.qp_state = IBV_QPS_INIT, .qkey = kFuzzedQkey, .port_num = 1},
                     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
  queue_pair->modify({.qp_state = IBV_QPS_RTR}, IBV_QP_STATE);
  channels::attach_datagram_channel(*queue_pair, nullptr);
  const Slice middle{kRoom, kRoom, region.stag()};
  for (int count = 0; count < 4; ++count) queue_pair->post(ReceiveRequest{.local = {&middle, 1}});

  ChosenStream stream;
  stream.step = 1 + choices.up_to(255);
  while (!choices.are_spent()) add_datagram(stream, choices, queue_pair->number());
  channels::DatagramReceiver receiver{*device, [](const wire::Gid&) { return true; }};
  receiver.start(stream, {.mpa_parameters = {.crc = false}});
  for (std::size_t turns = 0; receiver.run(false).end == channels::StreamUser::Report::End::none;)
    require(++turns <= stream.bytes.size(), "each turn reads, until the stream ends");

  require(queue_pair->attributes().qp_state == IBV_QPS_RTR, "no datagram fails a queue pair");
  completions->poll(16, [&](const core::WorkCompletion& completion) {
    require(completion.status == Status::success && completion.length <= kRoom,
            "a datagram fits its receive");
    wire::GlobalRoute::Grh grh;
    std::copy_n(memory.begin() + kRoom, grh.size(), grh.begin());
    require(wire::GlobalRoute::from_grh(grh).has_value(), "its GRH can be answered");
  });
  std::fill_n(memory.begin() + kRoom, kRoom, std::byte{});
  require(memory == decltype(memory){}, "nothing lands outside a receive");
}

}  // namespace

void fuzz_roce(Bytes input) {
  Choices choices{input};
  switch (choices.up_to(4)) {
    case 0: return check_datagram_stream(choices);
    case 1: return check_round_trip<connect::Hello>(choices.bytes(choices.usually(50U, 4)));
    case 2: return check_round_trip<connect::Acceptance>(choices.bytes(choices.usually(9U, 4)));
    case 3: return check_round_trip<wire::PortQuery>(choices.rest());
    default: return check_call_message(choices.rest());
  }
}

}  // namespace iwarp::fuzz
