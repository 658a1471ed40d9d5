// Programs that close or replace descriptors which they did not open.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <map>

#include "tests/support/sanitizer.hpp"
#include "tests/transport/careless/pair.hpp"
#include "transport/system/descriptor_room.hpp"

namespace iwarp::test {
namespace {

constexpr int kLastNumber = 1023;

bool is_open(int fd) { return fcntl(fd, F_GETFD) >= 0; }

// Each gets rid of all from a number on.
const std::map<std::string, void (*)(int)> kSweeps{
    {"closefrom", [](int first) { closefrom(first); }},
    {"close_range", [](int first) { must(close_range(first, ~0U, 0)); }},
    {"loop_of_close",
     [](int first) {
       for (int fd = first; fd <= kLastNumber; ++fd) close(fd);
     }},
    {"loop_of_dup2", [](int first) {
       for (int fd = first; fd <= kLastNumber; ++fd) {
         if (dup2(STDERR_FILENO, fd) == fd) close(fd);
       }
     }}};

// TSan sees the calls of a loop before we refuse them, and takes them for races.
std::vector<std::string> sweeps() {
  std::vector<std::string> names;
  for (const auto& [name, sweep] : kSweeps) {
    if (!is_sanitized() || !name.starts_with("loop_")) names.push_back(name);
  }
  return names;
}

class EachSweep : public testing::TestWithParam<std::string> {
 protected:
  static void sweep_from(int first) { kSweeps.at(GetParam())(first); }
};

TEST_P(EachSweep, ClosesTheProgramsOwnAndSparesAConnection) {
  const ConnectedPair pair;
  const int low = fcntl(STDERR_FILENO, F_DUPFD, 100);
  const int high = fcntl(STDERR_FILENO, F_DUPFD, 900);
  sweep_from(low);
  EXPECT_FALSE(is_open(low) || is_open(high));
  EXPECT_TRUE(pair.works());
  EXPECT_TRUE(ConnectedPair{}.works());
}

TEST_P(EachSweep, LeavesFilesThatReuseTheNumbersAlone) {
  EXPECT_TRUE(ConnectedPair{}.works());
  auto older = std::make_unique<Queues>();
  const int first = older->channel->fd;
  sweep_from(first);
  std::array<int, 20> files{};
  for (int& file : files) file = memfd_create("file", 0);
  ASSERT_THAT(files, testing::Contains(first));

  // A flush, for an event on the channel.
  must(ibv_req_notify_cq(older->cq, 0));
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  must(ibv_modify_qp(older->qp, &error, IBV_QP_STATE));
  older->receive(1);
  EXPECT_EQ(older->next_completion().status, IBV_WC_WR_FLUSH_ERR);
  older.reset();
  EXPECT_TRUE(ConnectedPair{}.works());

  for (const int file : files) {
    struct stat status{};
    EXPECT_TRUE(fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        << file;
    close(file);
  }
}

INSTANTIATE_TEST_SUITE_P(Descriptors, EachSweep, testing::ValuesIn(sweeps()),
                         [](const auto& each) { return each.param; });

TEST(Descriptors, OfConnectionsLeaveTheLowNumbersFree) {
  const auto lowest_free = [] {
    const int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
  };
  const Queues initiator;
  const Queues target;
  Channel client;
  Channel server;
  const int before = lowest_free();
  connect(client, initiator, server, target);
  EXPECT_EQ(lowest_free(), before);
}

TEST(Descriptors, AForkedChildMayCloseAllThatItInherited) {
  const ConnectedPair pair;
  const pid_t child = fork();
  if (child == 0) {
    closefrom(STDERR_FILENO + 1);
    int left = 0;
    for (int fd = kManyDescriptors; fd <= kLastNumber; ++fd) left += is_open(fd) ? 1 : 0;
    _exit(left);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(pair.works());
}

}  // namespace
}  // namespace iwarp::test
