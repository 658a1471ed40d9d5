// TCP segments: any bytes into the codec, and any segments into an endpoint.

#include "cm/tcp_endpoint.hpp"
#include "tests/cm/hex.hpp"
#include "tests/fuzz/choices.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"

namespace iwarp::fuzz {
namespace {

using cm::SequenceNumber;
using cm::TcpEndpoint;
using cm::TcpSegment;

auto fields_of(const TcpSegment& segment) {
  const auto timestamps = segment.timestamps.value_or(TcpSegment::Timestamps{});
  return std::tuple{segment.source_port, segment.destination_port,
                    segment.sequence,    segment.acknowledgement,
                    segment.syn,         segment.fin,
                    segment.rst,         segment.window,
                    segment.mss,         segment.window_scale,
                    timestamps.value,    segment.timestamps.has_value(),
                    timestamps.echo,     segment.sack_permitted};
}

void check_segment_round_trip(const TcpSegment& segment) {
  static const Address kSource = Address::parse("192.0.2.1:1");
  static const Address kDestination = Address::parse("192.0.2.2:2");
  const test::Buffer emitted = segment.emit(kSource, kDestination);
  require(cm::has_plausible_checksum(emitted, kSource, kDestination), "our checksums are right");
  const auto parsed = TcpSegment::parse(emitted);
  require(parsed && fields_of(*parsed) == fields_of(segment) &&
              std::ranges::equal(parsed->payload, segment.payload),
          "a segment that is emitted is parsed back as it was");
}

// Every byte that either side sends follows from its sequence number.
Bytes text_at(SequenceNumber sequence, std::size_t size) {
  constexpr std::size_t kPeriod = std::size_t{1} << 16;
  static const test::Buffer kText = test::join(test::pattern(kPeriod), test::pattern(kPeriod));
  return Bytes{kText}.subspan(sequence.value % kPeriod, size);
}

class TcpTrial {
 public:
  explicit TcpTrial(Choices& choices)
      : choices_{choices},
        ours_{choices.among({0xFFFFFFF0U, 0x7FFFFFF0U, 0U})},
        endpoint_{{.initial_sequence = ours_,
                   .mss = choices.among<std::uint16_t>({1460, TcpSegment::kSmallestMss}),
                   .patience = std::chrono::seconds{10}}},
        peer_next_{choices.among({0U, 0xFFFFFFF0U, 0x7FFFFFF0U})},
        our_next_{ours_} {
    if (choices.flag()) endpoint_.send_syn();
  }

  void take_turn() {
    switch (choices_.up_to(11)) {
      case 0: now_ = endpoint_.deadline().value_or(now_); break;
      case 1: write(); break;
      case 2: read(); break;
      case 3: close(); break;
      case 4: receive_bytes(); break;
      default: receive(choose_segment()); break;
    }
    check_what_is_due();
  }

 private:
  // Near what the endpoint expects.
  TcpSegment choose_segment() {
    TcpSegment segment{.sequence = {choices_.usually(peer_next_.value, 4)},
                       .syn = choices_.one_in(16) == has_syn_,
                       .fin = choices_.one_in(16),
                       .rst = choices_.one_in(32),
                       .window = choices_.among<std::uint16_t>({65535, 0, 1, 100})};
    if (!choices_.one_in(8)) segment.acknowledgement = {choices_.usually(our_next_.value, 4)};
    if (choices_.flag()) segment.timestamps = {.value = choices_.any<std::uint8_t>()};
    if (segment.syn && choices_.flag()) segment.mss = choices_.any<std::uint16_t>();
    if (segment.syn && choices_.flag()) segment.window_scale = choices_.up_to<std::uint8_t>(14);
    const std::size_t size = choices_.one_in(32) ? choices_.up_to(65535) : choices_.up_to(15);
    segment.payload = text_at(segment.sequence, size);
    return segment;
  }

  void receive_bytes() {
    // A copy, so that the sanitizer knows where it ends.
    const test::Buffer bytes = test::copy_of(choices_.bytes(choices_.up_to(80)));
    std::optional<TcpSegment> segment = TcpSegment::parse(bytes);
    if (!segment) return;
    require(segment->payload.size() == bytes.size() - std::min(bytes.size(), segment->header_size),
            "the payload is what follows the header");
    require(segment->window_scale.value_or(0) <= 14, "a window scale is at most 14");
    check_segment_round_trip(*segment);
    segment->payload = text_at(segment->sequence, segment->payload.size());
    receive(*segment);
  }

  void receive(const TcpSegment& segment) {
    const std::optional<cm::Input> input = endpoint_.receive(segment, now_);
    require(!has_ended_ || !input, "nothing is reported after a reset");
    has_ended_ |= input == cm::Input::rst;
    has_syn_ |= input == cm::Input::syn || input == cm::Input::syn_ack;
    if (input == cm::Input::syn) endpoint_.send_syn();
    if (!has_syn_) return;
    const TcpEndpoint::History received = endpoint_.received();
    require(received.bytes.size() <= TcpEndpoint::kReceiveBudget, "a peer's bytes are bounded");
    require(endpoint_.sent().done <= written_, "only what was written is acknowledged");
    peer_next_ = received.end() + (has_taken_fin_ ? 1 : 0);
  }

  void write() {
    if (is_closing_ || written_ > 1000) return;
    const std::size_t size = choices_.up_to(255);
    endpoint_.write(text_at(ours_ + static_cast<std::int64_t>(1 + written_), size));
    written_ += size;
  }

  void read() {
    if (!has_syn_) return;
    test::Buffer buffer(choices_.among<std::size_t>({1024, 1, 7, 65536}));
    const std::size_t size = endpoint_.read(buffer);
    const Bytes expected =
        text_at(endpoint_.received().first + static_cast<std::int64_t>(read_), size);
    require(std::memcmp(buffer.data(), expected.data(), size) == 0,
            "each byte is read once, in the order of its sequence number");
    require(size == 0 || !has_taken_fin_, "nothing comes after the FIN");
    read_ += size;
    if (!endpoint_.is_at_end()) return;
    require(!std::exchange(has_taken_fin_, true), "there is one FIN");
    endpoint_.take_fin();
    peer_next_ = peer_next_ + 1;
  }

  void close() {
    is_closing_ = true;
    endpoint_.send_fin();
    if (!choices_.one_in(8)) return;
    endpoint_.send_rst();
    has_ended_ = true;
  }

  void check_what_is_due() {
    for (std::size_t count = 0; const auto due = endpoint_.poll(now_); ++count) {
      require(count < written_ + 4, "one input causes only so many segments");
      const TcpSegment& segment = due->segment;
      if (segment.rst) continue;
      require(!has_ended_, "nothing but a reset follows a reset");
      require(!segment.acknowledgement || *segment.acknowledgement == peer_next_,
              "what is acknowledged is what has come in order");
      const SequenceNumber end = segment.sequence + segment.length();
      require(end - ours_ <= static_cast<std::int64_t>(written_) + (is_closing_ ? 2 : 1),
              "only what was written is sent");
      require(
          std::ranges::equal(segment.payload, text_at(segment.sequence, segment.payload.size())),
          "each byte is sent under its own number");
      require(segment.payload.empty() || segment.payload.size() <= endpoint_.segment_size(),
              "a segment fits the MSS");
      if (segment.syn) check_segment_round_trip(segment);
      if (end - our_next_ > 0) our_next_ = end;
    }
    require(endpoint_.deadline().value_or(cm::Time::max()) > now_, "a deadline lies ahead");
  }

  Choices& choices_;
  SequenceNumber ours_;
  TcpEndpoint endpoint_;
  SequenceNumber peer_next_;
  SequenceNumber our_next_;
  cm::Time now_{};
  std::size_t written_ = 0;
  std::size_t read_ = 0;
  bool has_syn_ = false;
  bool has_taken_fin_ = false;
  bool is_closing_ = false;
  bool has_ended_ = false;
};

}  // namespace

void fuzz_tcp(Bytes input) {
  Choices choices{input};
  for (TcpTrial trial{choices}; !choices.are_spent();) trial.take_turn();
}

}  // namespace iwarp::fuzz
