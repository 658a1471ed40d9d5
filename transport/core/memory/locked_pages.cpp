#include "transport/core/memory/locked_pages.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>

#include "transport/core/memory/extent.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {
namespace {

std::uint64_t pages_of(Bytes memory) {
  if (memory.empty()) return 0;
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  return (begin + memory.size() - 1) / page_size() - begin / page_size() + 1;
}

bool may_lock(std::uint64_t pages) {
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  if (pages <= limit.rlim_cur / page_size()) return true;
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  return (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

}  // namespace

LockedPages::LockedPages(Device& device, Bytes memory) : device_{device} { change(memory); }

// As in the kernel, pages that several regions share count once for each.
void LockedPages::change(Bytes memory) {
  const Profile& profile = device_.profile();
  if (profile.usual.has(Habit::locked_memory_limit)) return;
  const std::uint64_t count = pages_of(memory);
  const std::uint64_t before = device_.locked_pages().fetch_add(count - count_);
  // One note each time the limit is crossed is enough.
  const bool is_news = profile.refused.has(Habit::locked_memory_limit) || may_lock(before);
  if (is_news && !may_lock(before + count - count_) &&
      !profile.allows(Habit::locked_memory_limit)) {
    device_.locked_pages() -= count - count_;
    throw_error(ENOMEM, "the limit on locked memory is too low");
  }
  count_ = count;
}

}  // namespace iwarp::core
