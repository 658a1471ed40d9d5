// The functions of librdmacm. As Debian builds it, its calls to itself come through here too.

#include "trace/format.hpp"
#include "trace/id_addresses.hpp"
#include "trace/passthrough/cm_call.hpp"
#include "trace/passthrough/forwarding.hpp"

namespace iwarp::trace::passthrough {
namespace {

template <typename Function, typename... Arguments>
int forward(Blocks blocks, Next<Function>& underlying, rdma_cm_id* id, Arguments... arguments) {
  CmCall call{underlying.name(), id, blocks};
  return call.returns(underlying(id, arguments...));
}

template <typename Function>
int forward_connecting(Next<Function>& underlying, rdma_cm_id* id, rdma_conn_param* parameters) {
  CmCall call{underlying.name(), id, Blocks::maybe};
  call.connects(*id, parameters);
  return call.returns(underlying(id, parameters));
}

// Making a channel or an id says nothing about a connection, but failing to does.
void record_failure(const char* call, int error) {
  if (error != 0) record_safely([&] { cm_call({}, 0, call, error); });
}

}  // namespace

IWARP_EXPORT rdma_event_channel* rdma_create_event_channel() {
  IWARP_UNDERLYING_CM(rdma_create_event_channel);
  rdma_event_channel* channel = underlying();
  record_failure(underlying.name(), channel == nullptr ? errno : 0);
  return channel;
}

IWARP_EXPORT int rdma_create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context,
                                rdma_port_space space) {
  IWARP_UNDERLYING_CM(rdma_create_id);
  const int result = underlying(channel, id, context, space);
  record_failure(underlying.name(), error_in(result));
  return result;
}

IWARP_EXPORT int rdma_create_ep(rdma_cm_id** id, rdma_addrinfo* where, ibv_pd* pd,
                                ibv_qp_init_attr* wanted) {
  IWARP_UNDERLYING_CM(rdma_create_ep);
  CmCall call{underlying.name(),
              nullptr,
              Blocks::maybe,
              {.local = address_in(where->ai_src_addr), .remote = address_in(where->ai_dst_addr)}};
  const int result = underlying(id, where, pd, wanted);
  if (result == 0) call.yields(**id);
  return call.returns(result);
}

IWARP_EXPORT int rdma_destroy_id(rdma_cm_id* id) {
  IWARP_UNDERLYING_CM(rdma_destroy_id);
  CmCall call{underlying.name(), id, CmCall::Destroying{}};
  return call.returns(underlying(id));
}

IWARP_EXPORT void rdma_destroy_ep(rdma_cm_id* id) {
  IWARP_UNDERLYING_CM(rdma_destroy_ep);
  CmCall call{underlying.name(), id, CmCall::Destroying{}};
  underlying(id);
  call.returns(0);
}

IWARP_EXPORT int rdma_bind_addr(rdma_cm_id* id, sockaddr* address) {
  IWARP_UNDERLYING_CM(rdma_bind_addr);
  // librdmacm does this once, to learn whether the kernel knows AF_IB.
  if (address != nullptr && address->sa_family == AF_IB) return underlying(id, address);
  CmCall call{underlying.name(), id, Blocks::never, {.local = address_in(address)}};
  return call.returns(underlying(id, address));
}

IWARP_EXPORT int rdma_resolve_addr(rdma_cm_id* id, sockaddr* local, sockaddr* remote,
                                   int timeout_ms) {
  IWARP_UNDERLYING_CM(rdma_resolve_addr);
  CmCall call{underlying.name(),
              id,
              Blocks::maybe,
              {.local = address_in(local), .remote = address_in(remote)}};
  return call.returns(underlying(id, local, remote, timeout_ms));
}

IWARP_EXPORT int rdma_resolve_route(rdma_cm_id* id, int timeout_ms) {
  IWARP_UNDERLYING_CM(rdma_resolve_route);
  return forward(Blocks::maybe, underlying, id, timeout_ms);
}

IWARP_EXPORT int rdma_create_qp(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* wanted) {
  IWARP_UNDERLYING_CM(rdma_create_qp);
  return forward(Blocks::never, underlying, id, pd, wanted);
}

IWARP_EXPORT int rdma_create_qp_ex(rdma_cm_id* id, ibv_qp_init_attr_ex* wanted) {
  IWARP_UNDERLYING_CM(rdma_create_qp_ex);
  // rdma_create_qp() is this under another name.
  if (CmCall::current()) return underlying(id, wanted);
  return forward(Blocks::never, underlying, id, wanted);
}

IWARP_EXPORT int rdma_listen(rdma_cm_id* id, int backlog) {
  IWARP_UNDERLYING_CM(rdma_listen);
  return forward(Blocks::never, underlying, id, backlog);
}

IWARP_EXPORT int rdma_get_request(rdma_cm_id* listener, rdma_cm_id** id) {
  IWARP_UNDERLYING_CM(rdma_get_request);
  CmCall call{underlying.name(), listener, Blocks::maybe};
  const int result = underlying(listener, id);
  if (result == 0) call.yields(**id);
  return call.returns(result);
}

IWARP_EXPORT int rdma_connect(rdma_cm_id* id, rdma_conn_param* parameters) {
  IWARP_UNDERLYING_CM(rdma_connect);
  return forward_connecting(underlying, id, parameters);
}

IWARP_EXPORT int rdma_accept(rdma_cm_id* id, rdma_conn_param* parameters) {
  IWARP_UNDERLYING_CM(rdma_accept);
  return forward_connecting(underlying, id, parameters);
}

IWARP_EXPORT int rdma_establish(rdma_cm_id* id) {
  IWARP_UNDERLYING("librdmacm.so.1", rdma_establish, "RDMACM_1.2");
  return forward(Blocks::never, underlying, id);
}

IWARP_EXPORT int rdma_reject(rdma_cm_id* id, const void* private_data, std::uint8_t length) {
  IWARP_UNDERLYING_CM(rdma_reject);
  return forward(Blocks::never, underlying, id, private_data, length);
}

IWARP_EXPORT int rdma_reject_ece(rdma_cm_id* id, const void* private_data, std::uint8_t length) {
  IWARP_UNDERLYING("librdmacm.so.1", rdma_reject_ece, "RDMACM_1.3");
  return forward(Blocks::never, underlying, id, private_data, length);
}

IWARP_EXPORT int rdma_notify(rdma_cm_id* id, ibv_event_type event) {
  IWARP_UNDERLYING_CM(rdma_notify);
  return forward(Blocks::never, underlying, id, event);
}

IWARP_EXPORT int rdma_disconnect(rdma_cm_id* id) {
  IWARP_UNDERLYING_CM(rdma_disconnect);
  return forward(Blocks::maybe, underlying, id);
}

IWARP_EXPORT int rdma_set_option(rdma_cm_id* id, int level, int name, void* value,
                                 std::size_t size) {
  IWARP_UNDERLYING_CM(rdma_set_option);
  return forward(Blocks::never, underlying, id, level, name, value, size);
}

IWARP_EXPORT int rdma_migrate_id(rdma_cm_id* id, rdma_event_channel* channel) {
  IWARP_UNDERLYING_CM(rdma_migrate_id);
  return forward(Blocks::maybe, underlying, id, channel);
}

IWARP_EXPORT int rdma_join_multicast(rdma_cm_id* id, sockaddr* group, void* context) {
  IWARP_UNDERLYING_CM(rdma_join_multicast);
  return forward(Blocks::maybe, underlying, id, group, context);
}

IWARP_EXPORT int rdma_join_multicast_ex(rdma_cm_id* id, rdma_cm_join_mc_attr_ex* wanted,
                                        void* context) {
  IWARP_UNDERLYING("librdmacm.so.1", rdma_join_multicast_ex, "RDMACM_1.1");
  return forward(Blocks::maybe, underlying, id, wanted, context);
}

IWARP_EXPORT int rdma_leave_multicast(rdma_cm_id* id, sockaddr* group) {
  IWARP_UNDERLYING_CM(rdma_leave_multicast);
  return forward(Blocks::maybe, underlying, id, group);
}

IWARP_EXPORT int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  IWARP_UNDERLYING_CM(rdma_get_cm_event);
  TraceId waiter;
  record_safely([&] { waiter = Registry{}.trace_id_of(CmCall::current()); });
  const int result =
      wait_on(channel != nullptr ? channel->fd : -1, waiter, underlying, channel, event);
  if (result == 0) record_safely([&] { record_event(**event); });
  return result;
}

IWARP_EXPORT int rdma_ack_cm_event(rdma_cm_event* event) {
  IWARP_UNDERLYING_CM(rdma_ack_cm_event);
  if (event != nullptr && records_acks()) {
    record_safely([&] {
      const ConnectionPtr connection = Registry{}.find(event->id);
      const TraceId trace_id = Registry{}.trace_id_of(connection);
      ack(trace_id, parse_rdma_cm_event(event->event));
    });
  }
  return underlying(event);
}

}  // namespace iwarp::trace::passthrough
