#include "tools/explain/output/filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cm/parse_number.hpp"
#include "iwarp/outcome.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools {
namespace {

constexpr std::string_view kAnyFailure = "failed";

[[noreturn]] void refuse(std::string_view option, std::string_view wanted, std::string_view text) {
  throw std::invalid_argument{fmt::format("{} takes {}, not '{}'", option, wanted, escaped(text))};
}

template <typename Number>
std::optional<Number> positive_number(std::string_view text) {
  const std::optional<Number> number = parse_number<Number>(text);
  return number == Number{0} ? std::nullopt : number;
}

// In the form on which both ends agree: an interface index means something only on its own host,
// and a dual-stack listener sees IPv4 peers as mapped addresses.
std::optional<Address> plain_address(std::string_view text) {
  constexpr std::array<std::uint8_t, 12> mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  try {
    const Address address = Address::parse(text);
    const auto& ip = address.ip;
    if (!std::equal(mapped.begin(), mapped.end(), ip.begin())) {
      return Address{address.family, ip, address.port};
    }
    return Address{Address::Family::ipv4, {ip[12], ip[13], ip[14], ip[15]}, address.port};
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

// The port is 0 if the text has none.
std::optional<Address> with_or_without_port(std::string_view text) {
  for (const auto& form :
       {std::string{text}, fmt::format("{}:0", text), fmt::format("[{}]:0", text)}) {
    if (auto address = plain_address(form)) return address;
  }
  return std::nullopt;
}

// On roce0 a program knows its queue pairs by the addresses of their rdma_cm ids.
std::vector<std::string> addresses_of(const Connection& connection) {
  std::vector<std::string> addresses;
  for (const Role role : {Role::initiator, Role::responder}) {
    if (auto address = connection.address_of(role)) addresses.push_back(std::move(*address));
  }
  for (const End* end : connection.ends()) {
    if (!end->own_queue_pair || !end->own_queue_pair->cm_id) continue;
    addresses.push_back(end->own_queue_pair->cm_id->local);
    addresses.push_back(end->own_queue_pair->cm_id->remote);
  }
  return addresses;
}

template <typename Test>
bool either_address(const Connection& connection, Test test) {
  return std::ranges::any_of(addresses_of(connection), [&](const std::string& text) {
    const std::optional<Address> address = with_or_without_port(without_queue_pair(text));
    return address && test(*address);
  });
}

}  // namespace

void Filter::set_connection(std::string_view text) {
  number_ = positive_number<std::size_t>(text.substr(text.starts_with('#') ? 1 : 0));
  if (!number_) refuse("--connection", "the number of a connection, from 1", text);
}

void Filter::set_address(std::string_view text) {
  address_ = with_or_without_port(text);
  if (address_) return;
  refuse("--address", "an IP address, alone or as in 192.0.2.1:7174 or [2001:db8::1]:7174", text);
}

void Filter::set_port(std::string_view text) {
  port_ = positive_number<std::uint16_t>(text);
  if (!port_) refuse("--port", "a number from 1 to 65535", text);
}

void Filter::add_outcome(std::string_view text) {
  bool known = text == kAnyFailure || text == kUnknown;
  std::string names{kAnyFailure};
  for (int value = 0; value <= static_cast<int>(Outcome::local_error); ++value) {
    const std::string_view name = to_string(static_cast<Outcome>(value));
    known |= text == name;
    names.append(", ").append(name);
  }
  if (!known) refuse("--outcome", fmt::format("{} or {}", names, kUnknown), text);
  outcomes_.emplace_back(text);
}

bool Filter::admits(std::size_t number, const Connection& connection) const {
  const auto is_its_outcome = [&](const std::string& outcome) {
    return outcome == kAnyFailure ? connection.diagnosis.failed
                                  : outcome == connection.diagnosis.outcome;
  };
  const auto has_the_port = [this](const Address& address) { return address.port == port_; };
  const auto is_the_address = [this](Address address) {
    if (address_->port == 0) address.port = 0;
    return address == address_;
  };
  return (!number_ || number == number_) &&
         (outcomes_.empty() || std::ranges::any_of(outcomes_, is_its_outcome)) &&
         (!port_ || either_address(connection, has_the_port)) &&
         (!address_ || either_address(connection, is_the_address));
}

}  // namespace iwarp::tools
