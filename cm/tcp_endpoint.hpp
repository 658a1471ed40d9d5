// One end of a TCP connection, for the few hundred bytes that cross it before the hand-over. It
// keeps the sequence numbers and the retransmission timer; the state is the node's. Segments and
// the time go in; inputs for the node, segments and a deadline come out.
#pragma once

#include <optional>
#include <vector>

#include "cm/context.hpp"
#include "cm/segment.hpp"

namespace iwarp::cm {

// `frame` is any that carries bytes: an MPA frame, or a Terminate.
enum class SegmentKind : std::uint8_t { syn, syn_ack, ack, frame, fin, rst };

// The clock of the timestamp option.
std::uint32_t timestamp_at(Time now);

class TcpEndpoint {
 public:
  // All that the peer may send before the hand-over: the window's right edge never moves.
  static constexpr std::uint16_t kReceiveBudget = 65535;
  static constexpr std::uint8_t kWindowScale = 8;

  struct Setup {
    std::uint16_t local_port = 0;
    std::uint16_t remote_port = 0;
    SequenceNumber initial_sequence;
    std::uint16_t mss = 0;
    // The first retransmission comes after a tenth of this, or a second if that is less.
    Duration patience{};
  };
  struct Outgoing {
    SegmentKind kind{};
    TcpSegment segment;  // its payload is valid until the next write()
  };
  // One direction's bytes, from the first on.
  struct History {
    SequenceNumber first;
    Bytes bytes;
    std::size_t done = 0;  // acknowledged by the peer, or read here
    std::uint32_t window = 0;

    SequenceNumber end() const { return first + std::ssize(bytes); }
  };

  explicit TcpEndpoint(const Setup& setup);

  // What the segment means to the node: syn, syn_ack, rst, or ack once our SYN or FIN is
  // acknowledged. Its bytes and its FIN wait for read() and take_fin().
  std::optional<Input> receive(const TcpSegment& segment, Time now);
  // Whether an ICMP error that quotes this number can be about us (RFC 5927 section 4.1).
  bool is_in_flight(SequenceNumber sequence) const;

  std::size_t read(MutableBytes buffer);
  void unread(std::size_t size) { read_ -= size; }
  void discard_input() { read_ = received_.size(); }
  // The peer's FIN, without its bytes. It is not acknowledged until it is taken.
  const std::optional<TcpSegment>& waiting_fin() const { return waiting_fin_; }
  bool is_at_end() const { return waiting_fin_ && read_ == received_.size(); }
  void take_fin();

  // These only make segments due. A SYN is a SYN-ACK once the peer's has been received.
  void send_syn();
  void send_ack() { ack_is_due_ = true; }
  void write(Bytes bytes) { written_.insert(written_.end(), bytes.begin(), bytes.end()); }
  void send_fin() { is_closing_ = true; }
  void send_rst();

  // The next segment that is due, retransmissions included.
  std::optional<Outgoing> poll(Time now);
  std::optional<Time> deadline() const { return retransmit_at_; }

  // These need the peer's SYN, whose options are the ones agreed.
  const TcpSegment& peer_syn() const { return *peer_syn_; }
  std::size_t segment_size() const;
  History sent() const;
  History received() const;

 private:
  std::optional<Input> receive_first(const TcpSegment& segment);
  std::optional<Input> receive_repeated_syn(const TcpSegment& segment);
  bool is_in_window(const TcpSegment& segment) const;
  bool take_acknowledgement(const TcpSegment& segment, Time now);
  void take_text(const TcpSegment& segment);
  void refuse(const TcpSegment& segment);

  TcpSegment header(std::int64_t offset, Time now) const;
  Outgoing make_syn(Time now) const;
  std::optional<Outgoing> next_in_sequence(Time now) const;

  std::int64_t end_of_text() const { return 1 + std::ssize(written_); }
  std::int64_t room() const { return kReceiveBudget - std::ssize(received_); }
  SequenceNumber expected() const;

  Setup setup_;
  bool has_ended_ = false;  // by a reset from either side

  // Sending. Offsets count from the initial sequence number: the SYN is 0 and the first byte 1.
  bool is_open_ = false;
  std::vector<std::byte> written_;
  bool is_closing_ = false;
  std::int64_t acknowledged_ = 0;  // SND.UNA
  std::int64_t highest_ = 0;       // SND.NXT
  std::int64_t next_ = 0;          // falls back to retransmit
  std::uint32_t peer_window_ = 0;
  unsigned retransmissions_ = 0;
  std::optional<Time> retransmit_at_;
  bool ack_is_due_ = false;
  std::optional<TcpSegment> due_reset_;

  // Receiving.
  std::optional<TcpSegment> peer_syn_;
  std::vector<std::byte> received_;
  std::size_t read_ = 0;
  std::optional<TcpSegment> waiting_fin_;
  bool fin_is_taken_ = false;
  std::uint32_t recent_timestamp_ = 0;
};

}  // namespace iwarp::cm
