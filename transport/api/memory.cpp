// Regions, windows, and the addresses by which peers reach them.

#include <stdexcept>

#include "iwarp/queues.hpp"
#include "transport/core/memory/region.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/system/random.hpp"

namespace iwarp {
namespace {

void check_range(std::size_t offset, std::size_t length, const char* kind, std::size_t size) {
  if (offset <= size && length <= size - offset && length <= core::kMaxMessageSize) return;
  throw std::out_of_range{std::to_string(length) + " bytes at offset " + std::to_string(offset) +
                          " are not a slice of a " + kind + " of " + std::to_string(size)};
}

std::uint64_t address_in(const core::Region& region, std::size_t offset, std::size_t length) {
  const core::Registration& registration = region.registration();
  check_range(offset, length, "region", registration.memory.size());
  return registration.address + offset;
}

std::shared_ptr<core::Domain> domain_of(core::QueuePair& queue_pair) {
  std::shared_ptr<core::Domain> domain;
  queue_pair.serve([&] { domain = queue_pair.context().domain; });
  return domain;
}

}  // namespace

// Verbs' type 2, bound once. Each has an STag of its own, so a stale address reaches no later one.
class api::MemoryWindowImpl {
 public:
  MemoryWindowImpl(const std::shared_ptr<core::Domain>& domain, std::uint32_t queue_pair,
                   const Slice& slice, Access access)
      : window_{domain, true}, length_{slice.length} {
    const core::Window::Binding binding{.region = slice.stag,
                                        .address = slice.address,
                                        .length = slice.length,
                                        .access = access,
                                        .zero_based = true,
                                        .key = key_};
    if (window_.bind({domain.get(), queue_pair}, binding)) return;
    throw_error(EINVAL, slice.length == 0
                            ? "a window cannot be empty"
                            : "a window needs a slice of a region in its queue pair's domain, with "
                              "local write access if the peer may change it");
  }

  RemoteAddress remote(std::size_t offset) const {
    check_range(offset, 0, "window", length_);
    return {offset, window_.stag(key_)};
  }

 private:
  core::Window window_;
  std::uint32_t length_;
  std::uint8_t key_ = unpredictable<std::uint8_t>();
};

MemoryRegion::MemoryRegion(const ProtectionDomain& domain, std::span<std::byte> memory,
                           Access access)
    : Handle{std::make_shared<core::Region>(
          domain.object(),
          core::Registration{.memory = memory,
                             .address = reinterpret_cast<std::uintptr_t>(memory.data()),
                             .access = access,
                             .allows_windows = true})} {}

Slice MemoryRegion::slice(std::size_t offset, std::size_t length) const {
  return {address_in(*object(), offset, length), static_cast<std::uint32_t>(length),
          object()->stag()};
}

RemoteAddress MemoryRegion::remote(std::size_t offset) const {
  return {address_in(*object(), offset, 0), object()->stag()};
}

MemoryWindow::MemoryWindow(const QueuePair& queue_pair, const Slice& slice, Access access)
    : Handle{std::make_shared<api::MemoryWindowImpl>(domain_of(*queue_pair.object()),
                                                     queue_pair.number(), slice, access)} {}

RemoteAddress MemoryWindow::remote(std::size_t offset) const { return object()->remote(offset); }

std::array<std::byte, RemoteAddress::kBytes> RemoteAddress::to_bytes() const {
  std::array<std::byte, kBytes> bytes{};
  store_be<std::uint32_t>(bytes, 0, static_cast<std::uint32_t>(stag));
  store_be<std::uint64_t>(bytes, sizeof stag, address);
  return bytes;
}

RemoteAddress RemoteAddress::from_bytes(std::span<const std::byte> bytes) {
  if (bytes.size() != kBytes) {
    throw std::invalid_argument{"a remote address has " + std::to_string(kBytes) + " bytes, not " +
                                std::to_string(bytes.size())};
  }
  return {load_be<std::uint64_t>(bytes, sizeof(Stag)), Stag{load_be<std::uint32_t>(bytes, 0)}};
}

}  // namespace iwarp
