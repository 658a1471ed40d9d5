// The names under which fortified and older binaries reach files.
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/newer/look_up.hpp"
#include "tests/support/files.hpp"
#include "tests/transport/dropin/peers.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {
namespace {

constexpr const char* kDevice = "/dev/infiniband/rdma_cm";

class OtherNames : public testing::Test {
 protected:
  OtherNames() { write_file(file, "seven b"); }

  const TemporaryDirectory scratch;
  const std::string file = scratch / "file";
  const std::string missing = scratch / "missing";
  struct stat status{};
};

TEST_F(OtherNames, OfOpenReachTheDeviceAndAnyOtherFile) {
  for (const char* name : {"__open_2", "__open64_2"}) {
    SCOPED_TRACE(name);
    const auto open_file = look_up<int(const char*, int)>(name);
    must(fstat(Descriptor{open_file(kDevice, O_RDWR | O_CLOEXEC)}.get(), &status));
    EXPECT_TRUE(S_ISCHR(status.st_mode));
    must(fstat(Descriptor{open_file(file.c_str(), O_RDONLY)}.get(), &status));
    EXPECT_EQ(status.st_size, 7);
    EXPECT_EQ(open_file(missing.c_str(), O_RDONLY), -1);
    EXPECT_EQ(errno, ENOENT);
  }
}

TEST_F(OtherNames, OfStatAgreeWithTheOpenDevice) {
  struct stat opened{};
  must(fstat(Descriptor{open(kDevice, O_RDWR)}.get(), &opened));
  for (const std::string name : {"stat", "stat64", "__xstat", "__xstat64"}) {
    SCOPED_TRACE(name);
    const auto examine = [&](const char* path) {
      return name.starts_with("__x")
                 ? look_up<int(int, const char*, struct stat*)>(name.c_str())(1, path, &status)
                 : look_up<int(const char*, struct stat*)>(name.c_str())(path, &status);
    };
    must(examine(kDevice));
    EXPECT_TRUE(S_ISCHR(status.st_mode));
    EXPECT_EQ(status.st_rdev, opened.st_rdev);
    must(examine(file.c_str()));
    EXPECT_EQ(status.st_size, 7);
    EXPECT_EQ(examine(missing.c_str()), -1);
    EXPECT_EQ(errno, ENOENT);
  }
}

}  // namespace
}  // namespace iwarp::test
