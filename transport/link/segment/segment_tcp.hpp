// TCP by the connection manager itself, on a raw socket, so that every step is seen. At OFFLOADED
// it hands the connection to a KernelTcp, and from then on only passes calls on.
#pragma once

#include <atomic>
#include <optional>

#include "cm/tcp_endpoint.hpp"
#include "transport/link/kernel_tcp.hpp"
#include "transport/link/segment/demultiplexer.hpp"

namespace iwarp::link {

class SegmentTcp final : public Tcp, private ByteStream {
 public:
  // `socket` is an initiator's bound one, or a held one from a SegmentListener.
  SegmentTcp(User& user, Socket socket, cm::Duration patience, Keepalive keepalive)
      : user_{user}, socket_{std::move(socket)}, patience_{patience}, keepalive_{keepalive} {}

  void open_actively(const SocketOptions& /*options*/) override { tos_ = socket_.tos(); }
  void open_passively(const std::optional<cm::TcpSegment>& syn) override;
  void watch_socket() override;

  bool advance() override;
  std::optional<cm::Time> deadline() const override;
  bool skip_to_end() override;
  bool peer_has_hung_up() const override;

  bool is_draining() override { return kernel_ && kernel_->is_draining(); }

  ByteStream& stream() override { return *this; }
  void unread(Bytes bytes) override;

  void send_syn() override;
  void send_syn_ack() override;
  void send_ack() override;
  void send_frame(Bytes frame) override;
  void send_fin() override;
  void send_rst() override;
  void follow(const cm::Step& step) override;

 private:
  Received read(MutableBytes buffer) override;
  std::size_t write(std::span<const iovec> pieces) override;
  std::size_t segment_size() const override;
  std::size_t unsent_of_written() const override { return kernel_ ? kernel_->unsent() : 0; }

  // Runs `action`, and fails the connection at the next advance() if a system call does.
  template <typename Action>
  void attempt(Action action);
  void start_endpoint(cm::SequenceNumber initial_sequence, std::uint16_t mss);
  void guard_port(Socket bound);
  void hold();
  void replace_socket(Socket socket);
  bool take_packet();
  void take_error(const Packet& packet);
  void transmit_due();
  // Every segment for the peer passes through here.
  void transmit(cm::SegmentKind kind, const cm::TcpSegment& segment);
  void hand_over();
  void pass_on(const std::deque<Packet>& packets);
  void release();

  User& user_;
  Socket socket_;  // keeps the kernel from answering the peer
  cm::Duration patience_;
  Keepalive keepalive_;  // for the KernelTcp
  std::uint8_t tos_ = 0;
  std::optional<int> failure_;
  std::optional<cm::TcpSegment> first_syn_;  // a responder's, until the node has had it
  std::unique_ptr<Flow> flow_;
  std::optional<cm::TcpEndpoint> endpoint_;  // one for each attempt
  bool is_closing_ = false;
  std::optional<KernelTcp> kernel_;          // after the hand-over
  std::atomic<bool> is_handed_over_{false};  // for a thread that posts, and lacks the link's lock
};

}  // namespace iwarp::link
