#include "tests/tools/helpers.hpp"

#include <sstream>

namespace iwarp::test {

Result run_iwarp(const Arguments& arguments) {
  return run({Arguments{iwarp_command()} + arguments});
}

std::string test_program(const Account& account, const std::string& name) {
  const auto copy = account.built("tests/bin") / name;
  std::filesystem::create_directories(copy.parent_path());
  std::filesystem::copy(build_directory() / "tests/bin" / name, copy,
                        std::filesystem::copy_options::skip_existing);
  return copy;
}

Arguments rping(const char* role, std::uint16_t port) {
  return {"rping", role, "-a", "127.0.0.1", "-p", std::to_string(port), "-C", "3", "-V"};
}

Arguments lines_of(const std::string& text) {
  Arguments lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Arguments trace_lines(const std::filesystem::path& trace, std::string_view part) {
  const Result printed = run({{"babeltrace2", trace}});
  EXPECT_TRUE(printed.succeeded()) << printed.err;
  EXPECT_EQ(printed.err, "");  // where it would warn of discarded events
  Arguments lines = lines_of(printed.out);
  std::erase_if(lines, [&](const auto& line) { return line.find(part) == std::string::npos; });
  return lines;
}

}  // namespace iwarp::test
