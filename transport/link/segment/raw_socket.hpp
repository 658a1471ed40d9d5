// A non-blocking raw socket for the TCP segments of one address family.
#pragma once

#include <optional>
#include <vector>

#include "cm/segment.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::link {

// A segment that has arrived, or an ICMP error about one that was sent.
struct Packet {
  Address local;  // an error has only the port
  Address remote;
  int error = 0;
  std::vector<std::byte> bytes;  // TCP's header and payload; of an error, the first eight

  cm::TcpSegment segment() const { return *cm::TcpSegment::parse(bytes); }
  cm::SequenceNumber quoted_sequence() const { return {load_be<std::uint32_t>(bytes, 4)}; }
};

class RawSocket {
 public:
  // Receives nothing until it is given a filter.
  explicit RawSocket(Address::Family family);

  int fd() const { return fd_.get(); }

  // A segment that cannot be sent is as good as lost.
  void send(const cm::TcpSegment& segment, const Address& source, Address destination,
            std::uint8_t tos) const;
  // Appends what is well-formed among the next few packets. False if more may be waiting.
  bool receive(std::vector<Packet>& packets);

 private:
  enum class Queue : bool { segments, errors };
  bool receive_one(Queue queue, std::vector<Packet>& packets);

  Address::Family family_;
  Descriptor fd_;
  std::vector<std::byte> buffer_;
};

}  // namespace iwarp::link
