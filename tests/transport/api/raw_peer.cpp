#include "tests/transport/api/raw_peer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>

#include "tests/transport/wire/reference_framer.hpp"

namespace iwarp::test {
namespace {

template <typename Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  checked(::setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

// Accepted sockets inherit these options.
Descriptor open_socket() {
  Descriptor socket{checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
  const timeval patience{.tv_sec = kPatience.count() / 1000};
  set_option(socket, SOL_SOCKET, SO_RCVTIMEO, patience);
  set_option(socket, SOL_SOCKET, SO_SNDTIMEO, patience);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

}  // namespace

Buffer mpa_request(std::string_view rest) { return join(ascii("MPA ID Req Frame"), hex(rest)); }

Buffer mpa_reply(std::string_view rest) { return join(ascii("MPA ID Rep Frame"), hex(rest)); }

Buffer be32(std::uint64_t value) {
  Buffer bytes(4);
  store_be<std::uint32_t>(bytes, 0, static_cast<std::uint32_t>(value));
  return bytes;
}

Buffer be64(std::uint64_t value) { return join(be32(value >> 32), be32(value)); }

Buffer stag_and_offset(const RemoteAddress& place) {
  return join(be32(static_cast<std::uint32_t>(place.stag)), be64(place.address));
}

Buffer send_segment(std::uint32_t msn, Bytes payload) {
  return join(hex("4143 Z(8)"), be32(msn), be32(0), payload);
}

Buffer write_segment(const RemoteAddress& sink, Bytes payload) {
  return join(hex("c140"), stag_and_offset(sink), payload);
}

Buffer read_request(std::uint32_t msn, const RemoteAddress& source, std::uint32_t size) {
  return join(hex("4141 Z(4) 00000001"), be32(msn), hex("Z(4) 11223344 00000000 00002000"),
              be32(size), stag_and_offset(source));
}

Buffer read_response(const RemoteAddress& sink, Bytes payload) {
  return join(hex("c142"), stag_and_offset(sink), payload);
}

Buffer fetch_add_request(std::uint32_t msn, const RemoteAddress& target) {
  return join(hex("414a Z(4) 00000001"), be32(msn), hex("Z(8) 00000007"), stag_and_offset(target),
              be64(1), hex("Z(16) ffffffff ffffffff"));
}

RawPeer::RawPeer(Descriptor socket) : socket_{std::move(socket)} {}

RawPeer RawPeer::connect_to(const Address& listener, int segment_size) {
  Descriptor socket = open_socket();
  if (segment_size != 0) set_option(socket, IPPROTO_TCP, TCP_MAXSEG, segment_size);
  sockaddr_in address = loopback(listener.port);
  checked(::connect(socket.get(), generic(address), sizeof address), "connect");
  return RawPeer{std::move(socket)};
}

RawPeer RawPeer::initiate(Endpoint& device, std::string_view mpa_parameters, int segment_size) {
  Listener listener{device.device, Address::parse(kIpv4)};
  RawPeer peer = connect_to(listener.local(), segment_size);
  peer.send(mpa_request(mpa_parameters));
  auto accepting = std::async(std::launch::async, [&] {
    device.connection = next_request(listener).accept(device.queue_pair);
  });
  peer.framing.markers = (load_be<std::uint8_t>(peer.receive_mpa_frame(), 16) & 0x80) != 0;
  peer.send_fpdu(write_segment({}, {}));
  accepting.get();
  return peer;
}

void RawPeer::send(Bytes bytes) const {
  if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw_error(errno, "send");
  }
}

Buffer RawPeer::frame(Bytes ulpdu) {
  Buffer fpdu = reference_fpdu(framing, ulpdu);
  framing.offset += fpdu.size();
  return fpdu;
}

void RawPeer::finish() const { checked(::shutdown(socket_.get(), SHUT_WR), "shutdown"); }

void RawPeer::reset() {
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  socket_ = Descriptor{};
}

Buffer RawPeer::receive(std::size_t size) const {
  Buffer bytes(size);
  if (size != 0 && ::recv(socket_.get(), bytes.data(), size, MSG_WAITALL) != std::ssize(bytes)) {
    throw std::runtime_error{"the device sent fewer than " + std::to_string(size) + " bytes"};
  }
  return bytes;
}

Buffer RawPeer::receive_mpa_frame() const {
  const Buffer header = receive(20);
  return join(header, receive(load_be<std::uint16_t>(header, 18)));
}

Buffer RawPeer::receive_ulpdu() const {
  const Buffer length_field = receive(2);
  const std::size_t length = load_be<std::uint16_t>(length_field, 0);
  const Buffer rest = receive((length + 5) / 4 * 4 + 2);
  Buffer ulpdu = copy_of(Bytes{rest}.first(length));
  if (join(length_field, rest) != reference_fpdu({}, ulpdu)) {
    throw std::runtime_error{"the device sent a bad CRC or bad padding"};
  }
  return ulpdu;
}

std::string RawPeer::receive_terminate() const {
  Buffer ulpdu;
  do {
    ulpdu = receive_ulpdu();
  } while (load_be<std::uint16_t>(ulpdu, 0) != 0x4147);
  const unsigned cause = load_be<std::uint16_t>(ulpdu, 18);
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%x/%x/%02X", cause >> 12, cause >> 8 & 0xF,
                cause & 0xFF);
  return text.data();
}

int RawPeer::receive_end() const {
  std::byte byte{};
  const ssize_t received = ::recv(socket_.get(), &byte, 1, 0);
  return received < 0 ? errno : -static_cast<int>(received);
}

bool RawPeer::is_at_end() const {
  std::byte byte{};
  return ::recv(socket_.get(), &byte, 1, MSG_PEEK) == 0;
}

RawListener::RawListener() : socket_{open_socket()}, address_{Address::parse(kIpv4)} {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  checked(::bind(socket_.get(), generic(address), size), "bind");
  checked(::getsockname(socket_.get(), generic(address), &size), "getsockname");
  address_.port = ntohs(address.sin_port);
}

void RawListener::listen() const { checked(::listen(socket_.get(), 8), "listen"); }

RawPeer RawListener::accept() const {
  return RawPeer{
      Descriptor{checked(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept")}};
}

}  // namespace iwarp::test
