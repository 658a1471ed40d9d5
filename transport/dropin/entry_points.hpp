// What every entry point of the drop-in library shares: the device, and the way errors leave.
#pragma once

#include <cerrno>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>

#include "trace/trace_id.hpp"
#include "transport/connect/network_device.hpp"

#include "transport/dropin/cancellation.hpp"

#define IWARP_EXPORT extern "C" __attribute__((visibility("default")))

namespace iwarp::dropin {

// The one software device, set up from the IWARP_* variables. Throws if they are wrong.
const std::shared_ptr<connect::NetworkDevice>& the_adapter();

// For describing the device to a process that only looks at its files, and should not get threads
// and descriptors for that. None of these sets the device up, or waits for that.
bool adapter_is_set_up();
Options the_options();
const core::Profile& the_profile();

// In network order. It is locally administered, and belongs to no vendor.
std::uint64_t device_guid();

// Traces the attempt and throws EOPNOTSUPP.
[[noreturn]] void unsupported(const char* what, const trace::TraceId& trace_id = {});

void trace_failure(const char* verb, const std::system_error& failure);

// Runs `body`, and returns 0 or the errno value of what it threw, which is also left in errno.
// Unless `verb` is null, a failure is traced under that name.
template <typename Guard = CancellationOff, typename Body>
int error_of(const char* verb, Body&& body) {
  const Guard off;
  const int before = errno;
  int error = 0;
  try {
    body();
  } catch (const std::system_error& failure) {
    error = failure.code().value();
    if (verb != nullptr) trace_failure(verb, failure);
  } catch (const std::bad_alloc&) {
    error = ENOMEM;
  } catch (const std::exception&) {
    error = EINVAL;
  }
  errno = error != 0 ? error : before;
  return error;
}

template <typename Body>
int error_of(Body&& body) {
  return error_of(nullptr, body);
}

// For the calls that return -1 on failure.
template <typename Body>
int minus_one_on_error(Body&& body) {
  return error_of(body) == 0 ? 0 : -1;
}

// For the calls that return an object, or null on failure.
template <typename Body>
auto null_on_error(const char* verb, Body&& body) {
  decltype(body()) object = nullptr;
  error_of(verb, [&] { object = body(); });
  return object;
}

template <typename Body>
auto null_on_error(Body&& body) {
  return null_on_error(nullptr, body);
}

// The process-wide tables, in the order in which their locks are taken. fork() takes them all.
enum class Table : std::uint8_t { cm_ids, contexts };
std::mutex& mutex_of(Table table);

// Access to a table that the program's threads may use until the process is gone.
template <typename Contents, Table table>
class Locked {
 public:
  Contents* operator->() const {
    static auto* const never_destroyed = new Contents{};
    return never_destroyed;
  }
  Contents& operator*() const { return *operator->(); }

 private:
  std::unique_lock<std::mutex> lock_{mutex_of(table)};
};

}  // namespace iwarp::dropin
