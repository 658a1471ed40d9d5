// A non-blocking UDP socket. Set-up throws std::system_error; the rest returns errno values.
#pragma once

#include <optional>

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::link {

class UdpSocket {
 public:
  UdpSocket() = default;
  static UdpSocket bound_to(const Address& local, std::optional<bool> ipv6_only);
  // receive() also reports what ICMP says of its datagrams.
  static UdpSocket asking(const Address& local);
  // It takes only what is sent to that group, on the interfaces that it joins.
  static UdpSocket for_group(const Address& group, int buffer_size);
  // Through that interface alone. Only loopback's reach this host.
  static UdpSocket sending_to_groups(const Address& interface);

  int fd() const { return fd_.get(); }
  Address local() const;
  int join(const Address& group, const Address& interface) const;

  int send(Bytes bytes, const Address& to) const;
  struct Received {
    int error = 0;  // EAGAIN if there is nothing
    Bytes bytes;
    Address from;
  };
  Received receive(MutableBytes buffer) const;

 private:
  explicit UdpSocket(Address::Family family);
  void bind(const Address& local) const;
  template <typename Value>
  int set(int level, int name, const Value& value) const;

  Descriptor fd_;
};

}  // namespace iwarp::link
