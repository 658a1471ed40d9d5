// Interposes the calls that close or replace descriptors wholesale. An adapter's connections take
// none of the program's, so closing them all must leave ours alone. close() is in device_file.cpp.
//
// Like the calls that they stand in for, these are safe in a signal handler and after vfork().

#include <fcntl.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>

#include "trace/probes/fork.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"
#include "transport/system/descriptor_table.hpp"

namespace iwarp::dropin {
namespace {

constinit Next<int(int, int)> next_dup2{"dup2"};
constinit Next<int(int, int, int)> next_dup3{"dup3"};
constinit Next<int(unsigned, unsigned, int)> next_close_range{"close_range"};
constinit Next<void(int)> next_closefrom{"closefrom"};

// dlsym() is not safe in a signal handler, so it is done before there can be one.
[[gnu::constructor]] void find_descriptor_calls() {
  next_dup2.get();
  next_dup3.get();
  next_close_range.get();
  next_closefrom.get();
  descriptor_table::adopt_for_this_process();
  static constinit trace::ForkHandlers handlers{.in_child =
                                                    descriptor_table::adopt_for_this_process};
  trace::on_fork(trace::ForkOrder::no_locks, handlers);
}

// Passes those that may be ours to our close(), which knows each. Returns where the rest begin.
unsigned close_one_by_one(unsigned first, unsigned last) {
  if (descriptor_table::end() == 0 || !descriptor_table::is_this_processes()) return first;
  const CancellationOff off;
  const int error = errno;
  // LTTng's are not in the table.
  const unsigned end = std::max<unsigned>(descriptor_table::end(), FD_SETSIZE);
  for (; first < end && first <= last; ++first) ::close(static_cast<int>(first));
  errno = error;
  return first;
}

// A number cannot be taken from under a thread that may be about to use it. Linux has the same
// answer for one that another thread is opening.
int replacing(int source, int target, auto call) {
  const bool is_our_own_doing = descriptor_table::is_hidden(source);
  if (source != target && !is_our_own_doing && descriptor_table::is_ours(target)) {
    if (::fcntl(source, F_GETFD) < 0) return -1;
    if (descriptor_table::is_off_limits(target)) {
      errno = EBUSY;
      return -1;
    }
    descriptor_table::give_up(target);
  }
  return call();
}

}  // namespace

IWARP_EXPORT int dup2(int source, int target) noexcept {
  return replacing(source, target, [=] { return next_dup2.get()(source, target); });
}

IWARP_EXPORT int dup3(int source, int target, int flags) noexcept {
  return replacing(source, target, [=] { return next_dup3.get()(source, target, flags); });
}

IWARP_EXPORT int close_range(unsigned first, unsigned last, int flags) noexcept {
  constexpr unsigned kBeyondAll = ~0U;
  if (first > last || (flags & ~CLOSE_RANGE_UNSHARE) != 0) {
    return next_close_range.get()(first, last, flags);  // closes nothing
  }
  if (flags != 0 && next_close_range.get()(kBeyondAll, kBeyondAll, flags) != 0) return -1;
  const unsigned rest = close_one_by_one(first, last);
  return rest > last ? 0 : next_close_range.get()(rest, last, 0);
}

IWARP_EXPORT void closefrom(int first) noexcept {
  next_closefrom.get()(static_cast<int>(close_one_by_one(std::max(first, 0), ~0U)));
}

}  // namespace iwarp::dropin
