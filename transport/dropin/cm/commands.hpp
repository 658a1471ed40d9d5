// Plays the kernel's part under the real librdmacm: serves the commands that it writes to
// /dev/infiniband/rdma_cm (<rdma/rdma_user_cm.h>, ABI 4).
#pragma once

#include <optional>

#include "cm/bytes.hpp"
#include "trace/trace_id.hpp"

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

// These two search all ids. `uid` is the address of the program's rdma_cm_id, which librdmacm does
// not tell us for a request until it accepts it.
std::optional<trace::TraceId> trace_id_of_id(std::uint64_t uid);
trace::TraceId trace_id_of_request(const Address& local, const Address& remote);

}  // namespace iwarp::dropin
