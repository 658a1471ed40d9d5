#include <atomic>

#include "iwarp/queues.hpp"
#include "transport/connect/network_device.hpp"

namespace iwarp {
namespace {

// Completions and traces name a queue pair by its number alone, so devices begin far apart.
std::shared_ptr<core::Device> make_device(const Options& options) {
  static std::atomic<std::uint8_t> made{0};
  return std::make_shared<connect::NetworkDevice>(
      options, connect::NetworkDevice::Hooks{},
      core::Device::kLowestNumber + (std::uint32_t{made++} << 16));
}

}  // namespace

Device::Device(const Options& options) : Handle{make_device(options)} {}

ProtectionDomain::ProtectionDomain(const Device& device)
    : Handle{std::make_shared<core::Domain>(device.object())} {}

}  // namespace iwarp
