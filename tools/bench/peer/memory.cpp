// The limits of shared memory: two processes, and nothing but the copies. Each work forks its other
// end, since process_vm_writev() is commonly allowed only towards a descendant.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "tools/bench/peer/works.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr std::size_t kCopySize = 64 << 10;
constexpr int kRingSlots = 8;

struct SharedRing {
  alignas(128) std::atomic<int> written;
  alignas(128) std::atomic<int> taken;
  alignas(4096) std::array<std::array<char, kCopySize>, kRingSlots> slots;
};

SharedRing& map_shared_ring() {
  void* memory =
      mmap(nullptr, sizeof(SharedRing), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_error(errno, "mmap");
  return *new (memory) SharedRing{};
}

// Runs `work` in a child, until it is destroyed.
class OtherEnd {
 public:
  explicit OtherEnd(auto work) : pid_{checked(fork(), "fork")} {
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work();
    for (;;) pause();
  }
  OtherEnd(const OtherEnd&) = delete;
  OtherEnd& operator=(const OtherEnd&) = delete;
  ~OtherEnd() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
};

void await_count(const std::atomic<int>& counter, int least) {
  while (counter.load(std::memory_order_acquire) < least) {
  }
}

void print_bandwidth(int copies, double seconds) {
  print_reading("bandwidth", static_cast<double>(copies) * kCopySize / (1 << 20) / seconds);
}

}  // namespace

void memory_cache_line(const Part& part) {
  SharedRing& ring = map_shared_ring();
  const OtherEnd other{[&] {
    for (int trip = 1; trip <= part.count; ++trip) {
      await_count(ring.written, trip);
      ring.taken.store(trip, std::memory_order_release);
    }
  }};
  int trip = 0;
  print_reading("median", median_latency(part.count, [&] {
                  ring.written.store(++trip, std::memory_order_release);
                  await_count(ring.taken, trip);
                }));
}

void memory_ring(const Part& part) {
  SharedRing& ring = map_shared_ring();
  std::vector<char> own(kCopySize, 'x');
  const OtherEnd other{[&] {
    for (int copy = 0; copy < part.count; ++copy) {
      await_count(ring.written, copy + 1);
      std::memcpy(own.data(), ring.slots[copy % kRingSlots].data(), kCopySize);
      ring.taken.store(copy + 1, std::memory_order_release);
    }
  }};
  print_bandwidth(part.count, seconds_taken([&] {
                    for (int copy = 0; copy < part.count; ++copy) {
                      await_count(ring.taken, copy + 1 - kRingSlots);
                      std::memcpy(ring.slots[copy % kRingSlots].data(), own.data(), kCopySize);
                      ring.written.store(copy + 1, std::memory_order_release);
                    }
                    await_count(ring.taken, part.count);
                  }));
}

void memory_writev(const Part& part) {
  std::vector<char> own(kCopySize, 'x');
  const OtherEnd other{[] {}};
  const iovec both{own.data(), own.size()};
  print_bandwidth(part.count, seconds_taken([&] {
                    for (int copy = 0; copy < part.count; ++copy) {
                      if (process_vm_writev(other.pid(), &both, 1, &both, 1, 0) < 0)
                        throw_error(errno, "process_vm_writev");
                    }
                  }));
}

}  // namespace iwarp::tools::bench
