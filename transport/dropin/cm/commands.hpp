// Plays the kernel's part under the real librdmacm: serves the commands that it writes to
// /dev/infiniband/rdma_cm (<rdma/rdma_user_cm.h>, ABI 4).
#pragma once

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"

namespace iwarp::dropin {

// Returns the channel's descriptor. Throws.
int open_channel();
// Whether the bytes have the header of a command of just their size.
bool is_command(Bytes bytes);
// Returns 0 or an errno value. Waiting for an event is a cancellation point.
int run_command(int fd, Bytes command);
// Destroys the channel's ids. The caller closes the descriptor.
void close_channel(int fd);

void tell_ids_of_removal();

// The node of the program's rdma_cm_id at address `uid`, or 0. It searches all ids.
std::uint64_t node_of(std::uint64_t uid, const Address& local, const Address& remote);

}  // namespace iwarp::dropin
