#include "transport/core/memory/stag_table.hpp"

#include <mutex>

#include "transport/core/limits.hpp"
#include "transport/core/memory/backing.hpp"
#include "transport/core/memory/bounce.hpp"
#include "transport/system/random.hpp"

namespace iwarp::core {
namespace {

// At most half full, so that a random index is free at the first or second try.
constexpr std::size_t kSlotCount = 2 * kMaxStags;

bool is_local(Use use) { return use == Use::local_read || use == Use::local_write; }

bool allows(const Access& access, Use use) {
  switch (use) {
    case Use::local_read: return true;
    case Use::local_write: return access.local_write;
    case Use::remote_read: return access.remote_read;
    case Use::remote_write: return access.remote_write;
    case Use::remote_atomic: return access.remote_atomic;
  }
  return false;
}

Denial check(const Grant& grant, std::uint64_t address, std::uint64_t size, Use use) {
  // A window is for peers alone.
  if (!allows(grant.access, use) || (is_local(use) && grant.region != nullptr))
    return Denial::no_right;
  if (size != 0 && address + (size - 1) < address) return Denial::wraps;
  const std::uint64_t offset = address - grant.address;
  if (address < grant.address || offset > grant.memory.size() ||
      size > grant.memory.size() - offset) {
    return Denial::out_of_bounds;
  }
  return Denial::none;
}

// The caller's pin keeps the entry from being reused, so this cannot hit a later grant.
bool revoke_pinned(StagEntry& entry, Stag stag) {
  if (!entry.stag.compare_exchange_strong(stag, Stag{})) return false;
  entry.pins.wait_for_others(1);
  if (entry.grant.region != nullptr) --entry.grant.region->windows;
  return true;
}

}  // namespace

[[gnu::noinline]] void Unpin::release_the_rest() const {
  if (const std::unique_ptr<Bounce> owned{bounce}) owned->write_back();
  if (region != nullptr) region->pins.release();
}

StagTable::StagTable()
    : slots_{static_cast<StagEntry**>(std::calloc(kSlotCount, sizeof(StagEntry*)))},
      // A child goes on using its parent's table, without the threads that held pins.
      mutex_{ForkStage::tables, [this] {
               for (StagEntry& entry : entries_) entry.pins.forget_all();
             }} {
  if (!slots_) throw std::bad_alloc{};
}

StagEntry& StagTable::allocate() {
  const std::scoped_lock lock{mutex_};
  if (spare_.empty()) {
    if (entries_.size() == kMaxStags) {
      throw_error(ENOMEM,
                  "the device already has " + std::to_string(kMaxStags) + " regions and windows");
    }
    spare_.push_back(&entries_.emplace_back());
  }
  StagEntry& entry = *spare_.back();
  do {
    entry.index = index_of(unpredictable<Stag>());
  } while (entry.index == 0 || slot(entry.index).load() != nullptr);
  spare_.pop_back();
  slot(entry.index).store(&entry);
  return entry;
}

void StagTable::free(StagEntry& entry) {
  revoke(entry);
  const std::scoped_lock lock{mutex_};
  slot(entry.index).store(nullptr);
  spare_.push_back(&entry);
}

void StagTable::publish(StagEntry& entry, Stag stag, const Grant& grant) {
  entry.pins.wait_for_others();
  entry.grant = grant;
  if (grant.region != nullptr) ++grant.region->windows;
  entry.stag.store(stag);
}

void StagTable::revoke(StagEntry& entry) {
  const bool was_valid = entry.stag.exchange(Stag{}) != Stag{};
  entry.pins.wait_for_others();
  if (was_valid && entry.grant.region != nullptr) --entry.grant.region->windows;
}

void StagTable::revoke_windows_on(const StagEntry& region) {
  if (region.windows == 0) return;
  const std::scoped_lock lock{mutex_};
  for (StagEntry& entry : entries_) {
    const Stag stag = entry.stag;
    if (stag == Stag{}) continue;
    entry.pins.add();
    const Pin pin{&entry};
    if (entry.stag == stag && entry.grant.region == &region) revoke_pinned(entry, stag);
  }
  // Other threads may be in the middle of revoking the rest.
  back_off_while([&] { return region.windows != 0; });
}

void StagTable::locate(Resolved& admitted, Use use) {
  StagEntry* region = admitted.pin.get();
  if (region->grant.region != nullptr) {
    region = admitted.pin.get_deleter().region = region->grant.region;
    region->pins.add();
  }
  if (region->changed != nullptr) [[unlikely]]
    region->changed->redirect(admitted, use);
}

void StagTable::admit(const Accessor& accessor, Stag stag, std::uint64_t address,
                      std::uint64_t size, Use use, Resolved& resolved) const {
  Denial denial = pin(accessor, stag, resolved.pin);
  if (denial == Denial::none) {
    const bool lacks_right =
        !is_local(use) && accessor.peer_rights && !allows(*accessor.peer_rights, use);
    denial = lacks_right ? Denial::no_right : check(resolved.pin->grant, address, size, use);
  }
  if (denial != Denial::none) [[unlikely]] {
    resolved.denial = denial;
    resolved.pin.reset();
    return;
  }
  const Grant& grant = resolved.pin->grant;
  resolved.memory = grant.memory.subspan(address - grant.address, size);
}

Denial StagTable::invalidate(const Accessor& accessor, Stag stag) {
  Pin pinned;
  if (const Denial denial = pin(accessor, stag, pinned); denial != Denial::none) return denial;
  StagEntry& entry = *pinned;
  if (!entry.grant.access.remote_invalidate) return Denial::no_right;
  return revoke_pinned(entry, stag) ? Denial::none : Denial::invalid_stag;
}

std::atomic_ref<StagEntry*> StagTable::slot(std::uint32_t index) const {
  return std::atomic_ref{slots_[index % kSlotCount]};
}

Denial StagTable::pin(const Accessor& accessor, Stag stag, Pin& pin) const {
  StagEntry* entry = slot(index_of(stag)).load(std::memory_order_acquire);
  // Looking first keeps a stream of bad STags from holding up a revocation.
  if (entry == nullptr || stag == Stag{} || entry->stag.load() != stag) return Denial::invalid_stag;
  entry->pins.add();
  pin.reset(entry);
  if (entry->stag.load() != stag) return Denial::invalid_stag;
  const Grant& grant = entry->grant;
  const bool is_foreign = grant.domain != accessor.domain ||
                          (grant.queue_pair != 0 && grant.queue_pair != accessor.queue_pair);
  return is_foreign ? Denial::foreign : Denial::none;
}

}  // namespace iwarp::core
