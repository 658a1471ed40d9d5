// A program written for rdma-core: prints the name of the first device.
#include <infiniband/verbs.h>

#include <cstdio>

int main() {
  ibv_device** devices = ibv_get_device_list(nullptr);
  if (devices == nullptr || *devices == nullptr) return 1;
  std::puts(ibv_get_device_name(*devices));
  ibv_free_device_list(devices);
}
