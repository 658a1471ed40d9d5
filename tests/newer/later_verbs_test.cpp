// The verbs of later releases of rdma-core, and those that we do not know.
#include <gmock/gmock.h>
#include <link.h>

#include <set>
#include <sstream>

#include "tests/newer/look_up.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

// The one that this process has loaded.
void* real_library() { return must(dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD)); }

std::set<std::string> functions_of(const std::string& library) {
  std::istringstream lines{run({{"nm", "--dynamic", "--defined-only", library}}).out};
  std::set<std::string> functions;
  for (std::string address, kind, name; lines >> address >> kind >> name;) {
    if (kind == "T") functions.insert(name);
  }
  return functions;
}

TEST(Exports, CoverEveryVerbThatTakesADeviceOrAnObject) {
  const std::set<std::string> harmless{"ibv_copy_ah_attr_from_kern", "ibv_copy_path_rec_from_kern",
                                       "ibv_copy_path_rec_to_kern",  "ibv_copy_qp_attr_from_kern",
                                       "ibv_dofork_range",           "ibv_dontfork_range",
                                       "ibv_event_type_str",         "ibv_get_sysfs_path",
                                       "ibv_node_type_str",          "ibv_port_state_str",
                                       "ibv_rate_to_mbps",           "ibv_rate_to_mult",
                                       "ibv_read_sysfs_file",        "ibv_wc_status_str",
                                       "mbps_to_ibv_rate",           "mult_to_ibv_rate"};
  const link_map* real = nullptr;
  must(dlinfo(real_library(), RTLD_DI_LINKMAP, static_cast<void*>(&real)));
  const auto ours = functions_of(build_directory() / "lib/libiwarp-dropin.so");
  int compared = 0;
  for (const std::string& symbol : functions_of(real->l_name)) {
    const std::size_t version = symbol.find("@@IBVERBS_1.");
    if (version == std::string::npos || harmless.contains(symbol.substr(0, version))) continue;
    EXPECT_TRUE(ours.contains(symbol) || ours.contains(symbol.substr(0, version))) << symbol;
    ++compared;
  }
  EXPECT_GT(compared, 50);
}

template <typename Result>
void expect_failure(Result result, Result failure, int error) {
  EXPECT_EQ(std::exchange(errno, 0), error);
  EXPECT_EQ(result, failure);
}

void expect_null(void* object, int error) { expect_failure<void*>(object, nullptr, error); }

// By the C library's dlsym(), since ours would give our own verb.
template <typename Function>
Function* real_verb(const char* name) {
  auto* real_dlsym =
      look_up<void*(void*, const char*)>("dlsym", must(dlopen("libc.so.6", RTLD_LAZY)));
  return reinterpret_cast<Function*>(must(real_dlsym(real_library(), name)));
}

// Calling the real library's own definition is what happens to a verb that we do not interpose.
TEST(UnknownVerb, FailsInItsOwnWay) {
  Queues queues;
  expect_null(real_verb<void*(ibv_context*, int)>("ibv_import_pd")(the_context(), 1), EOPNOTSUPP);
  // This one also reads behind the device.
  expect_null(real_verb<decltype(ibv_reg_mr_iova2)>("ibv_reg_mr_iova2")(
                  queues.pd, queues.buffer.data(), 8, 0, 0),
              EOPNOTSUPP);
  EXPECT_EQ(real_verb<decltype(ibv_resize_cq)>("ibv_resize_cq")(queues.cq, 8), EOPNOTSUPP);
}

TEST(LaterVerb, ThatTheDeviceLacksIsRefused) {
  for (const char* name : {"ibv_alloc_dmah", "ibv_create_comp_cntr"})
    expect_null(look_up<void*()>(name)(), EOPNOTSUPP);
  for (const char* name : {"ibv_query_port_speed", "ibv_qp_attach_comp_cntr"})
    EXPECT_EQ(look_up<int()>(name)(), EOPNOTSUPP) << name;
  expect_failure(look_up<int()>("ibv_dm_export_dmabuf_fd")(), -1, EOPNOTSUPP);
}

class DeviceBuffer : public testing::Test {
 protected:
  // struct ibv_mr_init_attr
  struct Attributes {
    std::size_t length;
    int access;
    std::uint64_t mask;
    std::uint64_t iova;
    void* memory;
    int fd;
    std::uint64_t fd_offset;
    void* dma_handle;
    void* buffer;
  };
  static constexpr std::uint64_t kIova = 1, kMemory = 2, kFd = 4, kDmaHandle = 16, kBuffer = 32;
  static constexpr std::size_t kSize = 5000;

  void TearDown() override { look_up<void(void*)>("ibv_free_buf")(handle); }

  char* allocate(std::size_t size, void** made) const {
    return look_up<char*(ibv_pd*, std::size_t, void**)>("ibv_alloc_buf")(owner.pd, size, made);
  }
  ibv_mr* register_part(ibv_pd* pd, std::ptrdiff_t offset, std::size_t length) const {
    return look_up<ibv_mr*(ibv_pd*, void*, void*, std::size_t, int)>("ibv_reg_buf_mr")(
        pd, handle, memory + offset, length, kAllAccess);
  }
  ibv_mr* register_with(std::uint64_t mask) const {
    Attributes attributes{kSize, kAllAccess, mask, 0x7000, memory, -1, 0, nullptr, handle};
    return look_up<ibv_mr*(ibv_pd*, Attributes*)>("ibv_reg_mr_ex")(owner.pd, &attributes);
  }

  // Returns when the Write has landed.
  void write_from_peer(std::string_view text, std::uint64_t address, const ibv_mr* region) {
    owner.receive(1);
    connect(client, peer, server, owner);
    peer.write(text, address, region->rkey);
    peer.send("done");
    EXPECT_EQ(owner.next_completion().status, IBV_WC_SUCCESS);
  }

  Queues owner;
  Queues peer;
  Channel client;
  Channel server;
  void* handle = nullptr;
  char* memory = must(allocate(kSize, &handle));
};

TEST_F(DeviceBuffer, IsAlignedAndTakesAWrite) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  EXPECT_EQ(address % sysconf(_SC_PAGESIZE), 0);
  ibv_mr* region = must(register_part(owner.pd, 100, kSize - 100));
  write_from_peer("last", address + kSize - 4, region);
  EXPECT_EQ(std::string_view(memory + kSize - 4, 4), "last");
  must(ibv_dereg_mr(region));
}

TEST_F(DeviceBuffer, MayBeGivenAnotherAddress) {
  ibv_mr* region = must(register_with(kIova | kMemory | kBuffer));
  write_from_peer("moved", 0x7000 + 10, region);
  EXPECT_EQ(std::string_view(memory + 10, 5), "moved");
  must(ibv_dereg_mr(region));
}

TEST_F(DeviceBuffer, IsRegisteredOnlyWithinItselfAndItsDomain) {
  expect_null(register_part(owner.pd, -1, 8), EINVAL);
  expect_null(register_part(owner.pd, 1, kSize), EINVAL);
  expect_null(register_part(owner.pd, 1, SIZE_MAX), EINVAL);
  expect_null(register_part(peer.pd, 0, kSize), EINVAL);
}

TEST_F(DeviceBuffer, RefusesWhatOrdinaryMemoryCannotDo) {
  expect_null(register_with(kBuffer), EINVAL);
  expect_null(register_with(kMemory | kBuffer | kFd), EINVAL);
  expect_null(register_with(kFd), EOPNOTSUPP);
  expect_null(register_with(kMemory | kDmaHandle), EOPNOTSUPP);
  expect_null(register_with(kMemory | std::uint64_t{1} << 40), EOPNOTSUPP);
  expect_failure(look_up<int()>("ibv_export_buf_dmabuf_fd")(), -1, ENODATA);
  void* none = nullptr;
  expect_null(allocate(SIZE_MAX / 2, &none), ENOMEM);
}

}  // namespace
}  // namespace iwarp::test
