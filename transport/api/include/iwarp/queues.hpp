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

namespace core {
class CompletionQueue;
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
/// device nor a peer touches the memory again.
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
class CompletionQueue : public detail::Handle<core::CompletionQueue> {
 public:
  /// Holds `depth` completions: from 1 to 4,194,304.
  IWARP_API CompletionQueue(const Device& device, std::size_t depth);

  /// Takes what is ready and returns the count. Never blocks; when there is nothing, the caller's
  /// thread does the network I/O itself.
  IWARP_API std::size_t poll(std::span<Completion> completions);
  /// Sleeps until there is a completion. Returns nothing if the time runs out.
  IWARP_API std::optional<Completion> wait(std::chrono::milliseconds timeout);
};

/// A send queue and a receive queue, good for one connection. Destroying it closes that.
class QueuePair : public detail::Handle<core::QueuePair> {
 public:
  IWARP_API QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                      const CompletionQueue& receive_completions, const QueueSizes& sizes = {});

  /// Both fail with ENOMEM if their queue is full.
  /// This one needs a connection. After it has ended, the request completes as flushed.
  IWARP_API void post(const SendRequest& request);
  /// Best done before connecting or accepting.
  IWARP_API void post(const ReceiveRequest& request);

  /// Names the queue pair in completions and traces.
  IWARP_API std::uint32_t number() const;
};

}  // namespace iwarp
