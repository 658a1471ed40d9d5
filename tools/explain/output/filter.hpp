// Which connections to show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iwarp/address.hpp"
#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Each setter takes the value of the option of its name, and throws std::invalid_argument if that
// is wrong. A connection must meet every kind of condition, and one of the outcomes.
class Filter {
 public:
  void set_connection(std::string_view text);
  void set_address(std::string_view text);
  void set_port(std::string_view text);
  void add_outcome(std::string_view text);

  std::optional<std::size_t> number() const { return number_; }
  std::optional<std::uint16_t> port() const { return port_; }

  bool admits(std::size_t number, const Connection& connection) const;

 private:
  std::optional<std::size_t> number_;
  std::optional<Address> address_;  // with port 0 for any
  std::optional<std::uint16_t> port_;
  std::vector<std::string> outcomes_;
};

}  // namespace iwarp::tools
