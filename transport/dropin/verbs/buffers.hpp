// The types of ibv_alloc_buf() and ibv_reg_mr_ex(), which older headers lack.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>

namespace iwarp::dropin {

// struct ibv_buf, which is opaque to the program.
struct DeviceBuffer {
  ibv_pd* pd;
  void* memory;
  std::size_t size;

  bool holds(const void* start, std::size_t length) const {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(memory);
    return offset <= size && length <= size - offset;
  }
};

// struct ibv_mr_init_attr. An older caller's is shorter, so a field is read only if the mask has
// it.
struct RegionRequest {
  enum Mask : std::uint8_t {
    has_iova = 1U << 0,
    has_memory = 1U << 1,
    has_fd = 1U << 2,
    has_fd_offset = 1U << 3,
    has_dma_handle = 1U << 4,
    has_buffer = 1U << 5,
  };

  std::size_t length;
  int access;
  std::uint64_t mask;
  std::uint64_t iova;
  void* memory;
  int fd;
  std::uint64_t fd_offset;
  void* dma_handle;
  const DeviceBuffer* buffer;

  bool has(std::uint64_t fields) const { return (mask & fields) != 0; }
};

}  // namespace iwarp::dropin
