#include "transport/system/bias.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "transport/system/back_off.hpp"

namespace iwarp {
namespace {

bool membarrier(int command) {
  const int before = errno;
  const bool has_worked = ::syscall(SYS_membarrier, command, 0, 0) == 0;
  errno = before;
  return has_worked;
}

}  // namespace

void Bias::grant() {
  uses_.store(0, std::memory_order_relaxed);
  if (!membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) return;
  const void* favoured = nullptr;
  if (favoured_.compare_exchange_strong(favoured, this_thread()) || favoured == this_thread())
    owner_ = this_thread();
}

// Several may revoke at once, and none may go on before the barrier. So until then the owner is a
// value that is no thread's.
void Bias::take_from_owner() {
  const char unique = 0;
  const void* revoking = &unique;
  owner_ = revoking;
  // A seccomp filter may have come since the grant. No core keeps a store back for this long.
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) sleep_for(std::chrono::milliseconds{10});
  owner_.compare_exchange_strong(revoking, nullptr);
}

}  // namespace iwarp
