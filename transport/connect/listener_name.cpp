#include "transport/connect/listener_name.hpp"

#include <mutex>

#include "transport/progress/scheduler.hpp"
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

bool finds_name(const Descriptor& socket, const Address& address, std::string_view kind) {
  const auto exists = [&](const Address& listening) {
    const AbstractSocketName name = name_for(listening, kind);
    return ::connect(socket.get(), name.get(), name.size()) == 0;
  };
  return exists(address) || exists({.family = address.family, .port = address.port}) ||
         exists({.port = address.port});
}

// Making a socket for each look-up takes a twentieth of a connect's time. A socket stays in the
// network namespace that it was made in, so it is kept no longer than a route is trusted.
class LookupSocket {
 public:
  // Nothing if another thread is using it, or was when the process forked.
  std::optional<bool> finds(const Address& address, std::string_view kind) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) return std::nullopt;
    if (const progress::Time now = progress::now(); !socket_ || now >= expires_at_) {
      socket_ = lasting_descriptor(open_unix_socket(), "socket");
      expires_at_ = now + kLifetime;
      progress::engine_scheduler().call_at(expires_at_, [this] { close_if_expired(); });
    }
    return finds_name(socket_, address, kind);
  }

 private:
  static constexpr std::chrono::milliseconds kLifetime{10};

  void close_if_expired() {
    const std::scoped_lock lock{mutex_};
    if (progress::now() >= expires_at_) socket_ = Descriptor{};
  }

  std::mutex mutex_;
  Descriptor socket_;
  progress::Time expires_at_;
};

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
  static LookupSocket& shared = *new LookupSocket;  // engines outlive static destructors
  if (const auto found = shared.finds(address, kind)) return *found;
  return finds_name(Descriptor{checked(open_unix_socket(), "socket")}, address, kind);
}

}  // namespace iwarp::connect
