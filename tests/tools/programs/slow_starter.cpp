// A traced program that is held up, as on a busy machine, after the session has made buffers for it
// and before it has declared their channel. SIGCONT lets it finish.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>

#include "trace/rdma_events.hpp"
#include "trace/start.hpp"

namespace {

// In the protocol between LTTng-UST and its session daemon.
bool declares_a_channel(const iovec& message) {
  constexpr std::size_t kSize = 48;
  constexpr std::uint32_t kCommand = 1;
  return message.iov_len == kSize && std::memcmp(message.iov_base, &kCommand, sizeof kCommand) == 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] ssize_t sendmsg(int fd, const msghdr* message,
                                                          int flags) {
  if (declares_a_channel(*message->msg_iov)) raise(SIGSTOP);
  return syscall(SYS_sendmsg, fd, message, flags);
}

int main() {
  iwarp::trace::start();
  iwarp::trace::message_counts({.node = 1}, {});
}
