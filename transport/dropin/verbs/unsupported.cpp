// The verbs that the device does not have. Each that we know is here all the same, so that it
// leaves an event in the trace and the real library never sees our objects.

#include "transport/dropin/verbs/later_verb.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/dropin/verbs/unknown_verbs.hpp"

namespace iwarp::dropin {
namespace {

int refuse(const char* what) {
  return error_of([what] { unsupported(what); });
}

std::nullptr_t refuse_object(const char* what) {
  refuse(what);
  return nullptr;
}

int refuse_with_minus_one(const char* what) {
  refuse(what);
  return -1;
}

constexpr const char* kImport = "sharing objects between processes";
constexpr const char* kDmaHandles = "DMA handles";
constexpr const char* kCounters = "completion counters";

}  // namespace

// rdma-core's inline functions refuse by themselves where an operation is null. These add the
// trace.
void add_unsupported_operations(verbs_context& context) {
  context.priv = refusing_operations();
  context.open_xrcd = [](auto...) -> ibv_xrcd* { return refuse_object("XRC"); };
  context.open_qp = [](auto...) -> ibv_qp* { return refuse_object("XRC"); };
  context.ibv_create_flow = [](auto...) -> ibv_flow* { return refuse_object("flow steering"); };
  context.create_wq = [](auto...) -> ibv_wq* { return refuse_object("work queues"); };
  context.alloc_dm = [](auto...) -> ibv_dm* { return refuse_object("device memory"); };
  context.alloc_td = [](auto...) -> ibv_td* { return refuse_object("thread domains"); };
  context.alloc_parent_domain = [](auto...) -> ibv_pd* { return refuse_object("parent domains"); };
  context.alloc_null_mr = [](auto...) -> ibv_mr* { return refuse_object("null regions"); };
  context.create_counters = [](auto...) -> ibv_counters* { return refuse_object("counters"); };
  context.advise_mr = [](auto...) { return refuse("on-demand paging"); };
  context.modify_cq = [](auto...) { return refuse("completion moderation"); };
}

IWARP_EXPORT int ibv_resolve_eth_l2_from_gid(ibv_context*, ibv_ah_attr*,
                                             std::uint8_t[ETHERNET_LL_SIZE], std::uint16_t*) {
  return -refuse("the Ethernet address of a GID");
}
IWARP_EXPORT ibv_mr* ibv_reg_dmabuf_mr(ibv_pd*, std::uint64_t, std::size_t, std::uint64_t, int,
                                       int) {
  return refuse_object("dma-buf regions");
}

IWARP_EXPORT ibv_context* ibv_import_device(int) { return refuse_object(kImport); }
IWARP_EXPORT ibv_pd* ibv_import_pd(ibv_context*, std::uint32_t) { return refuse_object(kImport); }
IWARP_EXPORT ibv_mr* ibv_import_mr(ibv_pd*, std::uint32_t) { return refuse_object(kImport); }
IWARP_EXPORT ibv_dm* ibv_import_dm(ibv_context*, std::uint32_t) { return refuse_object(kImport); }
IWARP_EXPORT void ibv_unimport_pd(ibv_pd*) { refuse(kImport); }
IWARP_EXPORT void ibv_unimport_mr(ibv_mr*) { refuse(kImport); }
IWARP_EXPORT void ibv_unimport_dm(ibv_dm*) { refuse(kImport); }

// librdmacm tries these on every queue pair, so they are not worth an event.
IWARP_EXPORT int ibv_query_ece(ibv_qp*, ibv_ece*) { return errno = EOPNOTSUPP; }
IWARP_EXPORT int ibv_set_ece(ibv_qp*, ibv_ece*) { return errno = EOPNOTSUPP; }

IWARP_LATER_VERB(int, ibv_query_port_speed, ()) { return refuse("the speed of a port"); }
IWARP_LATER_VERB(int, ibv_dm_export_dmabuf_fd, ()) {
  return refuse_with_minus_one("device memory");
}
IWARP_LATER_VERB(void*, ibv_alloc_dmah, ()) { return refuse_object(kDmaHandles); }
IWARP_LATER_VERB(int, ibv_dealloc_dmah, ()) { return refuse(kDmaHandles); }

IWARP_LATER_VERB(void*, ibv_create_comp_cntr, ()) { return refuse_object(kCounters); }
IWARP_LATER_VERB(int, _ibv_query_comp_cntr_caps, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_destroy_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_qp_attach_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_set_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_set_err_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_inc_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_inc_err_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_read_comp_cntr, ()) { return refuse(kCounters); }
IWARP_LATER_VERB(int, ibv_read_err_comp_cntr, ()) { return refuse(kCounters); }

}  // namespace iwarp::dropin
