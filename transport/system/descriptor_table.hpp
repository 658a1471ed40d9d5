// Which descriptors are this library's, for the calls that it interposes. It takes no lock.
//
// A hidden one is unknown to the program, which may not close or replace it. One that the program
// was shown, or that came through fork(), is given up instead: its owner then never uses or closes
// the number again, whatever has become of that.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace iwarp::descriptor_table {

// Tells one owner of a number from the next. 0 for none.
using Ticket = std::uint32_t;

namespace detail {

inline constexpr Ticket kHidden = 1;
inline constexpr Ticket kInUse = 2;
inline constexpr Ticket kStep = 4;

// Linux's default ceiling for descriptors. Untouched pages cost nothing.
inline constinit std::array<Ticket, std::size_t{1} << 20> entries{};
inline constinit std::atomic<int> end{0};
inline constinit std::atomic<Ticket> issued{0};
inline constinit std::atomic<pid_t> process{0};

inline bool has_entry(int fd) { return static_cast<std::size_t>(fd) < entries.size(); }
inline std::atomic_ref<Ticket> entry(int fd) { return std::atomic_ref{entries[fd]}; }
inline Ticket read(int fd) { return has_entry(fd) ? entry(fd).load(std::memory_order_relaxed) : 0; }

}  // namespace detail

// For owners.

inline Ticket enter(int fd) {
  if (!detail::has_entry(fd)) return 0;
  const Ticket ticket =
      detail::issued.fetch_add(detail::kStep, std::memory_order_relaxed) | detail::kInUse;
  detail::entry(fd).store(ticket | detail::kHidden, std::memory_order_relaxed);
  for (int end = detail::end; end <= fd && !detail::end.compare_exchange_weak(end, fd + 1);) {
  }
  return ticket;
}

inline bool is_held(int fd, Ticket ticket) {
  return (detail::read(fd) & ~detail::kHidden) == ticket;
}

inline void show(int fd) {
  if (detail::read(fd) != 0) detail::entry(fd).fetch_and(~detail::kHidden);
}

inline void leave(int fd) {
  if (detail::has_entry(fd)) detail::entry(fd).store(0, std::memory_order_relaxed);
}

// For the interposed calls.

// Above all that were ever ours.
inline int end() { return detail::end; }
inline bool is_ours(int fd) { return detail::read(fd) != 0; }
inline bool is_hidden(int fd) { return (detail::read(fd) & detail::kHidden) != 0; }
// A child of vfork() shares the table, but has descriptors of its own.
inline bool is_this_processes() { return detail::process == ::getpid(); }
inline bool is_off_limits(int fd) { return is_hidden(fd) && is_this_processes(); }

// The program is about to close or replace one that is not off limits.
inline void give_up(int fd) {
  if (is_ours(fd) && is_this_processes()) leave(fd);
}

// Before there are any, and in each forked child.
inline void adopt_for_this_process() {
  detail::process = ::getpid();
  for (int fd = 0; fd < end(); ++fd) show(fd);
}

}  // namespace iwarp::descriptor_table
