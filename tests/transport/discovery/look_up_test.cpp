// A program that is not linked with rdma-core, and loads it.
#include <gmock/gmock.h>
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>
#include <rdma/rdma_cma.h>

#include <filesystem>

#include "tests/support/sanitizer.hpp"
#include "tests/transport/discovery/library.hpp"

namespace iwarp::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string library_of(const void* function) {
  Dl_info found{};
  return dladdr(function, &found) != 0 ? std::filesystem::path{found.dli_fname}.filename() : "";
}

void* verbs() { return load("libibverbs.so.1"); }

ibv_device* only_device() {
  int count = 0;
  ibv_device** list = IWARP_FUNCTION_IN(verbs(), ibv_get_device_list)(&count);
  if (count != 1) throw std::runtime_error{"not one device"};
  ibv_device* device = *list;
  IWARP_FUNCTION_IN(verbs(), ibv_free_device_list)(list);
  return device;
}

TEST(LookUp, GivesWhatALinkedProgramWouldCall) {
  for (const char* name : {"ibv_get_device_list", "ibv_open_device", "ibv_modify_qp"}) {
    void* linked = dlsym(RTLD_DEFAULT, name);
    EXPECT_THAT(library_of(linked), StartsWith("libiwarp-"));
    for (const char* library : {"libibverbs.so", "libibverbs.so.1", "librdmacm.so.1"}) {
      EXPECT_EQ(dlsym(load(library), name), linked) << name << " in " << library;
      EXPECT_EQ(dlvsym(load(library), name, "IBVERBS_1.1"), linked) << name << " in " << library;
    }
  }
  EXPECT_THAT(only_device()->name, EndsWith("0"));
}

TEST(LookUp, LeavesTheRestToTheLibrary) {
  EXPECT_STREQ(IWARP_FUNCTION_IN(verbs(), ibv_event_type_str)(IBV_EVENT_PORT_ACTIVE),
               "port active");
  EXPECT_THAT(library_of(dlvsym(verbs(), "ibv_get_device_list", "IBVERBS_1.0")),
              StartsWith("libibverbs"));
  EXPECT_THAT(library_of(dlsym(verbs(), "close")), StartsWith("libc."));
}

TEST(LookUp, FailsAsTheLoaderDoes) {
  EXPECT_EQ(dlvsym(verbs(), "ibv_open_device", "IBVERBS_0.1"), nullptr);
  EXPECT_THAT(dlerror(), HasSubstr("IBVERBS_0.1"));
  EXPECT_EQ(dlsym(load("libm.so.6"), "ibv_open_device"), nullptr);
  EXPECT_THAT(dlerror(), HasSubstr("ibv_open_device"));
  EXPECT_NE(dlsym(verbs(), "ibv_open_device"), nullptr);
  EXPECT_EQ(dlerror(), nullptr);
}

TEST(LookUp, GivesAWorkingConnectionManager) {
  void* cm = load("librdmacm.so.1");
  rdma_cm_id* id = nullptr;
  ASSERT_EQ(IWARP_FUNCTION_IN(cm, rdma_create_id)(nullptr, &id, nullptr, RDMA_PS_TCP), 0);
  sockaddr_in loopback{
      .sin_family = AF_INET, .sin_port = htobe16(9), .sin_addr = {htobe32(INADDR_LOOPBACK)}};
  ASSERT_EQ(IWARP_FUNCTION_IN(cm, rdma_resolve_addr)(id, nullptr,
                                                     reinterpret_cast<sockaddr*>(&loopback), 1000),
            0);
  EXPECT_EQ(id->verbs->device, only_device());
  EXPECT_EQ(IWARP_FUNCTION_IN(cm, rdma_ack_cm_event)(std::exchange(id->event, nullptr)), 0);
  EXPECT_EQ(IWARP_FUNCTION_IN(cm, rdma_destroy_id)(id), 0);
}

class Plugin : public testing::Test {
 protected:
  void* its_dlsym(void* handle, const char* name) const {
    void* found = nullptr;
    function_in<void(void*, const char*, void**)>(plugin, "plugin_dlsym")(handle, name, &found);
    return found;
  }

  void* plugin =
      load(std::filesystem::canonical("/proc/self/exe").replace_filename("liblook_up_plugin.so"));
};

TEST_F(Plugin, KeepsItsOwnScope) {
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "plugin_only"), nullptr);
  EXPECT_EQ(library_of(its_dlsym(RTLD_DEFAULT, "plugin_only")), "liblook_up_plugin.so");
  EXPECT_EQ(its_dlsym(RTLD_NEXT, "plugin_only"), nullptr);
}

// From inside our libraries, what comes next would be the C library's or nothing.
TEST_F(Plugin, LeavesTheProgramItsOwnNext) {
  EXPECT_EQ(dlsym(RTLD_NEXT, "dlsym"), dlsym(RTLD_DEFAULT, "dlsym"));
  EXPECT_THAT(library_of(dlvsym(RTLD_NEXT, "ibv_query_pkey", "IBVERBS_1.1")),
              StartsWith("libiwarp-dropin"));
}

TEST_F(Plugin, LoadsByItsOwnRunpathAndOrigin) {
  if (is_sanitized()) return;  // a sanitizer's own dlopen() loses both
  for (const char* name :
       {"liblook_up_neighbour.so", "$ORIGIN/neighbours/liblook_up_neighbour.so"}) {
    void* neighbour = nullptr;
    function_in<void(const char*, void**)>(plugin, "plugin_dlopen")(name, &neighbour);
    EXPECT_NE(neighbour, nullptr) << dlerror();
  }
}

class VendorLibrary : public testing::Test {
 protected:
  void TearDown() override { IWARP_FUNCTION_IN(verbs(), ibv_close_device)(context); }

  ibv_context* context = IWARP_FUNCTION_IN(verbs(), ibv_open_device)(only_device());
};

TEST_F(VendorLibrary, OfMlx5SaysNo) {
  void* mlx5 = load("libmlx5.so.1");
  EXPECT_FALSE(IWARP_FUNCTION_IN(mlx5, mlx5dv_is_supported)(context->device));
  mlx5dv_context_attr devx{.flags = MLX5DV_CONTEXT_FLAGS_DEVX};
  EXPECT_EQ(IWARP_FUNCTION_IN(mlx5, mlx5dv_open_device)(context->device, &devx), nullptr);
  mlx5dv_context answer{};
  EXPECT_EQ(IWARP_FUNCTION_IN(mlx5, mlx5dv_query_device)(context, &answer), EOPNOTSUPP);
  ibv_qp_init_attr_ex wanted{};
  EXPECT_EQ(IWARP_FUNCTION_IN(mlx5, mlx5dv_create_qp)(context, &wanted, nullptr), nullptr);
  EXPECT_EQ(IWARP_FUNCTION_IN(mlx5, mlx5dv_devx_alloc_uar)(context, 0), nullptr);

  ibv_cq* cq = IWARP_FUNCTION_IN(verbs(), ibv_create_cq)(context, 1, nullptr, nullptr, 0);
  mlx5dv_cq rings{};
  mlx5dv_obj object{.cq = {cq, &rings}};
  EXPECT_EQ(IWARP_FUNCTION_IN(mlx5, mlx5dv_init_obj)(&object, MLX5DV_OBJ_CQ), EOPNOTSUPP);
  EXPECT_EQ(IWARP_FUNCTION_IN(verbs(), ibv_destroy_cq)(cq), 0);
}

TEST_F(VendorLibrary, OfEfaSaysNo) {
  efadv_device_attr answer{};
  EXPECT_EQ(
      IWARP_FUNCTION_IN(load("libefa.so.1"), efadv_query_device)(context, &answer, sizeof answer),
      EOPNOTSUPP);
}

TEST_F(VendorLibrary, ThatDoesNotCheckIsRefused) {
  std::array<std::uint64_t, 32> attributes{};
  EXPECT_EQ(function_in<int(ibv_context*, void*)>(load("libmlx4.so.1"), "mlx4dv_query_device")(
                context, attributes.data()),
            EOPNOTSUPP);
  EXPECT_EQ(function_in<int(ibv_context*, int, void*)>(
                load("libmana.so.1"), "manadv_set_context_attr")(context, 0, attributes.data()),
            EOPNOTSUPP);
}

}  // namespace
}  // namespace iwarp::test
