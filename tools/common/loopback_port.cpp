#include "tools/common/loopback_port.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// With SO_REUSEADDR any number of sockets can be bound to a port, until one of them listens.
Descriptor sharing_socket() {
  Descriptor made{checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
  const int on = 1;
  checked(setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "SO_REUSEADDR");
  return made;
}

int bind_to(const Descriptor& socket, std::uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

LoopbackPort::LoopbackPort() : socket_{sharing_socket()} {
  checked(bind_to(socket_, 0), "cannot get a port on loopback");
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  number_ = ntohs(address.sin_port);
}

bool LoopbackPort::has_listener() const { return bind_to(sharing_socket(), number_) != 0; }

void LoopbackPort::listen_silently() const { checked(listen(socket_.get(), 1), "listen"); }

}  // namespace iwarp::tools
