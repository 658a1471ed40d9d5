// Defining a verb that is newer than the oldest rdma-core that we build with.
#pragma once

#include "transport/dropin/entry_points.hpp"

// The installed header may or may not declare the verb and its types. So the function has a name of
// its own, `later_NAME`, and only its symbol is the verb's. The symbol has no version, and so
// matches any.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define IWARP_LATER_VERB(Result, name, parameters)            \
  IWARP_EXPORT Result later_##name parameters __asm__(#name); \
  IWARP_EXPORT Result later_##name parameters
// NOLINTEND(bugprone-macro-parentheses)
