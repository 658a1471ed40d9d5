#include "transport/dropin/waits.hpp"

#include <algorithm>
#include <unordered_map>

#include "transport/connect/live/snapshot_builder.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::dropin {
namespace {

struct Waits {
  struct Entry {
    const char* call;  // null for an event
    Blocked::For what;
    std::uint32_t event_type;
    const void* id;
    progress::Time since = progress::now();
  };

  void add(const void* key, const Entry& entry) noexcept {
    const std::scoped_lock lock{mutex};
    try {
      entries.insert_or_assign(key, entry);
    } catch (const std::bad_alloc&) {
      return;  // the call goes on unseen
    }
  }
  void remove(const void* key) {
    const std::scoped_lock lock{mutex};
    entries.erase(key);
  }

  std::unordered_map<const void*, Entry> entries;
  ForkSafeMutex mutex{ForkStage::tables, [this] { entries.clear(); }};
};

Waits& the_waits() {
  static auto* const never_destroyed = new Waits;
  return *never_destroyed;
}

}  // namespace

Blocked::Blocked(const char* call, For what, const void* id) {
  the_waits().add(this, {call, what, 0, id});
}

Blocked::~Blocked() { the_waits().remove(this); }

void note_event_taken(const void* event, std::uint32_t type, const void* id) {
  the_waits().add(event, {nullptr, {}, type, id});
}

void note_event_acknowledged(const void* event) { the_waits().remove(event); }

void describe_waits(status::Snapshot& snapshot) {
  Waits& waits = the_waits();
  std::unique_lock lock{waits.mutex};
  for (const auto& [key, entry] : waits.entries) {
    const auto id = reinterpret_cast<std::uintptr_t>(entry.id);
    const status::Milliseconds age = connect::milliseconds_since(entry.since);
    if (entry.call != nullptr) {
      snapshot.calls.push_back({entry.call, entry.what, id, age});
    } else {
      snapshot.events.push_back({entry.event_type, id, age});
    }
  }
  lock.unlock();
  std::ranges::sort(snapshot.calls, std::greater{}, &status::BlockedCall::waited);
  std::ranges::sort(snapshot.events, std::greater{}, &status::HeldEvent::held);
}

}  // namespace iwarp::dropin
