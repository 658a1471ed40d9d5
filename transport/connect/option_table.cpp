#include "transport/connect/option_table.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "cm/parse_number.hpp"
#include "cm/special_addresses.hpp"
#include "transport/faults/spec.hpp"
#include "transport/progress/progress.hpp"

namespace iwarp::connect {
namespace {

constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::hours{24};

bool parse_switch(std::string_view text) {
  if (text == "1" || text == "true" || text == "yes" || text == "on") return true;
  if (text == "0" || text == "false" || text == "no" || text == "off") return false;
  throw std::invalid_argument{"expected 1 or 0"};
}

int parse_up_to(std::string_view text, std::int64_t highest) {
  const int value = parse_number<int>(text).value_or(0);
  if (value < 1 || value > highest) {
    throw std::invalid_argument{"expected a number from 1 to " + std::to_string(highest)};
  }
  return value;
}

RtrTypes parse_rtr(std::string_view text) {
  RtrTypes types;
  if (text == "none") return types;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    const std::string_view name = text.substr(begin, end - begin);
    if (name != "send" && name != "write" && name != "read") {
      throw std::invalid_argument{"expected none, or some of send, write and read with commas"};
    }
    types.send |= name == "send";
    types.write |= name == "write";
    types.read |= name == "read";
    begin = end + 1;
  }
  return types;
}

Handshake parse_handshake(std::string_view text) {
  if (text == "kernel") return Handshake::kernel;
  if (text == "segment") return Handshake::segment;
  throw std::invalid_argument{"expected kernel or segment"};
}

DeviceKind parse_device(std::string_view text) {
  if (text == "iwarp") return DeviceKind::iwarp;
  if (text == "roce") return DeviceKind::roce;
  throw std::invalid_argument{"expected iwarp or roce"};
}

bool fits_a_gid(const Address& address) {
  return address.family == Address::Family::ipv4 && !is_wildcard(address);
}

Address parse_gid_address(std::string_view text) {
  Address address{.family = Address::Family::ipv4};
  if (inet_pton(AF_INET, std::string{text}.c_str(), address.ip.data()) != 1 ||
      !fits_a_gid(address)) {
    throw std::invalid_argument{"expected an IPv4 address of this host, such as 192.0.2.1"};
  }
  return address;
}

constexpr auto kOptions = std::to_array<OptionSpec>({
    {"device", "IWARP_DEVICE", "iwarp|roce",
     "What the program finds: iwarp0 (default), or roce0 with InfiniBand's transport",
     [](Options& options, std::string_view text) { options.device = parse_device(text); }},
    {"strict", "IWARP_STRICT", nullptr, "Fail what an adapter of that kind would fail",
     [](Options& options, std::string_view text) { options.strict = parse_switch(text); }},
    {"shared-memory", "IWARP_SHARED_MEMORY", nullptr,
     "Move data through shared memory within a host (default: on)",
     [](Options& options, std::string_view text) { options.shared_memory = parse_switch(text); }},
    {"handshake", "IWARP_HANDSHAKE", "kernel|segment",
     "Who does TCP while connecting: the kernel (default), or iwarp on a raw socket",
     [](Options& options, std::string_view text) { options.handshake = parse_handshake(text); }},
    {"mpa-revision", "IWARP_MPA_REVISION", "1|2", "The highest MPA revision to use (default: 2)",
     [](Options& options, std::string_view text) { options.mpa_revision = parse_up_to(text, 2); }},
    {"crc", "IWARP_CRC", nullptr, "Ask for CRCs (default: on)",
     [](Options& options, std::string_view text) { options.crc = parse_switch(text); }},
    {"markers", "IWARP_MARKERS", nullptr, "Ask the peer to send markers",
     [](Options& options, std::string_view text) { options.markers = parse_switch(text); }},
    {"rtr", "IWARP_RTR", "TYPES",
     "Ready-to-receive types to offer: send, write, read or none (default: write,read)",
     [](Options& options, std::string_view text) { options.rtr = parse_rtr(text); }},
    {"timeout-ms", "IWARP_TIMEOUT_MS", "MS",
     "How long to wait for the peer while opening and closing (default: 10000)",
     [](Options& options, std::string_view text) {
       options.timeout = std::chrono::milliseconds{parse_up_to(text, kLongestTimeout.count())};
     }},
    {"silence-ms", "IWARP_SILENCE_MS", "MS",
     "How long an established peer may leave TCP unanswered (default: 30000)",
     [](Options& options, std::string_view text) {
       options.silence = std::chrono::milliseconds{parse_up_to(text, kLongestTimeout.count())};
     }},
    {"gid-address", "IWARP_GID_ADDRESS", "IPV4",
     "Where peers reach queue pairs that are connected by hand (default: 127.0.0.1; for roce0, "
     "each address of the host)",
     [](Options& options, std::string_view text) {
       options.gid_address = parse_gid_address(text);
     }},
    {"progress-threads", "IWARP_PROGRESS_THREADS", "N",
     "Over how many threads to spread the connections (default: 1)",
     [](Options& options, std::string_view text) {
       options.progress_threads = parse_up_to(text, progress::kMaxEngines);
     }},
    {"fault", "IWARP_FAULT", "SPEC",
     "Inject a fault, such as 'reset after 100 messages'. May be given several times",
     [](Options& options, std::string_view text) {
       options.faults.clear();
       for (faults::Fault& fault : faults::parse_specs(text))
         options.faults.push_back(std::move(fault.spec));
     },
     "; "},
});

}  // namespace

std::span<const OptionSpec> option_table() { return kOptions; }

void validate(const faults::Fault& fault, const Options& options) {
  if (std::holds_alternative<faults::Segment>(fault.trigger) &&
      options.handshake != Handshake::segment) {
    throw std::invalid_argument{
        "the fault '" + fault.spec +
        "' needs --handshake segment, since the kernel's TCP cannot be told to"};
  }
}

void validate(const Options& options) {
  if (options.mpa_revision != 1 && options.mpa_revision != 2) {
    throw std::invalid_argument{"the MPA revision must be 1 or 2"};
  }
  if (options.handshake != Handshake::kernel && options.handshake != Handshake::segment) {
    throw std::invalid_argument{"the handshake must be kernel or segment"};
  }
  if (options.device != DeviceKind::iwarp && options.device != DeviceKind::roce)
    throw std::invalid_argument{"the device must be iwarp or roce"};
  if (options.device == DeviceKind::roce && options.handshake == Handshake::segment)
    throw std::invalid_argument{"--handshake segment is for --device iwarp alone"};
  if (!fits_a_gid(options.gid_address))
    throw std::invalid_argument{"the GID address must be an IPv4 address of this host"};
  for (const std::string& spec : options.faults) {
    for (const faults::Fault& fault : faults::parse_specs(spec)) validate(fault, options);
  }
  if (options.progress_threads < 1 ||
      std::cmp_greater(options.progress_threads, progress::kMaxEngines)) {
    throw std::invalid_argument{"there must be from 1 to " + std::to_string(progress::kMaxEngines) +
                                " progress threads"};
  }
  if (options.timeout.count() < 1 || options.timeout > kLongestTimeout) {
    throw std::invalid_argument{"the timeout must be from a millisecond to a day"};
  }
  if (options.silence.count() < 1 || options.silence > kLongestTimeout) {
    throw std::invalid_argument{"the silence must be from a millisecond to a day"};
  }
}

}  // namespace iwarp::connect

iwarp::Options iwarp::Options::from_environment() {
  Options options;
  for (const connect::OptionSpec& option : connect::option_table()) {
    const char* value = std::getenv(option.variable);
    if (value == nullptr || *value == '\0') continue;
    try {
      option.apply(options, value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument{std::string{option.variable} + "=" + value + ": " + error.what()};
    }
  }
  return options;
}
