// The device, its memory and its queues.
//
// Objects may be used from several threads and destroyed in any order: each keeps alive what it
// was made from. Failures throw std::system_error with a message that names the cause.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "iwarp/export.hpp"
#include "iwarp/options.hpp"
#include "iwarp/work.hpp"

namespace iwarp {

namespace api {
class CompletionQueueImpl;
class MemoryWindowImpl;
class SharedReceiveQueueImpl;
}  // namespace api

namespace core {
class Device;
class Domain;
class QueuePair;
class Region;
}  // namespace core

namespace detail {

/// A move-only owner of one of the device's objects.
template <typename Object>
class Handle {
 public:
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&&) noexcept = default;

  /// For the library's own use.
  const std::shared_ptr<Object>& object() const { return object_; }

 protected:
  explicit Handle(std::shared_ptr<Object> object) : object_{std::move(object)} {}
  ~Handle() = default;

 private:
  std::shared_ptr<Object> object_;
};

}  // namespace detail

/// The software adapter.
class Device : public detail::Handle<core::Device> {
 public:
  IWARP_API explicit Device(const Options& options = Options::from_environment());
};

/// A queue pair can reach only the regions of its own protection domain.
class ProtectionDomain : public detail::Handle<core::Domain> {
 public:
  IWARP_API explicit ProtectionDomain(const Device& device);
};

/// Registered memory, which must outlive the region. Once the region is destroyed, neither the
/// device nor a peer touches the memory again, through a window or otherwise.
class MemoryRegion : public detail::Handle<core::Region> {
 public:
  IWARP_API MemoryRegion(const ProtectionDomain& domain, std::span<std::byte> memory,
                         Access access);

  /// Throws std::out_of_range unless the stretch is inside the region.
  IWARP_API Slice slice(std::size_t offset, std::size_t length) const;
  /// What a peer needs to read or write from `offset` on. Throws std::out_of_range likewise.
  IWARP_API RemoteAddress remote(std::size_t offset = 0) const;
};

/// Where finished requests are reported. If it overflows, the queue pairs that use it fail.
class CompletionQueue : public detail::Handle<api::CompletionQueueImpl> {
 public:
  /// Holds `depth` completions: from 1 to 4,194,304.
  IWARP_API CompletionQueue(const Device& device, std::size_t depth);

  /// Takes what is ready and returns the count. Never waits for a completion. When there is none,
  /// the caller's thread does the network I/O itself, and now and then lets others have its core.
  IWARP_API std::size_t poll(std::span<Completion> completions);
  /// Waits for a completion, spinning briefly before it sleeps as long as that pays off. Returns
  /// nothing if the time runs out.
  IWARP_API std::optional<Completion> wait(std::chrono::milliseconds timeout);

  /// Readable while completions are waiting, with no need to arm it. The first call opens it, and
  /// the queue closes it: only wait for it, with epoll or its kin. From then on poll() takes the
  /// program to be about to sleep, so do not call this for a queue that you spin on.
  IWARP_API int descriptor();
};

/// Receives for any number of queue pairs. A message takes the oldest, and completes in the receive
/// completion queue of its own queue pair.
class SharedReceiveQueue : public detail::Handle<api::SharedReceiveQueueImpl> {
 public:
  /// Holds from 1 to 32,768 requests of at most 16 slices, which lie in the regions of `domain`.
  IWARP_API SharedReceiveQueue(const ProtectionDomain& domain, std::uint32_t depth,
                               std::uint32_t slices = 1);

  /// Fails with ENOMEM if the queue is full.
  IWARP_API void post(const ReceiveRequest& request);
  /// Posts them all, or throws and posts none.
  IWARP_API void post(std::span<const ReceiveRequest> requests);

  /// How many are posted that no message has taken.
  IWARP_API std::size_t size() const;
};

/// A send queue and a receive queue, good for one connection. Destroying it closes that, and drops
/// its completions that have not been polled.
class QueuePair : public detail::Handle<core::QueuePair> {
 public:
  IWARP_API QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                      const CompletionQueue& receive_completions, const QueueSizes& sizes = {});
  /// Takes its receives from `receives`, so the sizes for those are ignored. A receive whose
  /// completion is dropped is lost: disconnect, and poll what is left, before destroying it.
  IWARP_API QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                      const CompletionQueue& receive_completions,
                      const SharedReceiveQueue& receives, const QueueSizes& sizes = {});

  /// Both fail with ENOMEM if their queue is full.
  /// This one needs an established connection. After that has ended, it completes as flushed.
  IWARP_API void post(const SendRequest& request);
  /// Best done before connecting or accepting.
  IWARP_API void post(const ReceiveRequest& request);

  /// Both post all the requests, or throw and post none. The sends leave together.
  IWARP_API void post(std::span<const SendRequest> requests);
  IWARP_API void post(std::span<const ReceiveRequest> requests);

  /// Names the queue pair in completions and traces.
  IWARP_API std::uint32_t number() const;
  IWARP_API QueuePairCounters counters() const;
};

/// Opens a slice to the peer of one queue pair, whatever remote rights its region has. The access
/// ends when the window or the region is destroyed, or by the peer's Send with Invalidate.
class MemoryWindow : public detail::Handle<api::MemoryWindowImpl> {
 public:
  /// Takes effect at once. Remote writes and atomics need a region with `local_write`. Fails with
  /// EINVAL without that, or if the slice is empty or outside the queue pair's domain.
  IWARP_API MemoryWindow(const QueuePair& queue_pair, const Slice& slice, Access access);

  /// What the peer needs to reach the slice from `offset` on. It tells nothing of where the memory
  /// is. Throws std::out_of_range for an offset beyond the slice.
  IWARP_API RemoteAddress remote(std::size_t offset = 0) const;
};

}  // namespace iwarp
