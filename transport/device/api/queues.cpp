#include "iwarp/queues.hpp"

#include <stdexcept>

#include "transport/device/memory/region.hpp"
#include "transport/device/queue_pair.hpp"

namespace iwarp {
namespace {

// A connection shares the queue pair, so the last handle cannot count on the destructor.
std::shared_ptr<device::QueuePair> destroy_when_dropped(std::shared_ptr<device::QueuePair> shared) {
  device::QueuePair* object = shared.get();
  return {object, [shared = std::move(shared)](device::QueuePair* dropped) { dropped->destroy(); }};
}

std::uint64_t address_in(const device::Region& region, std::size_t offset, std::size_t length) {
  const device::Registration& registration = region.registration();
  const std::size_t size = registration.memory.size();
  if (offset > size || length > size - offset || length > device::kMaxMessageSize) {
    throw std::out_of_range{std::to_string(length) + " bytes at offset " + std::to_string(offset) +
                            " are not a slice of a region of " + std::to_string(size)};
  }
  return registration.address + offset;
}

}  // namespace

Device::Device(const Options& options) : Handle{std::make_shared<device::Adapter>(options)} {}

ProtectionDomain::ProtectionDomain(const Device& device)
    : Handle{std::make_shared<device::Domain>(device.object())} {}

MemoryRegion::MemoryRegion(const ProtectionDomain& domain, std::span<std::byte> memory,
                           Access access)
    : Handle{std::make_shared<device::Region>(
          domain.object(),
          device::Registration{memory, reinterpret_cast<std::uintptr_t>(memory.data()), access})} {}

Slice MemoryRegion::slice(std::size_t offset, std::size_t length) const {
  return {address_in(*object(), offset, length), static_cast<std::uint32_t>(length),
          object()->stag()};
}

RemoteAddress MemoryRegion::remote(std::size_t offset) const {
  return {address_in(*object(), offset, 0), object()->stag()};
}

CompletionQueue::CompletionQueue(const Device& /*device*/, std::size_t depth)
    : Handle{std::make_shared<device::CompletionQueue>(depth)} {}

std::size_t CompletionQueue::poll(std::span<Completion> completions) {
  return object()->poll(
      completions.size(),
      [next = completions.begin()](const Completion& completion) mutable { *next++ = completion; });
}

std::optional<Completion> CompletionQueue::wait(std::chrono::milliseconds timeout) {
  const cm::Time deadline = device::deadline_after(timeout);
  Completion completion;
  while (poll({&completion, 1}) == 0) {
    if (!object()->wait(deadline)) return std::nullopt;
  }
  return completion;
}

QueuePair::QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                     const CompletionQueue& receive_completions, const QueueSizes& sizes)
    : Handle{destroy_when_dropped(std::make_shared<device::QueuePair>(
          device::QueuePair::Setup{.domain = domain.object(),
                                   .send_completions = send_completions.object(),
                                   .receive_completions = receive_completions.object(),
                                   .sizes = sizes}))} {}

void QueuePair::post(const SendRequest& request) {
  object()->post(request);
  object()->transmit();
}

void QueuePair::post(const ReceiveRequest& request) { object()->post(request); }

std::uint32_t QueuePair::number() const { return object()->number(); }

}  // namespace iwarp
