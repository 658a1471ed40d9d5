#include "transport/dropin/front.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "trace/rdma_events.hpp"
#include "trace/stacking.hpp"
#include "transport/device/progress.hpp"
#include "transport/dropin/faults.hpp"

namespace iwarp::dropin {
namespace {

[[gnu::constructor]] void look_for_tracer() { trace::give_way_to_tracer(); }

std::shared_ptr<device::Adapter> adapter_or_complain() {
  try {
    return std::make_shared<device::Adapter>(Options::from_environment(), announce_outage);
  } catch (const std::exception& error) {
    // The program would only say that it found no device.
    std::fprintf(stderr, "iwarp: %s\n", error.what());
    throw;
  }
}

std::array<std::mutex, static_cast<std::size_t>(Table::contexts) + 1> table_mutexes;

void guard_tables_across_fork() {
  device::Progress::install_process_hooks();
  const auto unlock = [] { std::ranges::for_each(table_mutexes, &std::mutex::unlock); };
  pthread_atfork([] { std::ranges::for_each(table_mutexes, &std::mutex::lock); }, unlock, unlock);
}

}  // namespace

std::mutex& mutex_of(Table table) {
  static std::once_flag once;
  std::call_once(once, guard_tables_across_fork);
  return table_mutexes.at(static_cast<std::size_t>(table));
}

const std::shared_ptr<device::Adapter>& the_adapter() {
  static const auto* const never_destroyed = new std::shared_ptr{adapter_or_complain()};
  return *never_destroyed;
}

pid_t process_id() {
  static pid_t id = [] {
    pthread_atfork(nullptr, nullptr, [] { id = ::getpid(); });
    return ::getpid();
  }();
  return id;
}

std::uint64_t device_guid() { return htobe64(0x0269776172700000); }  // 02, then "iwarp"

void unsupported(const char* what, const trace::Subject& subject) {
  trace::unsupported(subject, what);
  throw_error(EOPNOTSUPP, what);
}

}  // namespace iwarp::dropin
