// What an initiator sends to a peer that may be another stack.
#include "tests/transport/core/pair.hpp"
#include "transport/channels/iwarp/channel.hpp"
#include "transport/wire/control.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::test {
namespace {

struct RecordingStream final : link::ByteStream {
  Received read(MutableBytes /*buffer*/) override { return {}; }
  std::size_t write(std::span<const iovec> pieces) override {
    std::vector<std::byte>& bytes = writes.emplace_back();
    for (const iovec& piece : pieces) {
      const auto* begin = static_cast<const std::byte*>(piece.iov_base);
      bytes.insert(bytes.end(), begin, begin + piece.iov_len);
    }
    return bytes.size();
  }
  std::size_t segment_size() const override { return 1460; }

  std::vector<std::vector<std::byte>> writes;
};

// Any later, siw's program may be sending, and siw then terminates an empty Read.
TEST(Greeting, HasItsEmptyReadInTheSameWriteAsTheRtr) {
  RecordingStream stream;
  const Side side{Shape{}};
  const auto channel =
      channels::IwarpChannel::attach(*side.queue_pair, core::QueuePair::Connected::by_manager);
  channel->start(stream,
                 {.mpa_parameters = {.crc = true, .rtr = cm::Rtr::write, .ird = 1, .ord = 1},
                  .peer = channels::Peer::unknown,
                  .greets = true});
  channel->detach(channels::IwarpChannel::DetachMode::drop_queued);

  ASSERT_EQ(stream.writes.size(), 1);
  const MutableBytes bytes = stream.writes[0];
  const wire::Fpdu rtr = wire::parse_fpdu({}, bytes);
  const wire::Segment read =
      wire::parse_segment(wire::parse_fpdu({}, bytes.subspan(rtr.size)).ulpdu);
  EXPECT_EQ(read.header.opcode, wire::Opcode::read_request);
  EXPECT_TRUE(wire::is_control(read));
}

}  // namespace
}  // namespace iwarp::test
