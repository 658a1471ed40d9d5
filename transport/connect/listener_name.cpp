#include "transport/connect/listener_name.hpp"

#include "transport/system/abstract_socket_name.hpp"
#include "transport/system/descriptor_room.hpp"

namespace iwarp::connect {
namespace {

// An unspecified family stands for the wildcard of both.
AbstractSocketName name_for(Address address, std::string_view kind) {
  address.scope = 0;
  return AbstractSocketName{std::string{kind} + '/' +
                            (address.family == Address::Family::unspecified
                                 ? std::to_string(address.port)
                                 : address.to_string())};
}

int open_unix_socket() { return ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0); }

}  // namespace

ListenerName::ListenerName(const link::Socket& listener, std::string_view kind)
    : socket_{lasting_descriptor(open_unix_socket(), "socket")} {
  Address local = listener.local();
  if (local.family == Address::Family::ipv6 && is_wildcard(local) &&
      listener.get(IPPROTO_IPV6, IPV6_V6ONLY) == 0) {
    local.family = Address::Family::unspecified;
  }
  const AbstractSocketName name = name_for(local, kind);
  // If the name is taken, so is the port, and listen() will say so.
  if (::bind(socket_.get(), name.get(), name.size()) != 0 && errno != EADDRINUSE)
    throw_error(errno, "bind");
  ::shutdown(socket_.get(), SHUT_RD);
}

bool ListenerName::exists_for(const Address& address, std::string_view kind) {
  const Descriptor socket{checked(open_unix_socket(), "socket")};
  const auto exists = [&](const Address& listening) {
    const AbstractSocketName name = name_for(listening, kind);
    return ::connect(socket.get(), name.get(), name.size()) == 0;
  };
  return exists(address) || exists({.family = address.family, .port = address.port}) ||
         exists({.port = address.port});
}

}  // namespace iwarp::connect
