#include "transport/dropin/front.hpp"

#include <cstdio>

#include "trace/rdma_events.hpp"
#include "trace/stacking.hpp"
#include "transport/dropin/faults.hpp"

namespace iwarp::dropin {
namespace {

[[gnu::constructor]] void look_for_tracer() { trace::give_way_to_tracer(); }

std::shared_ptr<connect::NetworkDevice> adapter_or_complain() {
  try {
    return std::make_shared<connect::NetworkDevice>(Options::from_environment(), announce_outage);
  } catch (const std::exception& error) {
    // The program would only say that it found no device.
    std::fprintf(stderr, "iwarp: %s\n", error.what());
    throw;
  }
}

}  // namespace

std::mutex& mutex_of(Table table) {
  struct Mutexes {
    ForkSafeMutex cm_ids{ForkStage::dropin};
    ForkSafeMutex contexts{ForkStage::dropin};
  };
  static auto* const never_destroyed = new Mutexes;
  return table == Table::cm_ids ? never_destroyed->cm_ids : never_destroyed->contexts;
}

const std::shared_ptr<connect::NetworkDevice>& the_adapter() {
  static const auto* const never_destroyed = new std::shared_ptr{adapter_or_complain()};
  return *never_destroyed;
}

void unsupported(const char* what, const trace::Subject& subject) {
  trace::unsupported(subject, what);
  throw_error(EOPNOTSUPP, what);
}

}  // namespace iwarp::dropin
