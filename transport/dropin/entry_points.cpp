#include "transport/dropin/entry_points.hpp"

#include <atomic>
#include <cstdio>

#include "trace/rdma_events.hpp"
#include "trace/stacking.hpp"
#include "trace/verb_events.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/dropin/waits.hpp"

namespace iwarp::dropin {
namespace {

[[gnu::constructor]] void look_for_tracer() { trace::give_way_to_tracer(); }

constinit std::atomic<bool> is_set_up{false};

auto or_complain(auto make) {
  try {
    return make();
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
  static const auto* const never_destroyed = new std::shared_ptr{or_complain([] {
    auto made = std::make_shared<connect::NetworkDevice>(
        Options::from_environment(),
        connect::NetworkDevice::Hooks{announce_outage, add_failing_operations_everywhere,
                                      describe_waits});
    is_set_up = true;
    return made;
  })};
  return *never_destroyed;
}

bool adapter_is_set_up() { return is_set_up; }

Options the_options() {
  return is_set_up ? the_adapter()->options() : or_complain(Options::from_environment);
}

const core::Profile& the_profile() {
  if (is_set_up) return the_adapter()->profile();
  const Options options = the_options();
  return core::profile_for(options.strict, options.device == DeviceKind::roce);
}

// what() ends with the words for the error number.
[[gnu::noinline]] void trace_failure(const char* verb, const std::system_error& failure) {
  const std::string_view what = failure.what();
  trace::verb_error(verb, failure.code().value(), what.substr(0, what.rfind(": ")));
}

[[gnu::noinline]] void unsupported(const char* what, const trace::TraceId& trace_id) {
  trace::unsupported(trace_id, what);
  throw_error(EOPNOTSUPP, what);
}

}  // namespace iwarp::dropin
