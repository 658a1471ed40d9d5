// The addresses of an end, in the form on which both ends of a connection agree.
#pragma once

#include <compare>
#include <string>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

struct AddressPair {
  std::string initiator;
  std::string responder;

  // The end must have a role and both addresses.
  static AddressPair of(const End& end);

  // Every host has these addresses.
  bool is_loopback() const;
  AddressPair without_initiators_port() const;

  auto operator<=>(const AddressPair&) const = default;
};

}  // namespace iwarp::tools
