// The C library's ways to open, list, describe and resolve a path all reach the device's files.
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <set>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/transport/discovery/library.hpp"
#include "tests/transport/discovery/opened_device.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using Names = std::vector<std::string>;

constexpr std::string_view kActive = "4: ACTIVE\n";

class Calls : public OpenedDevice {
 protected:
  ~Calls() override { fs::current_path(before); }

  const fs::path before = fs::current_path();
  const std::string state = port / "state";
  const std::string real_device = "/sys/devices/virtual/iwarp/infiniband/" + name;
};

// What the headers would choose for a program that is built in another way.
template <typename Function>
Function* variant(const char* name) {
  return function_in<Function>(RTLD_DEFAULT, name);
}

std::string content_of(int fd) {
  const Descriptor opened{checked(fd, "open")};
  std::string text(64, '\0');
  text.resize(checked(static_cast<int>(read(fd, text.data(), text.size())), "read"));
  return text;
}

std::string content_of(FILE* stream) {
  if (stream == nullptr) throw_error(errno, "fopen");
  std::string text(64, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), stream));
  std::fclose(stream);
  return text;
}

int error_from(long result) { return result < 0 ? errno : 0; }

constinit bool worked_before_constructors = false;

void call_before_constructors() {
  struct stat status{};
  // A sanitizer has not started either.
  worked_before_constructors =
      is_sanitized() || (stat("/", &status) == 0 && access("/dev/infiniband/uverbs0", W_OK) == 0 &&
                         dlsym(RTLD_NEXT, "open") != nullptr);
}
[[gnu::section(".preinit_array"), gnu::used]] constinit auto* early_call = call_before_constructors;

TEST_F(Calls, WorkBeforeAnyConstructor) { EXPECT_TRUE(worked_before_constructors); }

TEST_F(Calls, Open) {
  for (const char* call : {"open", "open64"})
    EXPECT_EQ(content_of(variant<int(const char*, int, ...)>(call)(state.c_str(), 0)), kActive);
  for (const char* call : {"__open_2", "__open64_2"})
    EXPECT_EQ(content_of(variant<int(const char*, int)>(call)(state.c_str(), 0)), kActive);
  const Descriptor directory{open(port.c_str(), O_DIRECTORY)};
  for (const char* call : {"openat", "openat64"})
    EXPECT_EQ(
        content_of(variant<int(int, const char*, int, ...)>(call)(directory.get(), "state", 0)),
        kActive);
  for (const char* call : {"__openat_2", "__openat64_2"})
    EXPECT_EQ(content_of(variant<int(int, const char*, int)>(call)(directory.get(), "state", 0)),
              kActive);
  EXPECT_EQ(content_of(fopen(state.c_str(), "r")), kActive);
  EXPECT_EQ(content_of(fopen64(state.c_str(), "re")), kActive);
  EXPECT_EQ(content_of(freopen(state.c_str(), "r", fopen("/dev/null", "r"))), kActive);
}

TEST_F(Calls, FailAsTheKernelWould) {
  EXPECT_EQ(error_from(open(state.c_str(), O_WRONLY)), EACCES);
  EXPECT_EQ(error_from(open(state.c_str(), O_DIRECTORY)), ENOTDIR);
  EXPECT_EQ(error_from(open((state + '/').c_str(), O_RDONLY)), ENOTDIR);
  EXPECT_EQ(error_from(open(port.c_str(), O_RDWR)), EISDIR);
  EXPECT_EQ(error_from(open(device.c_str(), O_NOFOLLOW)), ELOOP);
  EXPECT_EQ(error_from(open((port / "none/..").c_str(), O_RDONLY)), ENOENT);
  EXPECT_EQ(error_from(access("/sys/class/infiniband_none", F_OK)), ENOENT);
  EXPECT_EQ(error_from(access((port.string() + std::string(PATH_MAX, '/')).c_str(), F_OK)),
            ENAMETOOLONG);
  EXPECT_EQ(error_from(access(state.c_str(), W_OK)), EACCES);
  EXPECT_EQ(error_from(chdir(state.c_str())), ENOTDIR);
  EXPECT_EQ(error_from(readlink(state.c_str(), std::array<char, 8>{}.data(), 8)), EINVAL);
  EXPECT_EQ(error_from(getxattr(state.c_str(), "user.a", nullptr, 0)), ENODATA);
  EXPECT_EQ(error_from(variant<int(const char*, int)>("access")(nullptr, F_OK)), EFAULT);
  const Descriptor file{open(state.c_str(), O_RDONLY)};
  EXPECT_EQ(error_from(openat(file.get(), "state", O_RDONLY)), ENOTDIR);
  EXPECT_NE(error_from(write(file.get(), "1", 1)), 0);
}

TEST_F(Calls, Describe) {
  struct stat by_path{};
  ASSERT_EQ(stat(device.c_str(), &by_path), 0);
  EXPECT_TRUE(S_ISDIR(by_path.st_mode));
  const Descriptor opened{open(device.c_str(), O_RDONLY)};
  const Descriptor copy{dup(opened.get())};
  const auto expect_same = [&](auto call, auto... before_status) {
    struct stat status{};
    ASSERT_EQ(call(before_status..., &status), 0);
    EXPECT_EQ(std::tie(status.st_dev, status.st_ino, status.st_mode),
              std::tie(by_path.st_dev, by_path.st_ino, by_path.st_mode));
  };
  expect_same(fstat, copy.get());
  expect_same(lstat, real_device.c_str());
  expect_same(variant<int(int, const char*, struct stat*)>("__xstat"), 1, device.c_str());
  expect_same(variant<int(int, const char*, struct stat*)>("__lxstat"), 1, real_device.c_str());
  expect_same(variant<int(int, int, struct stat*)>("__fxstat"), 1, copy.get());
  expect_same([&](struct stat* out) { return fstatat(copy.get(), "", out, AT_EMPTY_PATH); });
  expect_same([&](struct stat* out) { return fstatat(copy.get(), "ports/..", out, 0); });

  struct statx extended{};
  ASSERT_EQ(statx(copy.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended), 0);
  EXPECT_EQ(extended.stx_ino, by_path.st_ino);
  ASSERT_EQ(statx(AT_FDCWD, device.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &extended), 0);
  EXPECT_TRUE(S_ISLNK(extended.stx_mode));

  EXPECT_EQ(faccessat(copy.get(), "fw_ver", R_OK, 0), 0);
  EXPECT_EQ(euidaccess(port.c_str(), R_OK | X_OK), 0);
  EXPECT_EQ(llistxattr(device.c_str(), nullptr, 0), 0);
  struct statfs system{};
  EXPECT_EQ(statfs(port.c_str(), &system), 0);
}

TEST_F(Calls, FindCharacterDevices) {
  std::set<std::string> found;
  for (const auto& entry : fs::directory_iterator{"/dev/infiniband"}) {
    found.insert(entry.path().filename());
    EXPECT_TRUE(is_character_file(entry.path()));
    EXPECT_EQ(access(entry.path().c_str(), R_OK | W_OK), 0);
    const int fd = open(entry.path().c_str(), O_RDWR);
    struct stat status{};
    ASSERT_EQ(fstat(fd, &status), 0);
    EXPECT_TRUE(S_ISCHR(status.st_mode));
    close(fd);
  }
  EXPECT_THAT(found, ElementsAre("rdma_cm", context->device->dev_name));
}

TEST_F(Calls, Resolve) {
  EXPECT_EQ(fs::read_symlink(device), "../../devices/virtual/iwarp/infiniband/" + name);
  EXPECT_EQ(fs::canonical(device), real_device);
  EXPECT_EQ(fs::canonical("//sys/./class//infiniband/" + name + "/device/"),
            "/sys/devices/virtual/iwarp");
  EXPECT_EQ(fs::canonical(device / "subsystem/../net"), "/sys/class/net");
  EXPECT_EQ(fs::canonical("/dev/infiniband/../../../sys/class/infiniband"),
            "/sys/class/infiniband");
  std::array<char, PATH_MAX> room{};
  EXPECT_STREQ(variant<char*(const char*, char*, std::size_t)>("__realpath_chk")(
                   device.c_str(), room.data(), room.size()),
               real_device.c_str());
}

TEST_F(Calls, StartAtARealDirectory) {
  const Descriptor root{open("/", O_PATH)};
  EXPECT_EQ(content_of(openat(root.get(), state.substr(1).c_str(), O_RDONLY)), kActive);
  fs::current_path("/sys/class");
  EXPECT_EQ(read_file("./infiniband/" + name + "/ports/1/state"), kActive);

  const TemporaryDirectory elsewhere;
  fs::current_path(elsewhere.path());
  EXPECT_FALSE(fs::exists("infiniband"));
  fs::create_directory("infiniband");
  write_file("infiniband/rdma_cm", "mine");
  EXPECT_EQ(read_file("infiniband/rdma_cm"), "mine");
}

TEST_F(Calls, ChangeDirectory) {
  fs::current_path(port);
  EXPECT_EQ(fs::current_path(), real_device + "/ports/1");
  EXPECT_EQ(read_file("state"), kActive);
  const Descriptor here{open(".", O_RDONLY)};
  fs::current_path("../../subsystem/..");
  EXPECT_EQ(fs::current_path(), "/sys/class");
  EXPECT_FALSE(fs::exists("state"));
  ASSERT_EQ(fchdir(here.get()), 0);
  EXPECT_EQ(read_file("../1/state"), kActive);
  std::array<char, 8> too_small{};
  EXPECT_EQ(getcwd(too_small.data(), too_small.size()), nullptr);
  EXPECT_EQ(errno, ERANGE);
}

// Those have not set the device up, and this process has.
TEST_F(Calls, ReadWhatOtherProcessesDo) {
  const Arguments files{port / "gid_attrs/ndevs/0", port / "gid_attrs/types/0", port / "rate",
                        device / "node_guid"};
  for (const std::string& file : name == "roce0" ? files + Arguments{port / "gids/3"} : files)
    EXPECT_EQ(run({{"cat", file}}).out, read_file(file)) << file;
}

TEST_F(Calls, List) {
  DIR* stream = fdopendir(open((port / "gid_attrs").c_str(), O_DIRECTORY));
  ASSERT_NE(stream, nullptr);
  const auto rest = [stream] {
    Names names;
    while (const dirent* entry = readdir(stream)) names.emplace_back(entry->d_name);
    return names;
  };
  EXPECT_THAT(rest(), ElementsAre(".", "..", "ndevs", "types"));
  rewinddir(stream);
  EXPECT_EQ(readdir64(stream)->d_type, DT_DIR);
  const long second = telldir(stream);
  rest();
  seekdir(stream, second);
  EXPECT_THAT(rest(), ElementsAre("..", "ndevs", "types"));

  dirent** entries = nullptr;
  const auto is_visible = [](const dirent* entry) -> int { return entry->d_name[0] != '.'; };
  const auto backwards = [](const dirent** a, const dirent** b) { return -alphasort(a, b); };
  ASSERT_EQ(scandirat(dirfd(stream), ".", &entries, is_visible, backwards), 2);
  EXPECT_STREQ(entries[0]->d_name, "types");
  for (void* block : std::array<void*, 3>{entries[0], entries[1], static_cast<void*>(entries)})
    std::free(block);

  const int fd = dirfd(stream);
  EXPECT_EQ(closedir(stream), 0);
  EXPECT_EQ(error_from(fcntl(fd, F_GETFD)), EBADF);
}

TEST_F(Calls, Glob) {
  glob_t matches{};
  ASSERT_EQ(glob("/sys/class/infiniband/*/ports/*/*state", 0, nullptr, &matches), 0);
  EXPECT_THAT(Names(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc),
              ElementsAre((port / "phys_state").string(), state));
  globfree(&matches);
}

TEST_F(Calls, WalkTheTreeAlike) {
  static std::set<std::string> paths;
  static std::set<ino_t> numbers;
  const auto note = [](const char* path, const struct stat* status, int /*kind*/, FTW* /*place*/) {
    paths.insert(path);
    numbers.insert(status->st_ino);
    return 0;
  };
  const std::string root = "/sys/devices/virtual/iwarp";
  ASSERT_EQ(nftw(root.c_str(), note, 4, FTW_PHYS), 0);
  EXPECT_TRUE(paths.contains(real_device + "/ports/1/gids/0"));
  EXPECT_EQ(numbers.size(), paths.size());

  std::set<std::string> iterated{root};
  for (const auto& entry : fs::recursive_directory_iterator{root}) {
    iterated.insert(entry.path());
    EXPECT_TRUE(exists(entry.path())) << entry;
  }
  EXPECT_EQ(iterated, paths);

  const auto stop_there = [](const char* path, const struct stat* /*status*/, int /*kind*/) {
    return std::string_view{path}.ends_with("/gids/0") ? 7 : 0;
  };
  EXPECT_EQ(ftw(port.c_str(), stop_there, 4), 7);
}

}  // namespace
}  // namespace iwarp::test
