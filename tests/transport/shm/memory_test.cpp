// Handing over the memory, when the sender or a stranger means harm.
#include "transport/channels/shm/memory.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

namespace iwarp::test {
namespace {

using namespace channels::shm;

Descriptor file_with(int seals, off_t size) {
  Descriptor file{checked(memfd_create("test", MFD_ALLOW_SEALING), "memfd_create")};
  checked(ftruncate(file.get(), size), "ftruncate");
  checked(fcntl(file.get(), F_ADD_SEALS, seals), "fcntl");
  return file;
}

TEST(SharedMemoryFile, CannotBeShrunkByThePeer) {
  EXPECT_EQ(ftruncate(make_file().get(), 0), -1);
  EXPECT_EQ(errno, EPERM);
}

TEST(SharedMemoryFile, IsRefusedIfItCouldShrinkOrIsShort) {
  const MemoryReceiver receiver;
  for (const Descriptor& file :
       {file_with(F_SEAL_GROW, sizeof(Layout)), file_with(F_SEAL_SHRINK, sizeof(Layout) - kPage),
        Descriptor{open("/dev/zero", O_RDWR)}}) {
    send_file(file, receiver.name(), receiver.token());
    EXPECT_THROW(receiver.receive(), std::system_error);
  }
}

TEST(SharedMemoryFile, OfAStrangerIsPassedOver) {
  const MemoryReceiver receiver;
  const Memory strangers = make_and_send(receiver.name(), receiver.token() + 1);
  const Memory peers = make_and_send(receiver.name(), receiver.token());
  strangers->counters[0].requests_taken = 1;
  peers->counters[0].requests_taken = 2;
  EXPECT_EQ(receiver.receive()->counters[0].requests_taken, 2);
}

}  // namespace
}  // namespace iwarp::test
