// Listing, opening and querying the one device.

#include <algorithm>
#include <cstring>
#include <set>

#include "trace/call_events.hpp"
#include "transport/core/limits.hpp"
#include "transport/dropin/sysfs/tree.hpp"
#include "transport/dropin/verbs/copy_out.hpp"
#include "transport/dropin/verbs/gids.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/dropin/verbs/unknown_verbs.hpp"

#undef ibv_query_port

namespace iwarp::dropin {
namespace {

constexpr std::uint16_t kDefaultPartition = 0xFFFF;

using OpenContexts = Locked<std::set<Context*>, Table::contexts>;

ibv_device* listed_device() {
  static PaddedDevice device = [] {
    const core::Profile& profile = the_adapter()->profile();
    PaddedDevice listed{{.node_type = profile.node_type, .transport_type = profile.transport}};
    std::string_view{profile.name}.copy(listed.name, sizeof listed.name - 1);
    sysfs::add_paths(listed);
    return listed;
  }();
  return &device;
}

ibv_device_attr device_attributes() {
  const core::Profile& profile = the_profile();
  const auto if_roce = [&](std::size_t value) {
    return profile.is_roce() ? static_cast<int>(value) : 0;
  };
  return {.fw_ver = IWARP_VERSION,
          .node_guid = device_guid(),
          .sys_image_guid = device_guid(),
          .max_mr_size = UINT64_MAX,
          .page_size_cap = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)),
          .vendor_id = static_cast<std::uint32_t>(be64toh(device_guid()) >> 40),
          .max_qp = core::kMaxQueuePairs,
          .max_qp_wr = core::kMaxQueueDepth,
          .device_cap_flags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
                              IBV_DEVICE_MEM_MGT_EXTENSIONS | IBV_DEVICE_SYS_IMAGE_GUID |
                              IBV_DEVICE_SRQ_RESIZE |
                              static_cast<unsigned>(if_roce(IBV_DEVICE_RC_RNR_NAK_GEN)),
          .max_sge = core::kMaxSlices,
          .max_sge_rd =
              profile.refused.has(core::Habit::read_with_several_sinks) ? 1 : int{core::kMaxSlices},
          .max_cq = kMaxResources,
          .max_cqe = core::kMaxCompletions,
          .max_mr = core::kMaxStags,
          .max_pd = kMaxResources,
          .max_qp_rd_atom = core::kMaxReadDepth,
          .max_res_rd_atom = kMaxResources * core::kMaxReadDepth,
          .max_qp_init_rd_atom = core::kMaxReadDepth,
          .atomic_cap = profile.refused.has(core::Habit::atomic_operation) ? IBV_ATOMIC_NONE
                                                                           : IBV_ATOMIC_GLOB,
          .max_mw = core::kMaxStags,
          .max_mcast_grp = if_roce(core::kMaxMulticastGroups),
          .max_mcast_qp_attach = if_roce(core::kMaxQueuePairs),
          .max_total_mcast_qp_attach = if_roce(core::kMaxMulticastGroups * core::kMaxQueuePairs),
          .max_ah = if_roce(kMaxResources),
          .max_srq = kMaxResources,
          .max_srq_wr = core::kMaxQueueDepth,
          .max_srq_sge = core::kMaxSlices,
          .max_pkeys = 1,
          .phys_port_cnt = 1};
}

void require_first(std::uint32_t port, std::int64_t index = 0) {
  if (port != 1 || index != 0) throw_error(EINVAL, "the device has one port, with one P_Key");
}

int query_device_ex(ibv_context* /*context*/, const ibv_query_device_ex_input* /*input*/,
                    ibv_device_attr_ex* out, std::size_t size) {
  const ibv_device_attr basic = device_attributes();
  copy_out(
      ibv_device_attr_ex{
          .orig_attr = basic, .device_cap_flags_ex = basic.device_cap_flags, .phys_port_cnt_ex = 1},
      out, size);
  return 0;
}

int query_port(ibv_context* /*context*/, std::uint8_t port, ibv_port_attr* out, std::size_t size) {
  return error_of([&] {
    require_first(port);
    constexpr std::uint8_t kWidth1x = 1;
    constexpr std::uint8_t kSpeed10Gbps = 4;
    constexpr std::uint8_t kDisabled = 3;
    constexpr std::uint8_t kLinkUp = 5;
    const bool is_roce = the_profile().is_roce();
    const bool is_up = !adapter_is_set_up() || outage() == nullptr;
    const bool has_lid = !is_roce && adapter_is_set_up();
    copy_out(
        ibv_port_attr{
            .state = is_up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
            .max_mtu = IBV_MTU_4096,
            .active_mtu = IBV_MTU_4096,
            .gid_tbl_len = gid_table_length(),
            .port_cap_flags = IBV_PORT_CM_SUP | (is_roce ? unsigned{IBV_PORT_IP_BASED_GIDS} : 0U),
            .max_msg_sz = core::kMaxMessageSize,
            .pkey_tbl_len = 1,
            .lid = has_lid ? the_adapter()->identity().listener.port : std::uint16_t{0},
            .max_vl_num = 1,
            .active_width = kWidth1x,
            .active_speed = kSpeed10Gbps,
            .phys_state = is_up ? kLinkUp : kDisabled,
            .link_layer = IBV_LINK_LAYER_ETHERNET,
            .flags = bit_if<std::uint8_t>(is_roce, IBV_QPF_GRH_REQUIRED)},
        out, size);
  });
}

}  // namespace

void raise_in_every_context(ibv_event_type type) {
  const OpenContexts contexts;
  for (const Context* context : *contexts) {
    context->async_events->push({.element = {.port_num = 1}, .event_type = type}, nullptr);
  }
}

void for_every_context(void (*change)(verbs_context& context)) {
  const OpenContexts contexts;
  for (Context* context : *contexts) change(*context);
}

IWARP_EXPORT ibv_device** ibv_get_device_list(int* count) {
  if (count != nullptr) *count = 0;
  return null_on_error([&] {
    const bool is_there = !device_is_removed();
    // qperf gives the list to free().
    auto* list = static_cast<ibv_device**>(std::calloc(2, sizeof(void*)));
    if (list == nullptr) throw std::bad_alloc{};
    list[0] = is_there ? listed_device() : nullptr;
    if (count != nullptr) *count = is_there ? 1 : 0;
    return list;
  });
}

IWARP_EXPORT void ibv_free_device_list(ibv_device** list) { std::free(static_cast<void*>(list)); }

IWARP_EXPORT const char* ibv_get_device_name(ibv_device* device) { return device->name; }

IWARP_EXPORT __be64 ibv_get_device_guid(ibv_device* /*device*/) { return device_guid(); }

// The kernel does not know the device.
IWARP_EXPORT int ibv_get_device_index(ibv_device* /*device*/) { return -1; }

IWARP_EXPORT ibv_context* ibv_open_device(ibv_device* device) {
  return null_on_error([&] {
    fail_if_due(Verb::open_device);
    auto opened = std::make_unique<Context>();
    opened->sz = sizeof(verbs_context);
    opened->context = {.device = device,
                       .cmd_fd = -1,
                       .async_fd = opened->async_events->fd(),
                       .num_comp_vectors = 1,
                       .abi_compat = __VERBS_ABI_IS_EXTENDED};
    opened->query_device_ex = query_device_ex;
    opened->query_port = query_port;
    add_memory_operations(*opened);
    add_completion_operations(*opened);
    add_queue_pair_operations(*opened);
    add_posting_operations(*opened);
    add_shared_receive_operations(*opened);
    add_unsupported_operations(*opened);
    {
      const OpenContexts contexts;  // or a fault that is being injected could miss this one
      add_failing_operations(*opened);
      contexts->insert(opened.get());
    }
    trace::device(device->name, trace::DeviceChange::opened);
    return &opened.release()->context;
  });
}

IWARP_EXPORT int ibv_close_device(ibv_context* context) {
  return minus_one_on_error([&] {
    trace::device(context->device->name, trace::DeviceChange::closed);
    OpenContexts()->erase(&self(context));
    self(context).resources.release_all();
    self(context).async_events->release_descriptor();
    delete &self(context);
  });
}

IWARP_EXPORT int ibv_query_device(ibv_context* /*context*/, ibv_device_attr* out) {
  *out = device_attributes();
  return 0;
}

// The structure as it was before it grew.
IWARP_EXPORT int ibv_query_port(ibv_context* context, std::uint8_t port,
                                _compat_ibv_port_attr* out) {
  return query_port(context, port, reinterpret_cast<ibv_port_attr*>(out),
                    offsetof(ibv_port_attr, port_cap_flags2));
}

IWARP_EXPORT int ibv_query_pkey(ibv_context* /*context*/, std::uint8_t port, int index,
                                __be16* pkey) {
  return minus_one_on_error([&] {
    require_first(port, index);
    *pkey = kDefaultPartition;
  });
}

IWARP_EXPORT int ibv_get_pkey_index(ibv_context* /*context*/, std::uint8_t port, __be16 pkey) {
  return minus_one_on_error([&] { require_first(port, pkey == kDefaultPartition ? 0 : 1); });
}

// No page is pinned, so fork() needs no preparation.
IWARP_EXPORT int ibv_fork_init() { return 0; }

IWARP_EXPORT ibv_fork_status ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }

}  // namespace iwarp::dropin
