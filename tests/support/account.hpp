// Running the built programs as a chosen kind of user.
#pragma once

#include <filesystem>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {

// A user with a home directory and a copy of the build in it, since the checkout may be closed to
// that user.
class Account {
 public:
  // `nobody` if the tests run as root, else whoever runs them.
  static Account ordinary();
  // Whoever runs the tests.
  static Account current();

  const std::filesystem::path& home() const { return home_.path(); }
  // The copy of a built file, such as "bin/iwarp".
  std::filesystem::path built(const std::filesystem::path& file) const;

  // Runs as this user, in the home directory.
  Command command(const Arguments& arguments) const;
  Command iwarp(const Arguments& arguments) const;

 private:
  explicit Account(bool drop_root);

  TemporaryDirectory home_;
  Arguments prefix_;
};

}  // namespace iwarp::test
