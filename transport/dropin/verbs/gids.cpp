#include "transport/dropin/verbs/gids.hpp"

#include <bit>

#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/verbs/copy_out.hpp"

namespace iwarp::dropin {
namespace {

// It reserves a TCP port, on which nothing listens yet.
ibv_gid_entry iwarp_entry() {
  static const unsigned interface = connect::interface_with(the_options().gid_address);
  return {.gid = adapter_is_set_up() ? the_adapter()->identity().to_gid() : ibv_gid{},
          .port_num = 1,
          .gid_type = IBV_GID_TYPE_IB,
          .ndev_ifindex = interface};
}

std::optional<connect::GidTable::Entry> roce_entry(std::uint32_t index) {
  if (adapter_is_set_up()) return the_adapter()->gids().at(index);
  const auto entries = connect::GidTable::first_entries(the_options().gid_address);
  return index < entries.size() ? std::optional{entries[index]} : std::nullopt;
}

// Empty for an entry that is not in use.
std::optional<ibv_gid_entry> gid_entry(std::uint32_t port, std::uint32_t index) {
  if (port != 1 || std::cmp_greater_equal(index, gid_table_length()))
    throw_error(EINVAL, "no such port, or no such index in its GID table");
  if (!the_profile().is_roce()) return iwarp_entry();
  const auto entry = roce_entry(index);
  if (!entry) return std::nullopt;
  return {{.gid = std::bit_cast<ibv_gid>(entry->gid),
           .gid_index = index,
           .port_num = 1,
           .gid_type = entry->is_roce_v2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1,
           .ndev_ifindex = entry->interface}};
}

void require_no_flags(std::uint32_t flags) {
  if (flags != 0) throw_error(EINVAL, "no flags are defined");
}

}  // namespace

int gid_table_length() { return the_profile().is_roce() ? int{connect::GidTable::kLength} : 1; }

IWARP_EXPORT int ibv_query_gid(ibv_context* /*context*/, std::uint8_t port, int index,
                               ibv_gid* gid) {
  return minus_one_on_error([&] {
    const auto entry = gid_entry(port, index);
    *gid = entry ? entry->gid : ibv_gid{};
    connect::NetworkDevice& device = *the_adapter();
    if (entry && device.profile().is_roce())
      device.roce().note_query(device.gids().at(entry->gid_index)->address);
  });
}

// Private to rdma-core, whose own tools call it. It knows only whether the type is RoCE v2.
IWARP_EXPORT int ibv_query_gid_type(ibv_context* /*context*/, std::uint8_t port, unsigned index,
                                    int* type) {
  return minus_one_on_error([&] {
    const auto entry = gid_entry(port, index);
    *type = entry && entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? 1 : 0;
  });
}

IWARP_EXPORT int _ibv_query_gid_ex(ibv_context* /*context*/, std::uint32_t port,
                                   std::uint32_t index, ibv_gid_entry* out, std::uint32_t flags,
                                   std::size_t size) {
  return error_of([&] {
    require_no_flags(flags);
    const auto entry = gid_entry(port, index);
    if (!entry) throw_error(ENODATA, "that entry of the GID table is empty");
    copy_out(*entry, out, size);
  });
}

IWARP_EXPORT ssize_t _ibv_query_gid_table(ibv_context* /*context*/, ibv_gid_entry* entries,
                                          std::size_t room, std::uint32_t flags, std::size_t size) {
  std::size_t count = 0;
  const int error = error_of([&] {
    require_no_flags(flags);
    for (int index = 0; index < gid_table_length(); ++index) {
      const auto entry = gid_entry(1, index);
      if (!entry) continue;
      if (count == room) throw_error(EINVAL, "the GID table has more entries than that");
      copy_out(*entry, reinterpret_cast<std::byte*>(entries) + size * count++, size);
    }
  });
  return error == 0 ? static_cast<ssize_t>(count) : -error;
}

}  // namespace iwarp::dropin
