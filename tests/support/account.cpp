#include "tests/support/account.hpp"

#include <unistd.h>

#include <string>
#include <system_error>

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;

}  // namespace

Account Account::ordinary() { return Account{geteuid() == 0}; }
Account Account::current() { return Account{false}; }

Account::Account(bool drop_root) {
  fs::create_directory(built(""));
  for (const char* part : {"bin", "lib", "libexec"}) {
    if (!fs::exists(build_directory() / part)) continue;
    fs::copy(build_directory() / part, built(part),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  if (!drop_root) return;

  const auto hand_over = [](const fs::path& path) {
    if (lchown(path.c_str(), kNobody, kNobody) != 0) {
      throw std::system_error{errno, std::generic_category(), path};
    }
  };
  for (const auto& entry : fs::recursive_directory_iterator{home()}) hand_over(entry);
  hand_over(home());
  const std::string id = std::to_string(kNobody);
  prefix_ = {"setpriv", "--reuid", id, "--regid", id, "--clear-groups"};
}

fs::path Account::built(const fs::path& file) const { return home() / "build" / file; }

Command Account::command(const Arguments& arguments) const {
  return {.arguments = prefix_ + arguments, .environment = {{"HOME", home()}}, .directory = home()};
}

Command Account::iwarp(const Arguments& arguments) const {
  return command(Arguments{built("bin/iwarp")} + arguments);
}

}  // namespace iwarp::test
