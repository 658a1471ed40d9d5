// Where a region's pages are now, and what can still be done with each. It differs from what was
// registered only after the program has changed the mapping: see address_space.hpp.
//
// It is read under a pin of the region's entry, and changed only while that entry is frozen.
#pragma once

#include <boost/intrusive/slist_hook.hpp>
#include <utility>

#include "transport/core/memory/extent_index.hpp"
#include "transport/core/memory/stag_table.hpp"

namespace iwarp::core {

class Backing : public Indexed, public boost::intrusive::slist_base_hook<> {
 public:
  // `memory` is not empty.
  Backing(StagEntry& entry, MutableBytes memory, bool writable);
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  ~Backing();

  // Turns the address at which `resolved` was registered into memory that is safe to use, or
  // denies.
  void redirect(Resolved& resolved, Use use) const;

  // These say whether the region is affected.
  bool move_by(std::uintptr_t distance);
  bool lose(Extent pages);
  // What mprotect() was given. A failed call may have been applied in part.
  bool protect(Extent pages, int protection, bool has_succeeded);

  StagEntry& entry() const { return entry_; }
  bool has_lost_pages() const { return has_lost_pages_; }
  // True once, so that a region is noted once.
  bool is_news() { return !was_noted_.exchange(true); }

  bool is_kept = false;  // the program has unmapped the pages, and they are ours to unmap

 private:
  enum Flaw : std::uint8_t { gone = 1, unreadable = 2, unwritable = 4 };

  std::size_t page_count() const { return extent.pages().size() / page_size(); }
  std::span<std::uint8_t> flaws_of(Extent part) const;
  void change_flaws(Extent pages, unsigned added, unsigned removed);

  StagEntry& entry_;
  bool writable_;
  bool has_lost_pages_ = false;
  std::atomic<bool> was_noted_{false};
  std::uintptr_t moved_by_ = 0;
  std::uint8_t* flaws_ = nullptr;  // for each page, once one has any
  bool is_unusable_ = false;       // for want of room for those
};

}  // namespace iwarp::core
