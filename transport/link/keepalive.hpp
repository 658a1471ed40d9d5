// Notices that the peer of an established connection has vanished without a FIN or a reset.
//
// TCP_USER_TIMEOUT would also end a connection whose peer is alive and does not read, which is what
// a Send that waits for its receive looks like. So this asks the kernel now and then whether its
// probes and retransmissions are answered. A connection that ends before the first look costs no
// system call.
#pragma once

#include <optional>

#include "cm/context.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

class Keepalive {
 public:
  explicit Keepalive(cm::Duration longest_silence) : longest_silence_{longest_silence} {}

  // The first call starts the checks. Later ones look at the socket once deadline() has passed.
  bool peer_has_vanished(const Socket& socket, cm::Time now);
  std::optional<cm::Time> deadline() const { return next_look_; }

 private:
  std::chrono::seconds probe_interval() const;

  cm::Duration longest_silence_;
  std::optional<cm::Time> next_look_;
  bool is_probing_ = false;
};

}  // namespace iwarp::link
