// Programs that we did not write find the device, as an ordinary user.
#include "tests/support/sanitizer.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string output_of(const Command& command) {
  const Result result = run(command);
  EXPECT_TRUE(result.succeeded() && result.err.empty()) << result;
  return result.out;
}

class Found : public testing::TestWithParam<std::string> {
 protected:
  std::string output(const Arguments& program, const Arguments& options = {}) const {
    return output_of(
        user.iwarp(Arguments{"run", "--device", GetParam()} + options + Arguments{"--"} + program));
  }
  std::string shell(const std::string& script, const Arguments& options = {}) const {
    return output({"bash", "-ec", script, name}, options);
  }

  const Account user = Account::ordinary();
  const std::string name = GetParam() + '0';
};

INSTANTIATE_TEST_SUITE_P(, Found, testing::Values("iwarp", "roce"),
                         [](const auto& test) { return test.param; });

TEST_P(Found, ByTheShell) {
  EXPECT_EQ(shell("ls /sys/class/infiniband /dev/infiniband"),
            "/dev/infiniband:\nrdma_cm\nuverbs0\n\n/sys/class/infiniband:\n" + name + '\n');
  EXPECT_THAT(shell("ls -l /sys/class/infiniband"),
              ContainsRegex("\nlrwxrwxrwx .*" + name + " -> "));
  EXPECT_EQ(shell(R"(test -d /sys/class/infiniband/$0; test -c /dev/infiniband/uverbs0
      cat /sys/class/infiniband/*/ports/1/state
      cat </sys/class/infiniband/$0/ports/1/link_layer
      cp /sys/class/infiniband/$0/device/numa_node copy; cat copy)"),
            "4: ACTIVE\nEthernet\n-1\n");
  EXPECT_EQ(shell("find -L /sys/class/infiniband/$0/ports/1/pkeys -type f -execdir cat {} +"),
            "0xffff\n");
}

TEST_P(Found, FromAWorkingDirectoryInTheTree) {
  EXPECT_EQ(
      shell(
          "cd /sys/class/infiniband/$0/ports; env pwd -P; ls; grep -r ACTIVE; realpath ../device"),
      "/sys/devices/virtual/iwarp/infiniband/" + name +
          "/ports\n1\n1/state:4: ACTIVE\n/sys/devices/virtual/iwarp\n");
}

TEST_P(Found, WithoutAThreadOrADescriptor) {
  const std::string state = "grep Threads /proc/$$/status; ls /proc/$$/fd; true";
  EXPECT_EQ(shell(R"(port=/sys/class/infiniband/$0/ports/1
      for file in $port/state $port/gid_attrs/*/0 $port/../../node_guid; do read <$file; done
      test -c /dev/infiniband/uverbs0
      )" + state),
            shell(state));
}

// So it leaves nothing behind, however it ends.
TEST_P(Found, InFilesThatHaveNoName) {
  EXPECT_EQ(shell("cd /dev/infiniband; exec 3<.; env -u LD_PRELOAD stat -Lc %h /proc/self/cwd "
                  "/proc/self/fd/3"),
            "0\n0\n");
}

TEST_P(Found, ByPython) {
  EXPECT_EQ(output({"/usr/bin/python3", "-c", R"(
import ctypes, glob, os, pathlib, subprocess
device, = pathlib.Path('/sys/class/infiniband').iterdir()
print(device.name, device.resolve().parent, glob.glob('/dev/infiniband/u*'))
print([files for _, _, files, _ in os.fwalk(device / 'ports/1/pkeys')])
print(subprocess.check_output(['cat', 'state'], cwd=device / 'ports/1'))
verbs = ctypes.CDLL('libibverbs.so.1')
verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
verbs.ibv_get_device_name.restype = ctypes.c_char_p
devices = verbs.ibv_get_device_list(None)
print(verbs.ibv_get_device_name(ctypes.c_void_p(devices[0])).decode())
verbs.ibv_free_device_list(devices)
)"}),
            name +
                " /sys/devices/virtual/iwarp/infiniband ['/dev/infiniband/uverbs0']\n[['0']]\nb'4: "
                "ACTIVE\\n'\n" +
                name + '\n');
}

TEST_P(Found, AsOutagesLeaveIt) {
  const auto after = [&](const std::string& fault, const std::string& condition) {
    return output({"/usr/bin/python3", "-c", R"(
import ctypes, os, sys, time
device = '/sys/class/infiniband/' + sys.argv[1]
state = lambda: open(device + '/ports/1/state').read()
print(state(), end='')
verbs = ctypes.CDLL('libibverbs.so.1')
verbs.ibv_get_device_list.restype = ctypes.c_void_p
verbs.ibv_free_device_list(ctypes.c_void_p(verbs.ibv_get_device_list(None)))
while not eval(sys.argv[2]): time.sleep(0.001)
print(*os.listdir('/dev/infiniband'))
)",
                   name, condition},
                  {"--fault", fault + " after 1ms"});
  };
  EXPECT_EQ(after("port-down", "state() == '1: DOWN\\n'"), "4: ACTIVE\nrdma_cm uverbs0\n");
  EXPECT_EQ(after("remove", "not os.path.exists(device)"), "4: ACTIVE\nrdma_cm\n");
}

TEST_P(Found, WithTheWrongOptionsSaysWhy) {
  const Result result =
      run(user.iwarp({"run", "--", "env", "IWARP_DEVICE=none", "ls", "/sys/class/infiniband"}));
  EXPECT_FALSE(result.succeeded());
  EXPECT_THAT(result.err, HasSubstr("IWARP_DEVICE"));
}

// libibumad lists no iWARP adapter.
TEST(Ibstat, AgreesWithIbvDevinfo) {
  const Account user = Account::ordinary();
  const auto values = [&](const std::string& script) {
    return output_of(user.iwarp({"run", "--device", "roce", "--", "sh", "-c", script}));
  };
  const std::string from_verbs = values(R"(ibv_devinfo | tr -d : |
      awk '/hca_id|fw_ver|_guid|link_layer/ { print $2 } /state/ { print substr($2, 6) }' | tr a-z A-Z)");
  EXPECT_THAT(lines_of(from_verbs), testing::SizeIs(6));
  EXPECT_EQ(values(R"(/usr/sbin/ibstat | sed 's/0x//' | tr -d "'" |
      awk '/^CA|Firmware|(Node|image) GUID|State|Link layer/ { print $NF }' | tr a-z A-Z)"),
            from_verbs);
}

Arguments look_ups(const std::string& filter) {
  return {build_directory() / "tests/bin/look_up_test", "--gtest_filter=" + filter};
}

TEST(LoadedLibrary, IsRecordedByThePassThroughTracer) {
  const TemporaryDirectory trace;
  const Result result =
      run_iwarp(Arguments{"trace", "--output", trace.path(), "--", iwarp_command(), "run", "--"} +
                look_ups("*"));
  ASSERT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(trace_lines(trace.path(), "rdma_resolve_addr"), testing::Not(testing::IsEmpty()));
}

TEST(LoadedLibrary, GivesValgrindNothingToReport) {
  if (is_sanitized()) return;  // the two cannot share a process
  // The tests of the plug-in are left out: valgrind objects to how dlopen() reads "$ORIGIN".
  const Result result = run_iwarp(Arguments{"run", "--", "valgrind", "-q", "--error-exitcode=9"} +
                                  look_ups("LookUp.*:VendorLibrary.*"));
  EXPECT_TRUE(result.succeeded()) << result;
}

}  // namespace
}  // namespace iwarp::test
