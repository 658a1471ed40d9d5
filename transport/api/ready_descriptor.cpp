#include "transport/api/ready_descriptor.hpp"

#include <sys/eventfd.h>

#include "transport/system/descriptor_room.hpp"

namespace iwarp::api {

int ReadyDescriptor::get() {
  const std::scoped_lock lock{mutex_};
  if (!fd_) {
    fd_ = lasting_descriptor(::eventfd(is_ready_ ? 1 : 0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
    generation_ = fork_generation();
  }
  return fd_.get();
}

void ReadyDescriptor::set(bool is_ready) {
  const std::scoped_lock lock{mutex_};
  // A forked child shares the descriptor with its parent's event loop.
  if (std::exchange(is_ready_, is_ready) == is_ready || !fd_ || generation_ != fork_generation())
    return;
  eventfd_t count = 1;
  is_ready ? ::eventfd_write(fd_.get(), count) : ::eventfd_read(fd_.get(), &count);
}

void ReadyDescriptor::close() {
  // In a forked child, the lock may be held by a thread that is not there.
  std::unique_lock lock{mutex_, std::defer_lock};
  if (made_in_ == fork_generation()) lock.lock();
  fd_ = Descriptor{};
}

}  // namespace iwarp::api
