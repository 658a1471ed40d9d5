#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "tests/support/files.hpp"
#include "tools/common/output_file.hpp"

namespace iwarp::test {
namespace {

TEST(OutputFile, KeepsTheOldContentWhenTheNewDoesNotFit) {
  const TemporaryDirectory scratch;
  write_file(scratch / "page.html", "old");
  const auto write_too_much = [&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
      tools::OutputFile{scratch / "page.html"}.write(std::string(2000, 'x'));
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
      _exit(2);
    }
  };
  EXPECT_EXIT(write_too_much(), testing::ExitedWithCode(2), "page.html: File too large");
  EXPECT_EQ(read_file(scratch / "page.html"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{scratch.path()}, {}), 1);
}

}  // namespace
}  // namespace iwarp::test
