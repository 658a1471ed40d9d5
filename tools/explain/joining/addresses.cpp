#include "tools/explain/joining/addresses.hpp"

#include <string_view>

namespace iwarp::tools {
namespace {

// An interface index means something only on its own host, and a dual-stack listener sees IPv4
// peers as mapped addresses.
std::string comparable(std::string address) {
  if (const auto scope = address.find('%'); scope != std::string::npos) {
    address.erase(scope, address.find(']', scope) - scope);
  }
  constexpr std::string_view mapped = "[::ffff:";
  if (address.starts_with(mapped) && address.find('.') != std::string::npos) {
    address.erase(0, mapped.size());
    std::erase(address, ']');
  }
  return address;
}

}  // namespace

AddressPair AddressPair::of(const End& end) {
  if (end.role == Role::initiator) return {comparable(*end.local), comparable(*end.remote)};
  return {comparable(*end.remote), comparable(*end.local)};
}

bool AddressPair::is_loopback() const {
  return responder.starts_with("127.") || responder.starts_with("[::1]");
}

AddressPair AddressPair::without_initiators_port() const {
  return {initiator.substr(0, initiator.rfind(':')), responder};
}

}  // namespace iwarp::tools
