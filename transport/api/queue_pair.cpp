#include "iwarp/queues.hpp"

#include <atomic>
#include <stdexcept>

#include "transport/connect/network_device.hpp"
#include "transport/core/memory/region.hpp"
#include "transport/core/queue_pair.hpp"

namespace iwarp {
namespace {

// Completions and traces name a queue pair by its number alone, so devices begin far apart.
std::shared_ptr<core::Device> make_device(const Options& options) {
  static std::atomic<std::uint8_t> made{0};
  return std::make_shared<connect::NetworkDevice>(
      options, connect::NetworkDevice::Front{},
      core::Device::kLowestNumber + (std::uint32_t{made++} << 16));
}

std::uint64_t address_in(const core::Region& region, std::size_t offset, std::size_t length) {
  const core::Registration& registration = region.registration();
  const std::size_t size = registration.memory.size();
  if (offset > size || length > size - offset || length > core::kMaxMessageSize) {
    throw std::out_of_range{std::to_string(length) + " bytes at offset " + std::to_string(offset) +
                            " are not a slice of a region of " + std::to_string(size)};
  }
  return registration.address + offset;
}

}  // namespace

Device::Device(const Options& options) : Handle{make_device(options)} {}

ProtectionDomain::ProtectionDomain(const Device& device)
    : Handle{std::make_shared<core::Domain>(device.object())} {}

MemoryRegion::MemoryRegion(const ProtectionDomain& domain, std::span<std::byte> memory,
                           Access access)
    : Handle{std::make_shared<core::Region>(
          domain.object(),
          core::Registration{memory, reinterpret_cast<std::uintptr_t>(memory.data()), access})} {}

Slice MemoryRegion::slice(std::size_t offset, std::size_t length) const {
  return {address_in(*object(), offset, length), static_cast<std::uint32_t>(length),
          object()->stag()};
}

RemoteAddress MemoryRegion::remote(std::size_t offset) const {
  return {address_in(*object(), offset, 0), object()->stag()};
}

CompletionQueue::CompletionQueue(const Device& /*device*/, std::size_t depth)
    : Handle{std::make_shared<core::CompletionQueue>(depth)} {}

std::size_t CompletionQueue::poll(std::span<Completion> completions) {
  return object()->poll(
      completions.size(),
      [next = completions.begin()](const Completion& completion) mutable { *next++ = completion; });
}

std::optional<Completion> CompletionQueue::wait(std::chrono::milliseconds timeout) {
  const progress::Time deadline = progress::deadline_after(timeout);
  Completion completion;
  while (poll({&completion, 1}) == 0) {
    if (!object()->wait(deadline)) return std::nullopt;
  }
  return completion;
}

QueuePair::QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                     const CompletionQueue& receive_completions, const QueueSizes& sizes)
    : Handle{core::QueuePair::create_owned(
          core::QueuePair::Setup{.domain = domain.object(),
                                 .send_completions = send_completions.object(),
                                 .receive_completions = receive_completions.object(),
                                 .sizes = sizes})} {}

void QueuePair::post(const SendRequest& request) {
  object()->post(request);
  object()->transmit();
}

void QueuePair::post(const ReceiveRequest& request) { object()->post(request); }

std::uint32_t QueuePair::number() const { return object()->number(); }

}  // namespace iwarp
