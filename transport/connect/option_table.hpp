// The one list of device options, from which the variables and the flags of `iwarp run` come.
#pragma once

#include <span>
#include <string_view>

#include "iwarp/options.hpp"
#include "transport/faults/fault.hpp"

namespace iwarp::connect {

struct OptionSpec {
  const char* flag;      // without the dashes
  const char* variable;  // IWARP_*
  // How help shows the value. Null for a switch, whose variable is 1 or 0.
  const char* value_name;
  const char* help;
  // Throws std::invalid_argument, saying what was expected.
  void (*apply)(Options& options, std::string_view value);
  // If it may be given several times: what stands between the values in its variable.
  const char* separator = nullptr;
};

std::span<const OptionSpec> option_table();

// Throws std::invalid_argument for fields that no text could have produced.
void validate(const Options& options);
void validate(const faults::Fault& fault, const Options& options);

}  // namespace iwarp::connect
