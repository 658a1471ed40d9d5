// Memory that is freed, unmapped, moved or protected while it is registered.
#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <cstring>
#include <future>
#include <map>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/transport/careless/pair.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::test {
namespace {

constexpr std::size_t kRegionSize = 1 << 20;
constexpr std::size_t kMiddle = kRegionSize / 2;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

char* map_memory(void* address = nullptr, std::size_t size = kRegionSize) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address != nullptr ? MAP_FIXED : 0);
  void* memory = mmap(address, size, kReadWrite, flags, -1, 0);
  must(memory == MAP_FAILED ? -1 : 0);
  return static_cast<char*>(memory);
}

bool is_mapped(void* page) { return syscall(SYS_msync, page, 1, MS_ASYNC) == 0; }

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::istringstream{read_file("/proc/self/statm")} >> pages >> pages;
  return pages * getpagesize();
}

class ChangedMemory : public testing::Test {
 protected:
  using Region = Owned<ibv_mr, ibv_dereg_mr>;

  Region enrol(void* memory, std::size_t size = kRegionSize) const {
    return Region{must(ibv_reg_mr(pair.target.pd, memory, size, kAllAccess))};
  }

  ConnectedPair pair;
};

// Each allocates, and later gives up, kRegionSize bytes.
struct Mistake {
  char* (*allocate)();
  void (*make)(char*);
};

char* map_anywhere() { return map_memory(); }
char* from_malloc() { return static_cast<char*>(std::malloc(kRegionSize)); }
char* from_top_of_heap() {
  mallopt(M_MMAP_THRESHOLD, 4 * kRegionSize);
  return from_malloc();
}
char* from_break() {
  sbrk(getpagesize() - reinterpret_cast<std::intptr_t>(sbrk(0)) % getpagesize());
  return static_cast<char*>(sbrk(kRegionSize));
}

const std::map<std::string, Mistake> kMistakes{
    {"munmap", {map_anywhere, [](char* memory) { must(munmap(memory, kRegionSize)); }}},
    {"mmap_over", {map_anywhere, [](char* memory) { map_memory(memory); }}},
    {"mremap",
     {map_anywhere,
      [](char* memory) {
        mremap(memory, kRegionSize, kRegionSize, MREMAP_MAYMOVE | MREMAP_FIXED, map_memory());
      }}},
    {"read_only", {map_anywhere, [](char* memory) { mprotect(memory, kRegionSize, PROT_READ); }}},
    {"no_access", {map_anywhere, [](char* memory) { mprotect(memory, kRegionSize, PROT_NONE); }}},
    {"sbrk", {from_break, [](char* memory) { sbrk(memory - static_cast<char*>(sbrk(0))); }}},
    {"heap_free", {from_malloc, [](char* memory) { std::free(memory); }}},
    {"heap_realloc",
     {from_malloc, [](char* memory) { std::free(std::realloc(memory, 64 * kRegionSize)); }}},
    {"heap_trim", {from_top_of_heap, [](char* memory) {
                     std::free(memory);
                     malloc_trim(0);
                   }}}};

// A sanitizer's allocator comes ahead of ours in these builds, and reports such mistakes itself.
std::vector<std::string> mistakes() {
  std::vector<std::string> names;
  for (const auto& [name, mistake] : kMistakes) {
    if (!is_sanitized() || !(name.starts_with("heap_") || name == "sbrk")) names.push_back(name);
  }
  return names;
}

class EachMistake : public ChangedMemory, public testing::WithParamInterface<std::string> {};

TEST_P(EachMistake, LeavesTheRegionItsPages) {
  const Mistake& mistake = kMistakes.at(GetParam());
  // Our own first allocations come before, so that they do not move the break.
  ASSERT_TRUE(pair.works());
  enrol(pair.target.buffer.data(), 1);
  char* memory = mistake.allocate();
  std::ranges::copy(std::string_view{"before"}, memory + kMiddle);
  const Region region = enrol(memory);
  mistake.make(memory);
  EXPECT_EQ(pair.read(memory + kMiddle, region->rkey, 6), "before");
  EXPECT_EQ(pair.write(memory + kRegionSize - 5, region->rkey, "after"), "after");
}

INSTANTIATE_TEST_SUITE_P(ChangedMemory, EachMistake, testing::ValuesIn(mistakes()),
                         [](const auto& each) { return each.param; });

TEST_F(ChangedMemory, ANewMappingAtTheSameAddressIsAnotherRegions) {
  char* memory = map_memory();
  const Region old = enrol(memory);
  must(munmap(memory, kRegionSize));
  map_memory(memory);
  const Region fresh = enrol(memory);
  EXPECT_EQ(pair.write(memory, fresh->rkey, "new"), "new");
  EXPECT_EQ(pair.write(memory, old->rkey, "old"), "old");
  EXPECT_STREQ(memory, "new");
}

TEST_F(ChangedMemory, OverlappingRegionsAndWindowsKeepSharingTheirPages) {
  char* memory = map_memory();
  Region whole = enrol(memory);
  const Region part = enrol(memory + kMiddle - 3, 100);
  const Owned<ibv_mw, ibv_dealloc_mw> window{must(ibv_alloc_mw(pair.target.pd, IBV_MW_TYPE_1))};
  ibv_mw_bind bind{.send_flags = IBV_SEND_SIGNALED,
                   .bind_info = {part.get(), reinterpret_cast<std::uintptr_t>(memory + kMiddle), 8,
                                 IBV_ACCESS_REMOTE_READ}};
  must(ibv_bind_mw(pair.target.qp, window.get(), &bind));
  ASSERT_EQ(pair.target.next_completion().status, IBV_WC_SUCCESS);

  must(munmap(memory, kRegionSize));
  EXPECT_EQ(pair.write(memory + kMiddle, whole->rkey, "shared"), "shared");
  whole.reset();
  EXPECT_EQ(pair.read(memory + kMiddle, part->rkey, 6), "shared");
  EXPECT_EQ(pair.read(memory + kMiddle, window->rkey, 6), "shared");
}

TEST_F(ChangedMemory, ASendLeavesFromAndArrivesInProtectedPages) {
  char* memory = map_memory();
  std::ranges::copy(std::string_view{"protected"}, memory);
  const Region sink = enrol(memory);
  const Region source{must(ibv_reg_mr(pair.initiator.pd, memory, kRegionSize, 0))};
  must(mprotect(memory, kRegionSize, PROT_NONE));

  ibv_sge room{reinterpret_cast<std::uintptr_t>(memory + kMiddle), 8192, sink->lkey};
  ibv_recv_wr receive{.sg_list = &room, .num_sge = 1};
  ibv_recv_wr* bad = nullptr;
  must(ibv_post_recv(pair.target.qp, &receive, &bad));
  ibv_sge text{reinterpret_cast<std::uintptr_t>(memory), 5000, source->lkey};
  pair.initiator.post({.sg_list = &text, .num_sge = 1, .opcode = IBV_WR_SEND});
  ASSERT_EQ(pair.target.next_completion().status, IBV_WC_SUCCESS);
  must(mprotect(memory, kRegionSize, kReadWrite));
  EXPECT_STREQ(memory + kMiddle, "protected");
}

TEST_F(ChangedMemory, ACallThatFailsChangesNothing) {
  char* memory = map_memory();
  memory[0] = 'x';
  const Region region = enrol(memory);
  EXPECT_EQ(mmap(memory, kRegionSize, kReadWrite, MAP_PRIVATE | MAP_FIXED, -1, 0), MAP_FAILED);
  EXPECT_EQ(errno, EBADF);
  EXPECT_EQ(pair.write(memory + 1, region->rkey, "y"), "y");
  EXPECT_STREQ(memory, "xy");
}

TEST_F(ChangedMemory, OfARegionThatIsPartlyReplacedThatPartIsDenied) {
  char* memory = map_memory();
  const Region region = enrol(memory);
  map_memory(memory + kMiddle, kMiddle);
  EXPECT_EQ(pair.write(memory + kMiddle - 4, region->rkey, "kept"), "kept");
  EXPECT_EQ(pair.write(memory + kMiddle - 2, region->rkey, "lost"), std::nullopt);
  EXPECT_STREQ(memory + kMiddle - 4, "kept");
}

TEST_F(ChangedMemory, ADetachedSegmentIsDenied) {
  const int segment = shmget(IPC_PRIVATE, kRegionSize, 0600);
  void* memory = shmat(segment, nullptr, 0);
  must(shmctl(segment, IPC_RMID, nullptr));
  const Region region = enrol(memory);
  must(shmdt(memory));
  EXPECT_EQ(pair.read(memory, region->rkey, 8), std::nullopt);
}

TEST_F(ChangedMemory, KeptPagesGoWithTheRegion) {
  constexpr std::size_t kLarge = 64 << 20;
  char* memory = map_memory(nullptr, kLarge);
  Region region = enrol(memory, kLarge);
  must(munmap(memory, kLarge));
  EXPECT_FALSE(is_mapped(memory));
  const std::size_t while_kept = resident_bytes();
  region.reset();
  EXPECT_LT(resident_bytes(), while_kept - kLarge / 2);
}

TEST_F(ChangedMemory, UnmappingWhileThePeerWritesHarmsNeither) {
  for (int round = 0; round < 200; ++round) {
    char* memory = map_memory();
    const Region region = enrol(memory);
    std::atomic<int> writes = 0;
    std::atomic<bool> is_replaced = false;
    auto writer = std::async(std::launch::async, [&] {
      for (bool is_last = false; !is_last; ++writes) {
        is_last = is_replaced;
        EXPECT_EQ(pair.write(memory, region->rkey, "busy"), "busy");
      }
    });
    while (writes == 0) std::this_thread::yield();
    map_memory(memory);
    is_replaced = true;
    writer.get();
    ASSERT_EQ(memory[0], 0);
    must(munmap(memory, kRegionSize));
  }
}

// As under a cache of registrations, which never deregisters what is freed.
TEST_F(ChangedMemory, FreedBlocksAreHeldWithinBoundsAndGoWithTheirRegions) {
  constexpr std::size_t kBlock = 8 << 20;
  mallopt(M_MMAP_THRESHOLD, kRegionSize);
  const auto allocated = [] { return mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  std::vector<Region> cache;
  for (int count = 0; count < 20; ++count) {
    void* block = std::malloc(kBlock);
    cache.push_back(enrol(block, 4096));
    std::free(block);
    EXPECT_LE(allocated(), before + 10 * kBlock);
  }
  cache.clear();
  EXPECT_EQ(allocated(), before);
}

TEST(OwnAllocator, GetsBackWhatTheLibraryTookFromIt) {
  const Result result =
      run({{iwarp_command(), "run", "--", build_directory() / "tests/bin/own_free"}});
  EXPECT_TRUE(result.succeeded()) << result;
}

TEST(ChangedMemoryInATrace, IsNotedOnceForEachRegion) {
  const auto notes_of = [](const std::string& test) {
    const TemporaryDirectory directory;
    const Result result =
        run({{iwarp_command(), "run", "--trace", directory / "trace", "--",
              build_directory() / "tests/bin/careless_test", "--gtest_filter=" + test}});
    EXPECT_THAT(result.out, testing::HasSubstr("[  PASSED  ] 1 test")) << result;
    std::istringstream events{run({{"babeltrace2", directory / "trace"}}).out};
    int notes = 0;
    for (std::string line; std::getline(events, line);) {
      notes += line.find("\"registered_memory_changed\"") != std::string::npos ? 1 : 0;
    }
    return notes;
  };
  EXPECT_EQ(notes_of("*ANewMappingAtTheSameAddress*"), 1);
  EXPECT_EQ(notes_of("*ACallThatFails*"), 0);
}

}  // namespace
}  // namespace iwarp::test
