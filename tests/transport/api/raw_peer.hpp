// A peer on a plain TCP socket that says exactly what a test tells it to. It shares no framing or
// header code with the device.
#pragma once

#include "tests/transport/api/endpoint.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::test {

// MPA frames, from what follows the key.
Buffer mpa_request(std::string_view rest);
Buffer mpa_reply(std::string_view rest);

// Revision 2, CRC, peer-to-peer, IRD and ORD 16.
inline constexpr std::string_view kWriteRtrMpaParameters = "50020004 80108010";
inline constexpr std::string_view kReadRtrMpaParameters = "50020004 80104010";
inline constexpr std::string_view kSendRtrMpaParameters = "50020004 c0100010";

// ULPDUs and their parts.
Buffer be32(std::uint64_t value);
Buffer be64(std::uint64_t value);
Buffer stag_and_offset(const RemoteAddress& place);
Buffer send_segment(std::uint32_t msn, Bytes payload);
Buffer write_segment(const RemoteAddress& sink, Bytes payload);
// Its sink is offset 0x2000 of STag 0x11223344.
Buffer read_request(std::uint32_t msn, const RemoteAddress& source, std::uint32_t size);
Buffer read_response(const RemoteAddress& sink, Bytes payload);
// Adds 1, and has id 7.
Buffer fetch_add_request(std::uint32_t msn, const RemoteAddress& target);

// Every call blocks, and throws if the device stays silent or closes too early.
class RawPeer {
 public:
  // A `segment_size` limits TCP's MSS.
  static RawPeer connect_to(const Address& listener, int segment_size = 0);
  // Connects to `device`, which accepts; the Write RTR has been taken when this returns.
  static RawPeer initiate(Endpoint& device,
                          std::string_view mpa_parameters = kWriteRtrMpaParameters,
                          int segment_size = 0);

  void send(Bytes bytes) const;
  // The next FPDU of this side's stream.
  Buffer frame(Bytes ulpdu);
  void send_fpdu(Bytes ulpdu) { send(frame(ulpdu)); }
  int descriptor() const { return socket_.get(); }
  void finish() const;
  void reset();

  Buffer receive(std::size_t size) const;
  Buffer receive_mpa_frame() const;
  // For a stream without markers. Checks the CRC and returns the ULPDU.
  Buffer receive_ulpdu() const;
  // Skips other messages. Returns the cause as "layer/type/code".
  std::string receive_terminate() const;
  // What comes next: 0 for a FIN, an errno value, or -1 for a byte.
  int receive_end() const;
  // Whether a FIN comes next. It takes nothing.
  bool is_at_end() const;

  wire::Framing framing;

 private:
  friend class RawListener;
  explicit RawPeer(Descriptor socket);

  Descriptor socket_;
};

// A port on 127.0.0.1.
class RawListener {
 public:
  // Until listen(), the port is reserved and refuses.
  RawListener();

  const Address& address() const { return address_; }
  void listen() const;
  RawPeer accept() const;

 private:
  Descriptor socket_;
  Address address_;
};

}  // namespace iwarp::test
