// Reaching the function of rdma-core that a preloaded library stands in front of.
#pragma once

#include "trace/next_symbol.hpp"
#include "trace/start.hpp"

// Declares `underlying`, for use inside the function that stands in for `function`. A call of that
// function is a use of RDMA.
#define IWARP_UNDERLYING(library, function, version)                     \
  ::iwarp::trace::start();                                               \
  static constinit ::iwarp::trace::Next<decltype(function)> underlying { \
    #function, version, library                                          \
  }
#define IWARP_UNDERLYING_CM(function) IWARP_UNDERLYING("librdmacm.so.1", function, "RDMACM_1.0")
#define IWARP_UNDERLYING_VERB(function) IWARP_UNDERLYING("libibverbs.so.1", function, "IBVERBS_1.1")
