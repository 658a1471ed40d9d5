// TCP by a kernel socket. The steps that the kernel hides are fed in when they become known, as
// inferred.
#pragma once

#include <optional>

#include "transport/link/keepalive.hpp"
#include "transport/link/port_mapper.hpp"
#include "transport/link/tcp.hpp"
#include "transport/link/tcp_stream.hpp"

namespace iwarp::link {

class KernelTcp final : public Tcp {
 public:
  KernelTcp(User& user, Socket socket, Keepalive keepalive, PortSpace port_space = PortSpace::tcp)
      : user_{user},
        stream_{std::in_place, std::move(socket)},
        keepalive_{keepalive},
        port_space_{port_space} {}

  void open_actively(const SocketOptions& options) override { options_ = options; }
  void open_passively(const std::optional<cm::TcpSegment>& syn) override;
  void watch_socket() override;

  bool advance() override;
  std::optional<cm::Time> deadline() const override;
  bool skip_to_end() override;
  bool peer_has_hung_up() const override;
  bool is_draining() override;

  ByteStream& stream() override { return *stream_; }
  std::size_t segment_size() const { return stream_->segment_size(); }
  std::size_t unsent() const { return stream_ ? stream_->unsent() : 0; }
  void unread(Bytes bytes) override { stream_->unread(bytes); }

  void send_syn() override;
  // The kernel has sent these already.
  void send_syn_ack() override {}
  void send_ack() override {}
  void send_frame(Bytes frame) override;
  void send_fin() override { fin_is_due_ = true; }
  void send_rst() override;
  void follow(const cm::Step& step) override;

 private:
  Address peer() const;
  void connect();
  bool advance_lookup();
  bool advance_connecting();
  bool advance_offloaded();
  bool advance_closing();
  bool peer_has_stopped_reading();
  bool feed_end();
  bool feed(cm::Input input) { return user_.feed(input, Evidence::seen); }
  bool infer(cm::Input input) { return user_.feed(input, Evidence::inferred); }
  void hold_port();
  void renew_socket();

  User& user_;
  SocketOptions options_;
  std::optional<TcpStream> stream_;  // empty once CLOSED
  Keepalive keepalive_;
  PortSpace port_space_;
  std::unique_ptr<PortLookup> lookup_;  // the first part of SYN_SENT, outside TCP's space
  std::uint16_t tcp_port_ = 0;          // of the peer
  bool attempted_ = false;              // the socket has been used for a connect
  std::optional<cm::Time> look_again_at_;
  std::optional<std::size_t> held_up_;  // at the last look
  std::size_t unacknowledged_ = 0;      // when is_draining() was last called
  bool closed_first_ = false;           // no FIN had been read when ours left
  bool fin_is_due_ = false;             // it waits for the bytes before it
};

}  // namespace iwarp::link
