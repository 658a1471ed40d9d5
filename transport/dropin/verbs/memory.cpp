// Protection domains, memory regions and memory windows.

#include "transport/core/queues/verbs_values.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/system/random.hpp"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

namespace iwarp::dropin {
namespace {

// Those in the optional range, and the one about huge pages, are hints.
constexpr unsigned kKnownAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                  IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
                                  IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB |
                                  IBV_ACCESS_OPTIONAL_RANGE;

// Changes nothing if it throws.
void register_as(Mr& mr, ibv_pd* pd, void* memory, std::size_t length, std::uint64_t address,
                 unsigned access) {
  if ((access & IBV_ACCESS_ON_DEMAND) != 0) unsupported("on-demand paging");
  if ((access & ~kKnownAccess) != 0) throw_error(EINVAL, "unknown access flags");
  const core::Registration registration{
      .memory = {static_cast<std::byte*>(memory), length},
      .address = (access & IBV_ACCESS_ZERO_BASED) != 0 ? 0 : address,
      .access = core::to_access(access),
      .allows_windows = (access & IBV_ACCESS_MW_BIND) != 0};
  if (mr.core) {
    mr.core->change(self(pd).core, registration);
  } else {
    mr.core = std::make_unique<core::Region>(self(pd).core, registration);
  }
  const auto key = static_cast<std::uint32_t>(mr.core->stag());
  static_cast<ibv_mr&>(mr) = {
      .context = pd->context, .pd = pd, .addr = memory, .length = length, .lkey = key, .rkey = key};
  mr.pd_share = self(pd).share;
  mr.access = access;
}

ibv_mw* alloc_mw(ibv_pd* pd, ibv_mw_type type) {
  return null_on_error("ibv_alloc_mw", [&]() -> ibv_mw* {
    if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
      throw_error(EINVAL, "unknown type of window");
    auto core = std::make_shared<core::Window>(self(pd).core, type == IBV_MW_TYPE_2);
    const auto key = static_cast<std::uint32_t>(core->stag(unpredictable<std::uint8_t>()));
    return new Mw{{.context = pd->context, .pd = pd, .rkey = key, .type = type},
                  std::move(core),
                  self(pd).share};
  });
}

int dealloc_mw(ibv_mw* mw) {
  return error_of([&] { delete &self(mw); });
}

}  // namespace

void add_memory_operations(verbs_context& context) {
  context.context.ops.alloc_mw = alloc_mw;
  context.context.ops.dealloc_mw = dealloc_mw;
}

IWARP_EXPORT ibv_pd* ibv_alloc_pd(ibv_context* context) {
  return null_on_error(__func__, [&]() -> ibv_pd* {
    fail_if_due(Verb::alloc_pd);
    const auto pd = std::make_shared<Pd>(context);
    pd->core = std::make_shared<core::Domain>(the_adapter());
    pd->share = pd;
    return pd.get();
  });
}

IWARP_EXPORT int ibv_dealloc_pd(ibv_pd* pd) {
  return error_of([&] {
    self(pd).users.require_none("a queue still uses the protection domain");
    // With no queue pair left, nothing can reach a region that the program forgot.
    if (self(pd).share.use_count() > 1 &&
        !the_adapter()->profile().allows(core::Habit::domain_freed_before_region)) {
      throw_error(EBUSY, "the protection domain still has a region");
    }
    const auto last_share = std::move(self(pd).share);
  });
}

IWARP_EXPORT ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* memory, std::size_t length,
                                      std::uint64_t address, unsigned access) {
  return null_on_error("ibv_reg_mr", [&]() -> ibv_mr* {
    fail_if_due(Verb::reg_mr);
    auto mr = std::make_unique<Mr>(pd->context);
    register_as(*mr, pd, memory, length, address, access);
    return mr.release();
  });
}

IWARP_EXPORT ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* memory, std::size_t length,
                                     std::uint64_t address, int access) {
  return ibv_reg_mr_iova2(pd, memory, length, address, access);
}

IWARP_EXPORT ibv_mr* ibv_reg_mr(ibv_pd* pd, void* memory, std::size_t length, int access) {
  return ibv_reg_mr_iova2(pd, memory, length, reinterpret_cast<std::uintptr_t>(memory), access);
}

// The region keeps its keys. After a failure it is as it was.
IWARP_EXPORT int ibv_rereg_mr(ibv_mr* handle, int flags, ibv_pd* pd, void* memory,
                              std::size_t length, int access) {
  const bool moves = (flags & IBV_REREG_MR_CHANGE_TRANSLATION) != 0;
  const bool changes_access = (flags & IBV_REREG_MR_CHANGE_ACCESS) != 0;
  const bool changes_pd = (flags & IBV_REREG_MR_CHANGE_PD) != 0;
  const bool is_malformed = (flags & ~IBV_REREG_MR_FLAGS_SUPPORTED) != 0 ||
                            (moves && (memory == nullptr || length == 0)) ||
                            (!changes_access && access != 0) || (changes_pd && pd == nullptr);
  const int error = error_of(__func__, [&] {
    if (is_malformed) throw_error(EINVAL, "the flags and the arguments do not agree");
    Mr& mr = self(handle);
    register_as(mr, changes_pd ? pd : mr.pd, moves ? memory : mr.addr, moves ? length : mr.length,
                moves ? reinterpret_cast<std::uintptr_t>(memory) : mr.core->registration().address,
                changes_access ? static_cast<unsigned>(access) : mr.access);
  });
  // libibverbs refuses the first kind itself, and leaves the rest to the kernel.
  return error == 0 ? 0 : is_malformed ? IBV_REREG_MR_ERR_INPUT : IBV_REREG_MR_ERR_CMD;
}

IWARP_EXPORT int ibv_dereg_mr(ibv_mr* mr) {
  return error_of([&] {
    if (self(mr).core) self(mr).core->revoke();
    delete &self(mr);
  });
}

}  // namespace iwarp::dropin
