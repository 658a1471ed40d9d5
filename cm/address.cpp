#include "iwarp/address.hpp"

#include <arpa/inet.h>

#include <stdexcept>

#include "cm/parse_number.hpp"

namespace iwarp {
namespace {

int socket_family(Address::Family family) {
  return family == Address::Family::ipv6 ? AF_INET6 : AF_INET;
}

}  // namespace

Address Address::parse(std::string_view text) {
  const auto wrong = [text](const char* why) {
    return std::invalid_argument{"'" + std::string{text} + "' is not an address: " + why};
  };
  const std::size_t colon = text.rfind(':');
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port) {
    throw wrong("it must end in a colon and a port from 0 to 65535");
  }
  Address address{.family = Family::ipv4, .port = *port};
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    address.family = Family::ipv6;
    host = host.substr(1, host.size() - 2);
    if (const std::size_t percent = host.find('%'); percent != std::string_view::npos) {
      const auto scope = parse_number<std::uint32_t>(host.substr(percent + 1));
      if (!scope) throw wrong("the scope must be an interface index");
      address.scope = *scope;
      host = host.substr(0, percent);
    }
  }
  if (host.find('\0') != std::string_view::npos ||
      inet_pton(socket_family(address.family), std::string{host}.c_str(), address.ip.data()) != 1) {
    throw wrong("expected the form 192.0.2.1:7174 or [2001:db8::1]:7174");
  }
  return address;
}

std::string Address::to_string() const {
  if (family == Family::unspecified) return "none";
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  std::string host = inet_ntop(socket_family(family), ip.data(), buffer.data(), buffer.size());
  if (family == Family::ipv6) {
    if (scope != 0) host += '%' + std::to_string(scope);
    host = '[' + host + ']';
  }
  return host + ':' + std::to_string(port);
}

}  // namespace iwarp
