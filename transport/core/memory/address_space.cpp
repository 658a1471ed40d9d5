#include "transport/core/memory/address_space.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <boost/container/static_vector.hpp>
#include <boost/intrusive/slist.hpp>
#include <cerrno>
#include <mutex>
#include <optional>

#include "trace/cm_events.hpp"
#include "trace/probes/fork.hpp"
#include "transport/system/tsan.hpp"

namespace iwarp::core::address_space {

constinit ExtentFilter registered;

namespace {

// A program that caches registrations frees such blocks all the time, and never deregisters them.
// The newest is held whatever its size.
constexpr std::size_t kMostHeldBlocks = 1024;
constexpr std::size_t kMostHeldBytes = 64 << 20;

struct HeldBlock {
  Extent extent;
  Free free;
};

struct Registry {
  ExtentIndex index;  // changing it takes both locks
  boost::container::static_vector<HeldBlock, kMostHeldBlocks + 1> held;  // oldest first
  std::size_t held_bytes = 0;
};

// First used by backing_of(), which may allocate.
Registry& registry() {
  static auto* const never_destroyed = new Registry;
  return *never_destroyed;
}

// Held across the program's call, and while waiting for pins to go.
class ChangeLock {
 public:
  void lock() {
    mutex_.lock();
    holder_.store(::pthread_self(), std::memory_order_relaxed);
  }
  void unlock() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }
  bool is_ours() const { return holder_.load(std::memory_order_relaxed) == ::pthread_self(); }

 private:
  std::mutex mutex_;
  std::atomic<pthread_t> holder_{};
};

constinit ChangeLock change_lock;
// Taken second, and never held while waiting. It is all that free() needs, whose caller may hold
// a pin.
constinit std::mutex heap_lock;

void for_each_backing(Extent extent, auto visit) {
  registry().index.for_each_overlapping(
      extent, [&](Indexed& member) { visit(static_cast<Backing&>(member)); });
}

bool has_backing(Extent extent) {
  bool is_found = false;
  for_each_backing(extent, [&](const Backing&) { is_found = true; });
  return is_found;
}

void enter(Backing& backing) {
  registry().index.add(backing);
  registered.add(backing.extent);
}

void leave(Backing& backing) {
  registry().index.remove(backing);
  registered.remove(backing.extent);
}

void note_the_mistake() { trace::note({}, trace::Note::registered_memory_changed); }

// The C library's is a cancellation point.
bool is_mapped(Extent pages) {
  return ::syscall(SYS_msync, pages.begin, pages.size(), MS_ASYNC) == 0;
}

// Of pages that we kept, unmaps those that no region needs.
void unmap_unneeded(Extent pages) {
  Extent unneeded{pages.begin, pages.begin};
  while (unneeded.end < pages.end) {
    std::uintptr_t needed_to = 0;
    for_each_backing({unneeded.end, unneeded.end + page_size()}, [&](const Backing& backing) {
      if (backing.is_kept) needed_to = std::max(needed_to, backing.extent.pages().end);
    });
    if (needed_to == 0) {
      unneeded.end += page_size();
      continue;
    }
    if (!unneeded.is_empty()) ::munmap(unneeded.data(), unneeded.size());
    unneeded = {needed_to, needed_to};
  }
  if (!unneeded.is_empty()) ::munmap(unneeded.data(), unneeded.size());
}

// While it lives, nothing touches the regions that overlap the pages.
class Change {
 public:
  explicit Change(Extent pages) {
    change_lock.lock();
    // TSan maps memory while it looks into a race. It sees no lock then, and would wait for itself.
    hidden_from_tsan([&] {
      for_each_backing(pages, [this](Backing& backing) { backings.push_front(backing); });
    });
    back_off_while([this] { return !try_to_freeze(); });
  }
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  ~Change() {
    backings.clear_and_dispose([](Backing* backing) { backing->entry().pins.thaw(); });
    change_lock.unlock();
    if (is_news_) note_the_mistake();
    errno = error_;
  }

  bool make(const Call& call) {
    errno = error_;
    const bool has_succeeded = call();
    error_ = errno;
    return has_succeeded;
  }

  void record(Backing& backing, bool is_affected) { is_news_ |= is_affected && backing.is_news(); }
  void lose(Backing& backing, Extent pages) { record(backing, backing.lose(pages)); }
  void move(Backing& backing, std::uintptr_t distance) {
    const std::scoped_lock lock{heap_lock};
    leave(backing);
    record(backing, backing.move_by(distance));
    enter(backing);
  }

  boost::intrusive::slist<Backing> backings;

 private:
  // All or none, since whoever waits for one may hold a pin of another.
  bool try_to_freeze() {
    const auto busy = std::ranges::find_if_not(
        backings, [](const Backing& backing) { return backing.entry().pins.try_freeze(); });
    if (busy == backings.end()) return true;
    std::for_each(backings.begin(), busy,
                  [](const Backing& backing) { backing.entry().pins.thaw(); });
    return false;
  }

  int error_ = errno;
  bool is_news_ = false;
};

// The first for which `is_due` holds.
std::optional<HeldBlock> take_held_block(auto is_due) {
  const std::scoped_lock lock{heap_lock};
  auto& held = registry().held;
  const auto found = std::ranges::find_if(held, is_due);
  if (found == held.end()) return std::nullopt;
  const HeldBlock block = *found;
  held.erase(found);
  registry().held_bytes -= block.extent.size();
  return block;
}

// These take our locks after any whose holder may call free().
[[gnu::constructor]] void guard_across_fork() {
  static constexpr auto kLock = [] {
    change_lock.lock();
    heap_lock.lock();
  };
  static constexpr auto kUnlock = [] {
    heap_lock.unlock();
    change_lock.unlock();
  };
  static constexpr auto kInChild = [] {
    // The threads that held pins stay in the parent.
    if (!registered.is_empty()) {
      for_each_backing({0, UINTPTR_MAX},
                       [](const Backing& backing) { backing.entry().pins.forget_all(); });
    }
    kUnlock();
  };
  static constinit trace::ForkHandlers handlers{kLock, kUnlock, kInChild};
  trace::on_fork(trace::ForkOrder::address_space, handlers);
}

}  // namespace

std::unique_ptr<Backing> backing_of(StagEntry& entry, MutableBytes memory, bool writable) {
  registry();
  return memory.empty() ? nullptr : std::make_unique<Backing>(entry, memory, writable);
}

// In one step, so that an entry never has two, and a block that both overlap stays held.
void watch(Watched& watched, std::unique_ptr<Backing> backing) {
  const Watched old = std::exchange(watched, Watched{backing.release()});
  const std::scoped_lock changes{change_lock};
  const std::scoped_lock heap{heap_lock};
  if (old) leave(*old);
  if (watched) enter(*watched);
}

void Unwatch::operator()(Backing* backing) const {
  const std::unique_ptr<Backing> owned{backing};
  {
    const std::scoped_lock changes{change_lock};
    {
      const std::scoped_lock heap{heap_lock};
      if (backing->Indexed::is_linked()) leave(*backing);
    }
    if (backing->entry().changed == backing) backing->entry().changed = nullptr;
    if (backing->is_kept) unmap_unneeded(backing->extent.pages());
  }
  const auto is_due = [backing](const HeldBlock& block) {
    return block.extent.overlaps(backing->extent) && !has_backing(block.extent);
  };
  while (const std::optional<HeldBlock> block = take_held_block(is_due)) {
    block->free(block->extent.data());
  }
}

// What we call during a change, and what hooks of others call then, must get through.
bool may_be_registered(Extent extent) {
  return registered.may_overlap(extent) && !change_lock.is_ours();
}

void unmap(Extent pages, const Call& call) {
  Change change{pages};
  const auto can_be_kept = [pages](const Backing& backing) {
    return pages.contains(backing.extent) && !backing.has_lost_pages();
  };
  Extent wanted;
  for (const Backing& backing : change.backings) {
    if (can_be_kept(backing)) wanted = wanted.joined(backing.extent.pages());
  }
  // This leaves an empty mapping behind, so no other thread can be given the address meanwhile.
  const long kept = wanted.is_empty()
                        ? -1
                        : ::syscall(SYS_mremap, wanted.begin, wanted.size(), wanted.size(),
                                    MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0L);
  if (!change.make(call)) {
    if (kept == -1) return;
    ::syscall(SYS_mremap, kept, wanted.size(), wanted.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
              wanted.begin);
    return;
  }
  const std::uintptr_t distance = kept - wanted.begin;
  for (Backing& backing : change.backings) {
    if (kept != -1 && can_be_kept(backing)) {
      change.move(backing, distance);
      backing.is_kept = true;
    } else {
      change.lose(backing, pages);
    }
  }
  if (kept != -1) unmap_unneeded(wanted.moved_by(distance));
}

void protect(Extent pages, int protection, const Call& call) {
  Change change{pages};
  const bool has_succeeded = change.make(call);
  for (Backing& backing : change.backings) {
    change.record(backing, backing.protect(pages, protection, has_succeeded));
  }
}

void remap(Extent pages, Extent fixed, const Extent& result, const Call& call) {
  Change change{pages.joined(fixed)};
  if (!change.make(call)) return;
  const std::uintptr_t distance = result.begin - pages.begin;
  const Extent remaining = pages.within(result.moved_by(-distance));
  for (Backing& backing : change.backings) {
    change.lose(backing, fixed);
    if (remaining.contains(backing.extent)) {
      if (distance != 0) change.move(backing, distance);
    } else {
      change.lose(backing, distance == 0 ? Extent{remaining.end, pages.end} : pages);
    }
  }
}

void unmap_some(Extent pages, const Call& call) {
  Change change{pages};
  if (!change.make(call)) return;
  for (Backing& backing : change.backings) {
    const Extent part = backing.extent.within(pages).pages();
    if (!is_mapped(part)) change.lose(backing, part);
  }
}

void found_unmapped(Extent pages) {
  Change change{pages};
  for (Backing& backing : change.backings) change.lose(backing, pages);
}

bool is_registered(Extent block) {
  if (!may_be_registered(block)) return false;
  const std::scoped_lock lock{heap_lock};
  return has_backing(block);
}

void free_later(Extent block, Free free) {
  const int error = errno;
  bool is_held = false;
  bool is_news = false;
  {
    const std::scoped_lock lock{heap_lock};
    for_each_backing(block, [&](Backing& backing) {
      is_held = true;
      is_news |= backing.is_news();
    });
    auto& held = registry().held;
    is_held &= held.size() < held.capacity();
    if (is_held) {
      held.push_back({block, free});
      registry().held_bytes += block.size();
    }
  }
  if (is_news) note_the_mistake();

  const auto is_too_much = [](const HeldBlock&) {
    const Registry& all = registry();
    return all.held.size() > kMostHeldBlocks ||
           all.held_bytes - all.held.back().extent.size() > kMostHeldBytes;
  };
  std::optional<HeldBlock> due = is_held ? take_held_block(is_too_much) : HeldBlock{block, free};
  for (; due; due = take_held_block(is_too_much)) {
    due->free(due->extent.data());
    if (!is_mapped(due->extent.pages())) found_unmapped(due->extent);
  }
  errno = error;
}

}  // namespace iwarp::core::address_space
