#include "trace/passthrough/forwarding.hpp"

#include <fcntl.h>

#include "trace/stacking.hpp"

const char iwarp_passthrough_tracer = 1;

namespace iwarp::trace::passthrough {

bool is_recorded_wait_on(int descriptor) {
  bool blocks = false;
  if (records_waits())
    record_safely([&] { blocks = (::fcntl(descriptor, F_GETFL) & O_NONBLOCK) == 0; });
  return blocks;
}

}  // namespace iwarp::trace::passthrough
