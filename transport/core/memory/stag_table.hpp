// Maps STags to memory, and is the one place where an access is checked (RFC 5040 section 7.2).
//
// Look-ups take no lock. They pin the entry instead, and revoking waits for the pins to go, so
// that nothing touches the memory once revoke() has returned. Pins are held across a copy or a
// non-blocking write, never longer. What was written counts as placed once its pin has gone.
#pragma once

#include <atomic>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/work.hpp"
#include "transport/core/memory/pin_count.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::core {

class Backing;
class Bounce;
class Domain;
struct StagEntry;

// What an STag stands for.
struct Grant {
  const Domain* domain = nullptr;
  MutableBytes memory;
  std::uint64_t address = 0;  // by which the first byte is known
  Access access;
  bool allows_windows = false;
  StagEntry* region = nullptr;   // if this is a window, the region under it
  std::uint32_t queue_pair = 0;  // if not 0, the only stream that may use it
};

struct StagEntry {
  std::atomic<Stag> stag{};  // zero while revoked
  PinCount pins;
  std::atomic<std::uint32_t> windows{0};
  std::uint32_t index = 0;  // the upper 24 bits of its STags; the rest is the key
  Grant grant;              // changes only while revoked
  // Of a region whose mapping the program has changed. Changes only while frozen or revoked.
  const Backing* changed = nullptr;
};

struct Unpin {
  void operator()(StagEntry* entry) const {
    if (region != nullptr || bounce != nullptr) [[unlikely]]
      release_the_rest();
    entry->pins.release();
  }
  void release_the_rest() const;

  StagEntry* region = nullptr;  // under a window, and pinned with it
  Bounce* bounce = nullptr;     // owned
};
using Pin = std::unique_ptr<StagEntry, Unpin>;

enum class Use : std::uint8_t { local_read, local_write, remote_read, remote_write, remote_atomic };
enum class Denial : std::uint8_t { none, invalid_stag, foreign, no_right, wraps, out_of_bounds };

// Who asks.
struct Accessor {
  const Domain* domain;
  std::uint32_t queue_pair;
  std::optional<Access> peer_rights;  // if the queue pair has limits of its own
};

struct Resolved {
  Denial denial = Denial::none;
  Pin pin;
  MutableBytes memory;  // usable while the pin is held
};

class StagTable {
 public:
  StagTable();

  // An entry with an unpredictable index, revoked. Throws if the table is full.
  StagEntry& allocate();
  void free(StagEntry& entry);

  // `entry` must be revoked, and `stag` must have its index.
  static void publish(StagEntry& entry, Stag stag, const Grant& grant);
  static void revoke(StagEntry& entry);
  // `region` must be revoked. If it has windows, this searches the whole table.
  void revoke_windows_on(const StagEntry& region);

  // An access takes two steps. The first checks, and gives the memory as it was registered, in
  // `resolved`, which must be empty. The second makes that, or a part of it, safe to use.
  void admit(const Accessor& accessor, Stag stag, std::uint64_t address, std::uint64_t size,
             Use use, Resolved& resolved) const;
  static void locate(Resolved& admitted, Use use);
  // Revokes an STag that allows it, for a Send with Invalidate or a local request.
  Denial invalidate(const Accessor& accessor, Stag stag);

 private:
  // The slots come zeroed from calloc, so that unused pages cost nothing.
  struct Free {
    void operator()(StagEntry** slots) const { std::free(static_cast<void*>(slots)); }
  };

  std::atomic_ref<StagEntry*> slot(std::uint32_t index) const;
  Denial pin(const Accessor& accessor, Stag stag, Pin& pin) const;

  std::unique_ptr<StagEntry*[], Free> slots_;
  // Entries are reused but never destroyed, since a look-up may be about to pin one.
  std::deque<StagEntry> entries_;
  std::vector<StagEntry*> spare_;
  ForkSafeMutex mutex_;  // for allocating and freeing
};

constexpr Stag make_stag(std::uint32_t index, std::uint8_t key) { return Stag{index << 8 | key}; }
constexpr std::uint32_t index_of(Stag stag) { return static_cast<std::uint32_t>(stag) >> 8; }

}  // namespace iwarp::core
