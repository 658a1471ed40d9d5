// What the tests of the commands share.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "tests/support/account.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {

Result run_iwarp(const Arguments& arguments);

// One of programs/, copied to where the account can run it.
std::string test_program(const Account& account, const std::string& name);

// Three validated rounds on loopback. `role` is -s or -c.
Arguments rping(const char* role, std::uint16_t port);

Arguments lines_of(const std::string& text);
// Those lines of plain babeltrace2's output that contain `part`.
Arguments trace_lines(const std::filesystem::path& trace, std::string_view part);

// Exit code 2, no results, and one line that names the cause.
MATCHER_P(is_complaint_about, cause, "") {
  return arg.exit_code == 2 && arg.out.empty() && lines_of(arg.err).size() == 1 &&
         arg.err.starts_with("iwarp: ") && arg.err.find(cause) != std::string::npos;
}

}  // namespace iwarp::test
