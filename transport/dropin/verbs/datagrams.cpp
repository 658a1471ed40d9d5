// Address handles and multicast groups, which roce0 alone has.

#include <bit>

#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {
namespace {

connect::NetworkDevice& roce_device() {
  if (!the_adapter()->profile().is_roce())
    unsupported("address handles and multicast, which --device roce has");
  return *the_adapter();
}

ibv_ah_attr address_of_sender(std::uint8_t port, const ibv_wc& completion, const ibv_grh* grh) {
  const connect::GidTable& gids = roce_device().gids();
  if ((completion.wc_flags & IBV_WC_GRH) == 0) return {.port_num = port};
  wire::GlobalRoute::Grh bytes;
  std::memcpy(bytes.data(), grh, bytes.size());
  const auto route = wire::GlobalRoute::from_grh(bytes);
  if (!route) throw_error(EPROTONOSUPPORT, "that is no GRH");
  const auto index = gids.find(route->destination, route->is_roce_v2);
  if (!index) throw_error(EINVAL, "the datagram was not sent to one of the port's GIDs");
  return {.grh = {.dgid = std::bit_cast<ibv_gid>(route->source),
                  .flow_label = route->flow_label,
                  .sgid_index = *index,
                  .hop_limit = route->hop_limit,
                  .traffic_class = route->traffic_class},
          .is_global = 1,
          .port_num = port};
}

ibv_ah* make_ah(ibv_pd* pd, const ibv_ah_attr& address) {
  connect::NetworkDevice& device = roce_device();
  if (address.port_num != 1) throw_error(EINVAL, "the device has one port");
  // Programs make one without a GRH to learn whether the port needs it, so this is never forgiven.
  if (address.is_global == 0) throw_error(EINVAL, "RoCE needs a GRH, and is_global was 0");
  auto ah = std::make_unique<Ah>(pd->context);
  ah->pd = pd;
  ah->route = device.gids().route(address);
  device.roce().take_datagrams_at(device.gids().at(address.grh.sgid_index)->address);
  ah->pd_share = self(pd).share;
  return ah.release();
}

}  // namespace

IWARP_EXPORT ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* address) {
  return null_on_error(__func__, [&] { return make_ah(pd, *address); });
}

IWARP_EXPORT ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* completion, ibv_grh* grh,
                                           std::uint8_t port) {
  return null_on_error(__func__,
                       [&] { return make_ah(pd, address_of_sender(port, *completion, grh)); });
}

IWARP_EXPORT int ibv_init_ah_from_wc(ibv_context* /*context*/, std::uint8_t port,
                                     ibv_wc* completion, ibv_grh* grh, ibv_ah_attr* address) {
  return minus_one_on_error([&] { *address = address_of_sender(port, *completion, grh); });
}

IWARP_EXPORT int ibv_destroy_ah(ibv_ah* ah) {
  return error_of([&] {
    roce_device();
    delete &self(ah);
  });
}

IWARP_EXPORT int ibv_attach_mcast(ibv_qp* handle, const ibv_gid* gid, std::uint16_t /*lid*/) {
  return error_of([&] {
    connect::RoceRendezvous& roce = roce_device().roce();
    Qp& qp = self(handle);
    const std::scoped_lock lock{qp.mutex};
    roce.attach(*qp.core, std::bit_cast<wire::Gid>(*gid));
    qp.groups.insert(std::bit_cast<wire::Gid>(*gid));
  });
}

IWARP_EXPORT int ibv_detach_mcast(ibv_qp* handle, const ibv_gid* gid, std::uint16_t /*lid*/) {
  return error_of([&] {
    connect::RoceRendezvous& roce = roce_device().roce();
    Qp& qp = self(handle);
    if (qp.core->is_inherited()) return;
    const std::scoped_lock lock{qp.mutex};
    roce.detach(*qp.core, std::bit_cast<wire::Gid>(*gid));
    qp.groups.erase(std::bit_cast<wire::Gid>(*gid));
  });
}

}  // namespace iwarp::dropin
