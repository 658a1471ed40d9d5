#include "transport/core/memory/backing.hpp"

#include <sys/mman.h>

#include "transport/core/memory/bounce.hpp"

namespace iwarp::core {

Backing::Backing(StagEntry& entry, MutableBytes memory, bool writable)
    : entry_{entry}, writable_{writable} {
  extent = Extent::of(memory.data(), memory.size());
}

Backing::~Backing() {
  if (flaws_ != nullptr) ::munmap(flaws_, page_count());
}

[[gnu::noinline]] void Backing::redirect(Resolved& resolved, Use use) const {
  const Extent wanted =
      Extent::of(resolved.memory.data(), resolved.memory.size()).moved_by(moved_by_);
  resolved.memory = {static_cast<std::byte*>(wanted.data()), wanted.size()};

  auto flaws = bit_if<unsigned>(is_unusable_, gone);
  for (const std::uint8_t page : flaws_of(wanted)) flaws |= page;
  const bool writes = use != Use::local_read && use != Use::remote_read;
  if (!writes) flaws &= ~unsigned{unwritable};
  if (flaws == 0) return;

  // An operation on a copy would not be atomic.
  const bool can_bounce = (flaws & gone) == 0 && use != Use::remote_atomic;
  if (std::unique_ptr<Bounce> bounce = can_bounce ? Bounce::of(resolved.memory, writes) : nullptr) {
    resolved.memory = bounce->bytes();
    resolved.pin.get_deleter().bounce = bounce.release();
  } else {
    resolved = {Denial::no_right};
  }
}

bool Backing::move_by(std::uintptr_t distance) {
  extent = extent.moved_by(distance);
  moved_by_ += distance;
  entry_.changed = this;
  return distance != 0;
}

bool Backing::lose(Extent pages) {
  if (!extent.overlaps(pages)) return false;
  has_lost_pages_ = true;
  is_kept = false;
  change_flaws(pages, gone, 0);
  return true;
}

bool Backing::protect(Extent pages, int protection, bool has_succeeded) {
  const unsigned added = bit_if<unsigned>((protection & PROT_READ) == 0, unreadable) |
                         bit_if<unsigned>((protection & PROT_WRITE) == 0 && writable_, unwritable);
  if (added != 0 || flaws_ != nullptr) {
    change_flaws(pages, added, bit_if<unsigned>(has_succeeded, unreadable | unwritable));
  }
  return added != 0;
}

std::span<std::uint8_t> Backing::flaws_of(Extent part) const {
  const Extent pages = part.within(extent).pages();
  if (flaws_ == nullptr || pages.is_empty()) return {};
  return {flaws_ + (pages.begin - extent.pages().begin) / page_size(), pages.size() / page_size()};
}

void Backing::change_flaws(Extent pages, unsigned added, unsigned removed) {
  entry_.changed = this;
  if (flaws_ == nullptr) {
    // Not malloc(), which may be the caller.
    void* table =
        ::mmap(nullptr, page_count(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    is_unusable_ |= table == MAP_FAILED;
    if (table != MAP_FAILED) flaws_ = static_cast<std::uint8_t*>(table);
  }
  for (std::uint8_t& page : flaws_of(pages)) {
    page = static_cast<std::uint8_t>((page & ~removed) | added);
  }
}

}  // namespace iwarp::core
