// libmlx5 and libefa ask whose device it is, and refuse ours. libmlx4 and libmana take any object
// for their own and write behind it, so their calls are refused here.

#include "transport/dropin/entry_points.hpp"

namespace iwarp::dropin {
namespace {

int refuse_vendor_verb() {
  return error_of([] { unsupported("a vendor's own verbs"); });
}

}  // namespace

IWARP_EXPORT int mlx4dv_query_device() { return refuse_vendor_verb(); }
IWARP_EXPORT int mlx4dv_set_context_attr() { return refuse_vendor_verb(); }
IWARP_EXPORT int mlx4dv_init_obj() { return refuse_vendor_verb(); }
IWARP_EXPORT void* mlx4dv_create_qp() {
  refuse_vendor_verb();
  return nullptr;
}
IWARP_EXPORT int manadv_set_context_attr() { return refuse_vendor_verb(); }
IWARP_EXPORT int manadv_init_obj() { return refuse_vendor_verb(); }

}  // namespace iwarp::dropin
