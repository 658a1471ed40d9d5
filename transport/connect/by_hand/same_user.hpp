#pragma once

#include "iwarp/address.hpp"

namespace iwarp::connect {

// True if the other end of this TCP connection is a socket of this host and this user.
bool peer_is_same_user(const Address& local, const Address& remote);

}  // namespace iwarp::connect
