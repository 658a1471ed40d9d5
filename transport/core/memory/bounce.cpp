#include "transport/core/memory/bounce.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace iwarp::core {
namespace {

// The C library's wrappers are cancellation points, and the caller holds a pin.
bool copy_through_kernel(long call, const std::byte* original, MutableBytes copy) {
  const long file = ::syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  while (!copy.empty()) {
    const long done = ::syscall(call, file, copy.data(), copy.size(), original);
    if (done <= 0) break;
    original += done;
    copy = copy.subspan(done);
  }
  ::syscall(SYS_close, file);
  return copy.empty();
}

}  // namespace

std::unique_ptr<Bounce> Bounce::of(MutableBytes memory, bool writes) {
  auto bounce = std::make_unique<Bounce>();
  bounce->original_ = memory.data();
  bounce->copy_.resize(memory.size());
  bounce->writes_ = writes;
  // Writing is tried now, while a failure can still be reported.
  const bool works = copy_through_kernel(SYS_pread64, memory.data(), bounce->copy_) &&
                     (!writes || copy_through_kernel(SYS_pwrite64, memory.data(), bounce->copy_));
  return works ? std::move(bounce) : nullptr;
}

// Programs spin on the end of a message, so that is stored last.
void Bounce::write_back() {
  if (!writes_) return;
  const std::size_t body = copy_.size() - std::min(copy_.size(), sizeof(std::uint64_t));
  copy_through_kernel(SYS_pwrite64, original_, bytes().first(body));
  copy_through_kernel(SYS_pwrite64, original_ + body, bytes().subspan(body));
}

}  // namespace iwarp::core
