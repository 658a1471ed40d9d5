// Between roce0's view of rdma_cm and the structures of the kernel's interface.
#pragma once

#include "transport/connect/roce/call.hpp"
#include "transport/dropin/cm/id_events.hpp"

namespace iwarp::dropin {

connect::CallMessage to_message(const rdma_ucm_conn_param& parameters, std::uint16_t own_port);
// Gives the call the peer's frame, and returns that as an event shows it. `way_back` is the address
// of the peer.
CmParameters receive_as_event(connect::RoceCall& call, const cm::MpaFrame& peer_frame,
                              const ibv_ah_attr& way_back);
CmParameters to_multicast_event(const ibv_ah_attr& group);

ib_uverbs_qp_attr to_kernel(const connect::RoceCall::Change& change);
ib_user_path_rec to_path(const wire::Gid& source, const ibv_ah_attr& address);

}  // namespace iwarp::dropin
