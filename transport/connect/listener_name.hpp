// How an initiator learns, before its first byte, that a listener on its own host is ours: the
// listener holds an abstract unix socket that is named after its address. Nothing passes through
// it.
#pragma once

#include "transport/link/socket.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::connect {

class ListenerName {
 public:
  // For a bound socket that is about to listen. Throws if no descriptor is left.
  // Listeners for different purposes have names of different kinds.
  explicit ListenerName(const link::Socket& listener, std::string_view kind = "iwarp");

  // Whether one of ours listens for `address`, which is on this host. Throws likewise.
  static bool exists_for(const Address& address, std::string_view kind = "iwarp");

 private:
  Descriptor socket_;
  // The name must not outlive the listener, or it would vouch for the port's next owner.
  ForkHook hook_{ForkStage::tables, {.in_child = [this] { socket_ = Descriptor{}; }}};
};

}  // namespace iwarp::connect
