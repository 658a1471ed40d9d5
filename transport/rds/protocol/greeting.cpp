#include "transport/rds/protocol/greeting.hpp"

#include "transport/rds/protocol/credits.hpp"

namespace iwarp::rds {
namespace {

constexpr std::uint8_t kMajorVersion = 3;
constexpr std::uint8_t kMinorVersion = 1;
constexpr std::uint16_t kMinorVersionMask = 1U << kMinorVersion;
constexpr std::size_t kSizeAfterAddresses = 24;

std::size_t ip_size(Address::Family family) { return family == Address::Family::ipv6 ? 16 : 4; }

}  // namespace

std::optional<Greeting> Greeting::parse(Bytes data, Address::Family family) {
  const std::size_t ip = ip_size(family);
  if (data.size() < 2 * ip + kSizeAfterAddresses) return std::nullopt;
  const Bytes rest = data.subspan(2 * ip);
  if (load_be<std::uint8_t>(rest, 0) != kMajorVersion ||
      (load_be<std::uint16_t>(rest, 2) & kMinorVersionMask) == 0) {
    return std::nullopt;
  }
  Greeting greeting{.sender = {.family = family, .port = load_be<std::uint16_t>(rest, 6)},
                    .receiver = {.family = family},
                    .ack = load_be<std::uint64_t>(rest, 8),
                    .credits = load_be<std::uint32_t>(rest, 16),
                    .incarnation = load_be<std::uint32_t>(rest, 20),
                    .attempt = load_be<std::uint8_t>(rest, 5)};
  std::memcpy(greeting.sender.ip.data(), data.data(), ip);
  std::memcpy(greeting.receiver.ip.data(), data.data() + ip, ip);
  if (greeting.sender.port == 0 || greeting.credits < Credits::kFewest) return std::nullopt;
  return greeting;
}

std::vector<std::byte> Greeting::emit() const {
  const std::size_t ip = ip_size(sender.family);
  std::vector<std::byte> data(2 * ip + kSizeAfterAddresses);
  std::memcpy(data.data(), sender.ip.data(), ip);
  std::memcpy(data.data() + ip, receiver.ip.data(), ip);
  const MutableBytes rest = MutableBytes{data}.subspan(2 * ip);
  store_be<std::uint8_t>(rest, 0, kMajorVersion);
  store_be<std::uint8_t>(rest, 1, kMinorVersion);
  store_be<std::uint16_t>(rest, 2, kMinorVersionMask);
  store_be<std::uint8_t>(rest, 5, attempt);
  store_be<std::uint16_t>(rest, 6, sender.port);
  store_be<std::uint64_t>(rest, 8, ack);
  store_be<std::uint32_t>(rest, 16, credits);
  store_be<std::uint32_t>(rest, 20, incarnation);
  return data;
}

const char* name_of(Rejection rejection) {
  switch (rejection) {
    case Rejection::incompatible: return "incompatible";
    case Rejection::lost_race: return "lost_race";
    case Rejection::too_many_peers: return "too_many_peers";
    case Rejection::unavailable: return "unavailable";
  }
  return "unknown";
}

std::array<std::byte, 4> emit_rejection(Rejection rejection) {
  std::array<std::byte, 4> data{};
  store_be<std::uint32_t>(data, 0, static_cast<std::uint32_t>(rejection));
  return data;
}

std::optional<Rejection> parse_rejection(Bytes data) {
  if (data.size() < 4) return std::nullopt;
  const auto code = load_be<std::uint32_t>(data, 0);
  return code == 0 ? std::nullopt : std::optional{Rejection{code}};
}

}  // namespace iwarp::rds
