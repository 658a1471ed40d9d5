// /dev/infiniband/rdma_cm, for the calls that open and describe files.
#pragma once

#include <sys/types.h>

namespace iwarp::dropin {

inline constexpr const char* kCmDevicePath = "/dev/infiniband/rdma_cm";

// A new event channel's descriptor. Throws.
int open_cm_device();
dev_t cm_device_number();
// It takes no lock for a descriptor that never was one.
bool is_still_channel(int fd);

}  // namespace iwarp::dropin
