// Checks on the results of rdma-core's calls.
#pragma once

#include <fcntl.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <cerrno>
#include <initializer_list>
#include <string>
#include <system_error>

#include "tests/fuzz/property.hpp"

namespace iwarp::spinner {

// For a call that returns 0, or else an errno value or -1. False if it failed as it may.
inline bool worked(int result, const char* call, std::initializer_list<int> excuses = {}) {
  const int error = result == -1 ? errno : result;
  if (error == 0 || std::ranges::count(excuses, error) != 0) return error == 0;
  throw fuzz::BrokenProperty{std::string{call} + ": " + std::generic_category().message(error)};
}

template <typename Object>
Object* made(Object* object, const char* call) {
  worked(object == nullptr ? -1 : 0, call);
  return object;
}

inline void set_blocking(int fd, bool blocking) {
  worked(::fcntl(fd, F_SETFL, blocking ? 0 : O_NONBLOCK), "fcntl");
}

}  // namespace iwarp::spinner
