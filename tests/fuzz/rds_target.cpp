// RDS: any bytes into the codecs, and a hostile peer's greetings and frames into a session.

#include "tests/cm/hex.hpp"
#include "tests/fuzz/choices.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "transport/rds/protocol/session.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"

namespace iwarp::fuzz {
namespace {

void check_rds_codecs(Bytes bytes) {
  for (const auto family : {Address::Family::ipv4, Address::Family::ipv6}) {
    const auto greeting = rds::Greeting::parse(bytes, family);
    require(!greeting || rds::Greeting::parse(greeting->emit(), family) == greeting,
            "a greeting that is emitted is parsed back as it was");
  }
  if (const auto rejection = rds::parse_rejection(bytes)) {
    require(std::ranges::equal(rds::emit_rejection(*rejection), bytes.first(4)),
            "a rejection is its four bytes");
  }
  if (bytes.size() >= rds::kHeaderSize) {
    std::array<std::byte, rds::kHeaderSize> emitted{};
    rds::Header::parse(bytes).emit(emitted);
    require(rds::Header::has_good_checksum(emitted) &&
                rds::Header::parse(emitted) == rds::Header::parse(bytes),
            "a header that is emitted is parsed back as it was");
  }
  if (const auto snapshot = rds::decode_snapshot(bytes)) {
    const test::Buffer encoded = rds::encode_snapshot(*snapshot);
    const auto again = rds::decode_snapshot(encoded);
    require(encoded.size() <= bytes.size() && again && rds::encode_snapshot(*again) == encoded,
            "a snapshot that is encoded is decoded as it was");
  }
}

// A message's bytes follow from their place in it.
Bytes message_bytes(std::size_t offset, std::size_t size) {
  static const test::Buffer kBytes = test::pattern(rds::kMaxFrameSize + 251);
  return Bytes{kBytes}.subspan(offset % 251, size);
}

class RdsTrial {
 public:
  explicit RdsTrial(Choices& choices) : choices_{choices} {}

  void take_turn() {
    if (!is_connected_) connect();
    switch (choices_.up_to(11)) {
      case 0: send(); break;
      case 1: read(); break;
      case 2: use_session(); break;
      case 3: receive(choices_.bytes(choices_.up_to(63))); break;
      default: receive_message(); break;
    }
    if (is_connected_ && !choices_.one_in(4)) take_output();
    require(port_.receive_queued < kOptions.receive_buffer + kOptions.overdraft + kLongestFootprint,
            "a peer's messages take bounded memory");
  }

  void finish() {
    session_.cancel(port_, std::nullopt);
    host_.take_in_doubt(port_);
    require(port_.unacknowledged == 0 && port_.send_queued == 0 && !session_.has_messages(),
            "all that was charged to a send buffer is given back");
    while (!port_.received.empty()) read();
    require(port_.receive_queued == 0 && host_.map().is_empty(), "an empty port is not congested");
  }

 private:
  static constexpr std::uint16_t kPort = 2;
  static constexpr std::uint32_t kReceives = 8;
  static constexpr std::size_t kLongestFootprint = rds::kMaxMessageSize;
  static constexpr std::size_t kRarely = 32;
  static constexpr rds::SocketOptions kOptions{16384, 8192, 8192};
  static constexpr Address kOurs{Address::Family::ipv4, {192, 0, 2, 1}, rds::kDefaultNodePort};
  static constexpr Address kTheirs{Address::Family::ipv4, {192, 0, 2, 2}, rds::kDefaultNodePort};

  void connect() {
    const rds::Greeting theirs{.sender = kTheirs,
                               .receiver = kOurs,
                               .ack = choose_ack(),
                               .credits = choices_.usually(kReceives, 8),
                               .incarnation = choices_.one_in(8) ? ++incarnation_ : incarnation_};
    const test::Buffer bytes = theirs.emit();
    unspent_credits_ = theirs.credits;
    ungranted_ = 0;
    if (choices_.flag()) {
      session_.request(kReceives);
      is_connected_ = !session_.accepted(bytes, kReceives);
    } else if (const auto request = rds::Greeting::parse(bytes, Address::Family::ipv4)) {
      session_.accept(*request, kReceives);
      is_connected_ = true;
    }
    if (!is_connected_) session_.disconnected();
  }

  std::uint64_t choose_ack() {
    const std::uint64_t last_sent = session_.next_tx() - 1;
    return choices_.usually(last_sent - std::min(last_sent, choices_.up_to(3)), kRarely);
  }

  void send() {
    const auto to = choices_.among<std::uint16_t>({kPort, rds::kPingPort, 3});
    if (!port_.can_send() || session_.is_congested(to)) return;
    const auto size = choices_.among<std::size_t>({10, 0, 16384, 16385, 33000});
    session_.send(port_, to, test::Buffer(size));
  }

  void read() {
    if (port_.received.empty()) return;
    std::array<std::byte, 64> start{};
    const std::size_t size = std::min(host_.read(port_, start).size, start.size());
    require(has_sent_stray_bytes_ ||
                std::ranges::equal(Bytes{start}.first(size), message_bytes(0, size)),
            "a message is delivered as it was sent");
  }

  void use_session() {
    switch (choices_.up_to(6)) {
      case 0: session_.cancel(port_, choices_.flag() ? std::optional{kPort} : std::nullopt); break;
      case 1: session_.demand_ack(); break;
      case 2: session_.acknowledge_now(); break;
      case 3: session_.probe(); break;
      case 4: session_.say_goodbye(); break;
      case 5: session_.forget_congestion(); break;
      default: disconnect(); break;
    }
  }

  void disconnect() {
    session_.disconnected();
    is_connected_ = false;
  }

  rds::Header choose_header() {
    if (choices_.one_in(4)) return {.length = rds::CongestionMap::kSize, .congestion_map = true};
    if (choices_.one_in(4)) return {.ack_required = choices_.flag(), .closing = choices_.flag()};
    return {.sequence = choices_.usually(session_.next_rx(), 8),
            .length = choices_.usually(choices_.among({10U, 0U, 16384U, 16385U, 33000U}), kRarely),
            .source_port = choices_.among<std::uint16_t>({kPort, rds::kPingPort, 3}),
            .destination_port = choices_.among<std::uint16_t>({kPort, kPort, rds::kPingPort, 3}),
            .ack_required = choices_.flag()};
  }

  // All its fragments, or only the first few.
  void receive_message() {
    rds::Header header = choose_header();
    std::size_t offset = 0;
    do {
      header.ack = choose_ack();
      const auto due = static_cast<std::uint8_t>(choices_.flag() ? 0 : std::min(ungranted_, 255U));
      header.credits = choices_.usually(due, kRarely);
      const std::size_t size = std::min(header.length - offset, rds::kFragmentSize);
      test::Buffer frame(rds::kHeaderSize + size);
      header.emit(frame);
      if (!header.congestion_map) {
        std::ranges::copy(message_bytes(offset, size), frame.begin() + rds::kHeaderSize);
      } else if (offset == 0) {
        frame[rds::kHeaderSize] = std::byte{choices_.any<std::uint8_t>()};
      }
      if (choices_.one_in(kRarely)) frame.resize(choices_.up_to(frame.size() + 4));
      receive_frame(frame);
      offset += size;
    } while (offset < header.length && is_connected_ && !choices_.one_in(kRarely));
  }

  void receive(Bytes bytes) {
    has_sent_stray_bytes_ = true;
    receive_frame(test::copy_of(bytes));
  }

  void receive_frame(const test::Buffer& frame) {
    const std::size_t queued = port_.received.size();
    const std::uint64_t last = session_.next_rx() - 1;
    const bool was_up = session_.is_up();
    if (session_.receive(frame)) {
      require(port_.received.size() == queued, "a frame that is refused delivers nothing");
      disconnect();
      return;
    }
    require(!was_up || port_.received.size() == queued || port_.received.back().sequence > last,
            "no message is delivered twice");
    const std::uint8_t granted = rds::Header::parse(frame).credits;
    require(granted <= ungranted_, "a peer grants only what was spent");
    ungranted_ -= granted;
    unspent_credits_ += granted;
    session_.reposted(1);
  }

  void take_output() {
    std::array<std::byte, rds::kMaxFrameSize> frame;
    for (int frames = 0; session_.emit(frame) != 0; ++frames, ++ungranted_) {
      require(frames < 10'000, "a session comes to rest");
      require(unspent_credits_-- != 0, "each frame has a receive to land in");
      require(rds::Header::has_good_checksum(frame), "our checksums are right");
      require(rds::Header::parse(frame).ack == session_.next_rx() - 1,
              "what is acknowledged is what was taken");
    }
  }

  Choices& choices_;
  rds::Host host_{kOurs};
  rds::Port& port_ = host_.bind(kPort, kOptions);
  rds::Session session_{host_, kTheirs, 1};
  bool is_connected_ = false;
  bool has_sent_stray_bytes_ = false;
  std::uint32_t incarnation_ = 1;
  // Of the peer's receives.
  std::uint32_t unspent_credits_ = 0;
  std::uint32_t ungranted_ = 0;
};

}  // namespace

void fuzz_rds(Bytes input) {
  check_rds_codecs(input);
  Choices choices{input};
  RdsTrial trial{choices};
  while (!choices.are_spent()) trial.take_turn();
  trial.finish();
}

}  // namespace iwarp::fuzz
