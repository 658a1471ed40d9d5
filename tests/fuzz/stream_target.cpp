// The FPDU stream of a hostile peer into a real queue pair and its registered memory.
//
// STags are unpredictable and CRCs unforgiving, so the input does not spell the stream out. It
// chooses messages that are nearly right, and then damages them before or after framing.

#include "tests/fuzz/application.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::fuzz {
namespace {

using core::Use;
using test::Buffer;
using wire::Opcode;

// One direction's bytes, and how far they have been read as FPDUs.
struct Tape {
  Buffer bytes;
  wire::Framing framing;
  bool is_broken = false;

  std::optional<Buffer> next_ulpdu() {
    if (is_broken) return std::nullopt;
    const wire::Fpdu fpdu = wire::parse_fpdu(framing, std::span{bytes}.subspan(framing.offset));
    is_broken = fpdu.violation.has_value();
    if (fpdu.size == 0 || is_broken) return std::nullopt;
    framing.offset += fpdu.size;
    return test::copy_of(fpdu.ulpdu);
  }
};

struct MemoryStream final : link::ByteStream {
  Received read(MutableBytes buffer) override {
    const std::size_t size = std::min({buffer.size(), in.bytes.size() - taken, piece_size});
    std::ranges::copy(Bytes{in.bytes}.subspan(taken, size), buffer.begin());
    taken += size;
    return {.size = size, .ended = has_ended && taken == in.bytes.size()};
  }

  std::size_t write(std::span<const iovec> pieces) override {
    const std::size_t before = room;
    for (const iovec& piece : pieces) {
      const auto* begin = static_cast<const std::byte*>(piece.iov_base);
      const std::size_t size = std::min(piece.iov_len, room);
      out.bytes.insert(out.bytes.end(), begin, begin + size);
      room -= size;
    }
    return before - room;
  }

  std::size_t segment_size() const override { return 536; }

  Tape in;
  Tape out;
  std::size_t taken = 0;
  std::size_t piece_size = SIZE_MAX;
  std::size_t room = 0;
  bool has_ended = false;
};

cm::MpaParameters choose_mpa_parameters(Choices& choices) {
  return {.role = choices.flag() ? cm::Role::responder : cm::Role::initiator,
          .crc = choices.flag(),
          .send_markers = choices.flag(),
          .receive_markers = choices.flag(),
          .rtr = static_cast<cm::Rtr>(choices.up_to(3)),
          .ird = choices.among<std::uint16_t>({4, 0, 1, 128}),
          .ord = choices.among<std::uint16_t>({4, 0, 1, 128}),
          .ird_negotiated = choices.flag()};
}

class StreamTrial {
 public:
  explicit StreamTrial(Choices& choices) : choices_{choices}, application_{choices.flag()} {
    const cm::MpaParameters mpa_parameters = choose_mpa_parameters(choices);
    stream_.in.framing = {.crc = mpa_parameters.crc, .markers = mpa_parameters.receive_markers};
    stream_.out.framing = {.crc = mpa_parameters.crc, .markers = mpa_parameters.send_markers};
    const auto peer = application_.is_strict() ? channels::Peer::other
                                               : static_cast<channels::Peer>(choices.up_to(2));
    channel_->start(stream_, {.mpa_parameters = mpa_parameters,
                              .peer = peer,
                              .greets = peer != channels::Peer::other &&
                                        mpa_parameters.role == cm::Role::initiator});
  }

  bool is_over() const { return stream_.in.bytes.size() + stream_.out.bytes.size() > kMostBytes; }

  void take_turn() {
    switch (choices_.up_to(15)) {
      case 0: application_.post_receive(choices_, choices_.among({64U, 0U, 8U, 1500U})); break;
      case 1: application_.post_send(choices_, application_.memory(), 256); break;
      case 2: application_.memory().deregister_one(choices_); break;
      case 3: stream_.piece_size = choices_.among<std::size_t>({SIZE_MAX, 1, 13, 4099}); break;
      case 4: is_congested_ = !is_congested_; break;
      case 5: append(choices_.bytes(choices_.up_to(63))); break;
      case 6: send_ulpdu(test::copy_of(choices_.bytes(choices_.up_to(127)))); break;
      case 7: send_ulpdu(choose_control()); break;
      default: send_ulpdu(choose_ulpdu()); break;
    }
    application_.audit();
    // Otherwise the next FPDU arrives together with this one.
    if (!choices_.one_in(4)) run_device();
  }

  void finish() {
    stream_.has_ended = true;
    stream_.piece_size = SIZE_MAX;
    run_device();
    channel_->detach(channels::IwarpChannel::DetachMode::drop_queued);
    application_.audit();
    application_.require_all_complete();
    check_disclosures();
  }

 private:
  static constexpr std::size_t kMostBytes = 600'000;  // the receiver's buffer wraps before that
  static constexpr std::size_t kRarely = 16;

  // A Read or atomic of the device's that the peer has yet to answer in full.
  struct Asked {
    wire::ReadRequest read;
    std::uint32_t atomic_id = 0;
  };

  void append(Bytes bytes) {
    stream_.in.bytes.insert(stream_.in.bytes.end(), bytes.begin(), bytes.end());
  }

  void damage(Buffer& bytes) {
    while (!bytes.empty() && choices_.one_in(kRarely)) {
      // Counted from either end, where the headers and the CRC are.
      const std::size_t at = choices_.up_to(std::min<std::size_t>(bytes.size() - 1, 1023));
      std::byte& byte = bytes[choices_.flag() ? bytes.size() - 1 - at : at];
      byte ^= std::byte{choices_.any<std::uint8_t>()};
      if (choices_.one_in(8)) bytes.resize(at);
    }
  }

  void send_ulpdu(Buffer ulpdu) {
    damage(ulpdu);
    wire::Framing framing = stream_.in.framing;
    // No FPDU can begin out of line, as it would after stray bytes.
    stream_.in.bytes.resize((stream_.in.bytes.size() + 3) / 4 * 4);
    framing.offset = stream_.in.bytes.size();
    Buffer fpdu = wire::frame(framing, ulpdu);
    damage(fpdu);
    append(fpdu);
  }

  std::uint32_t choose_size() {
    if (choices_.one_in(64))
      return choices_.up_to<std::uint32_t>(65535 - wire::kUntaggedHeaderSize);
    return choices_.flag() ? choices_.any<std::uint8_t>() : choices_.among({0U, 8U, 32U, 600U});
  }

  RemoteAddress choose_target(Use use, std::uint32_t size) {
    return application_.memory().choose_target(choices_, use, size, 4);
  }

  Buffer choose_ulpdu() {
    wire::SegmentHeader header{.opcode = static_cast<Opcode>(choices_.up_to(11)),
                               .last = !choices_.one_in(4)};
    const Buffer payload = choose_payload(header);
    if (!wire::is_tagged(header.opcode)) {
      const wire::Queue queue = wire::queue_of(header.opcode);
      std::uint32_t& messages = messages_sent_.at(static_cast<std::size_t>(queue));
      header.msn = messages + 1;
      if (header.last) ++messages;
      if (queue == wire::Queue::send) {
        header.offset = send_offset_;
        send_offset_ = header.last ? 0 : send_offset_ + payload.size();
      }
    }
    wire::SegmentHeader::Buffer buffer;
    const Bytes bytes = header.emit(buffer);
    Buffer ulpdu(bytes.size() + payload.size());
    std::ranges::copy(payload, std::ranges::copy(bytes, ulpdu.begin()).out);
    return ulpdu;
  }

  Buffer choose_control() {
    using Kind = wire::Control::Kind;
    const Kind kind = choices_.among({Kind::acknowledgement, Kind::greeting, Kind::not_ready,
                                      Kind::ready, Kind::immediate_follows, Kind::stopped});
    const std::uint64_t value = kind == Kind::greeting ? wire::kGreeting : choices_.up_to(31);
    wire::SegmentHeader::Buffer buffer;
    return test::copy_of(wire::Control{kind, choices_.usually(value, kRarely)}.emit().emit(buffer));
  }

  Buffer choose_payload(wire::SegmentHeader& header) {
    switch (header.opcode) {
      case Opcode::read_request: return choose_read_request();
      case Opcode::atomic_request: return choose_atomic_request();
      case Opcode::read_response: return choose_read_response(header);
      case Opcode::atomic_response:
        return test::copy_of(wire::AtomicResponse{.id = take_asked().atomic_id}.emit());
      case Opcode::immediate:
      case Opcode::immediate_solicited:
        return test::hex(choices_.flag() ? "01020304 53454e44" : "01020304 00000000");
      case Opcode::terminate: return choose_terminate();
      default: break;
    }
    const std::uint32_t size = choose_size();
    if (header.opcode == Opcode::write || wire::invalidates(header.opcode)) {
      const RemoteAddress target = choose_target(Use::remote_write, size);
      header.stag = target.stag;
      header.offset = target.address;
      if (header.opcode != Opcode::write) header.offset = 0;
    }
    return filler(size);
  }

  // No area holds this byte at first.
  static Buffer filler(std::size_t size) { return Buffer(size, std::byte{0xFE}); }

  Buffer choose_read_request() {
    const std::uint32_t size = choices_.usually(choose_size(), kRarely);
    const RemoteAddress source = choose_target(Use::remote_read, size);
    return test::copy_of(
        wire::ReadRequest{.size = size, .source_stag = source.stag, .source_offset = source.address}
            .emit());
  }

  Buffer choose_atomic_request() {
    using Kind = wire::AtomicRequest::Operation;
    const RemoteAddress target = choose_target(Use::remote_atomic, 8);
    return test::copy_of(
        wire::AtomicRequest{.operation = choices_.flag() ? Kind::compare_swap : Kind::fetch_add,
                            .stag = target.stag,
                            .offset = target.address,
                            .data = 0x0101010101010101,
                            .data_mask = choices_.usually(~std::uint64_t{0}, 2),
                            .compare_mask = choices_.usually(std::uint64_t{0}, 2)}
            .emit());
  }

  Buffer choose_read_response(wire::SegmentHeader& header) {
    wire::ReadRequest read = take_asked().read;
    const std::uint32_t size = header.last ? read.size : read.size / 2;
    header.stag = read.sink_stag;
    header.offset = read.sink_offset;
    read.sink_offset += size;
    read.size -= size;
    if (!header.last) asked_.push_front({read});
    return filler(choices_.one_in(kRarely) ? size + choices_.up_to(8) : size);
  }

  Buffer choose_terminate() {
    const wire::Violation violation{choices_.up_to<std::uint8_t>(2),
                                    choices_.up_to<std::uint8_t>(2),
                                    choices_.up_to<std::uint8_t>(9)};
    const Buffer ulpdu = wire::emit_terminate(violation, last_seen_);
    return test::copy_of(Bytes{ulpdu}.subspan(wire::kUntaggedHeaderSize));
  }

  Asked take_asked() {
    if (asked_.empty()) return {};
    const Asked asked = asked_.front();
    asked_.pop_front();
    return asked;
  }

  void run_device() {
    stream_.room = is_congested_ ? choices_.up_to(63) : SIZE_MAX;
    // Small pieces leave a long message for later turns.
    for (int reads = 0; reads < 64; ++reads) {
      const std::size_t before = stream_.taken;
      const bool more = channel_->run(stream_.has_ended).more;
      if (!more && stream_.taken == before) break;
    }
    application_.audit();
    while (auto ulpdu = stream_.out.next_ulpdu()) take_output(std::move(*ulpdu));
    require(!stream_.out.is_broken, "the device frames what it sends correctly");
  }

  void take_output(Buffer ulpdu) {
    const wire::Segment segment = wire::parse_segment(ulpdu);
    require(!segment.violation, "the device sends valid segments");
    require(!has_terminated_, "nothing follows a Terminate");
    const Opcode opcode = segment.header.opcode;
    has_terminated_ = opcode == Opcode::terminate;
    if (opcode == Opcode::read_request)
      asked_.push_back({*wire::ReadRequest::parse(segment.payload)});
    if (opcode == Opcode::atomic_request) {
      asked_.push_back({.atomic_id = wire::AtomicRequest::parse(segment.payload)->id});
    }
    if (opcode == Opcode::read_response) {
      if (std::exchange(is_between_responses_, segment.header.last)) responses_.emplace_back();
      responses_.back().insert(responses_.back().end(), segment.payload.begin(),
                               segment.payload.end());
    }
    last_seen_ = std::move(ulpdu);
  }

  // Damage decides what the peer really asked for, so that is read off the stream.
  std::optional<wire::ReadRequest> next_read_request() {
    while (const auto ulpdu = stream_.in.next_ulpdu()) {
      const wire::Segment segment = wire::parse_segment(*ulpdu);
      if (segment.violation) break;
      if (segment.header.opcode == Opcode::read_request) {
        return wire::ReadRequest::parse(segment.payload);
      }
    }
    return std::nullopt;
  }

  void check_disclosures() {
    for (const Buffer& response : responses_) {
      const std::optional<wire::ReadRequest> request = next_read_request();
      require(request && response.size() <= request->size, "a response is what was asked for");
      require(response.empty() || application_.memory().may_disclose(
                                      {request->source_offset, request->source_stag}, response),
              "no byte leaves from outside a region that grants it");
    }
  }

  Choices& choices_;
  MemoryStream stream_;
  Application application_;
  std::shared_ptr<channels::IwarpChannel> channel_ = application_.attach();
  bool is_congested_ = false;

  // The peer's view.
  std::array<std::uint32_t, wire::kQueueCount> messages_sent_{};
  std::size_t send_offset_ = 0;
  std::deque<Asked> asked_;
  std::vector<Buffer> responses_;
  bool is_between_responses_ = true;
  bool has_terminated_ = false;
  Buffer last_seen_;
};

}  // namespace

void fuzz_stream(Bytes input) {
  Choices choices{input};
  StreamTrial trial{choices};
  while (!choices.are_spent() && !trial.is_over()) trial.take_turn();
  trial.finish();
}

}  // namespace iwarp::fuzz
