#include "transport/link/descriptor_room.hpp"

namespace iwarp::link {

std::size_t descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur > kManyDescriptors ? limit.rlim_max : limit.rlim_cur;
}

}  // namespace iwarp::link
