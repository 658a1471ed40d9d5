#include "tools/common/target.hpp"

#include <fmt/format.h>
#include <netdb.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "cm/parse_number.hpp"
#include "tools/common/terminal.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::tools {
namespace {

bool is_port(std::string_view text) { return parse_number<std::uint16_t>(text) > 0; }

const addrinfo* preferred(const addrinfo* first) {
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return entry;
  }
  return first;
}

std::string numeric_text(const addrinfo& entry) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(entry.ai_addr, entry.ai_addrlen, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return entry.ai_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                     : fmt::format("{}:{}", host.data(), port.data());
}

}  // namespace

Target Target::resolve(const std::string& text) {
  const auto wrong = [&text](std::string_view why) {
    return std::invalid_argument{fmt::format("'{}' is not an address: {}", escaped(text), why)};
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos || !is_port(text.substr(colon + 1))) {
    throw wrong("it must end in a colon and a port from 1 to 65535");
  }
  std::string host = text.substr(0, colon);
  addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
    hints.ai_family = AF_INET6;
    hints.ai_flags |= AI_NUMERICHOST;
  } else if (host.find_first_of(":[]") != std::string::npos) {
    throw wrong("an IPv6 address goes in brackets, as in [2001:db8::1]:7174");
  } else if (host.find_first_not_of("0123456789.") == std::string::npos) {
    hints.ai_flags |= AI_NUMERICHOST;
  }
  if (host.empty()) throw wrong("the host is missing");

  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), &text[colon + 1], &hints, &found); error != 0) {
    throw wrong((hints.ai_flags & AI_NUMERICHOST) != 0 ? "the IP address is malformed"
                                                       : ::gai_strerror(error));
  }
  const Owned<addrinfo, ::freeaddrinfo> owner{found};
  const addrinfo& entry = *preferred(found);
  Target target{.size = entry.ai_addrlen, .text = numeric_text(entry)};
  std::memcpy(&target.address, entry.ai_addr, entry.ai_addrlen);
  return target;
}

}  // namespace iwarp::tools
