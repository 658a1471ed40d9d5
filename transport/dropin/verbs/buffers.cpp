// Buffers that the device allocates, and the extended registration that can name one.

#include <sys/mman.h>

#include "transport/dropin/verbs/later_verb.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {

// struct ibv_buf, which is opaque to the program.
struct Buffer {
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
  const Buffer* buffer;

  bool has(std::uint64_t fields) const { return (mask & fields) != 0; }
};

namespace {

void check_request(const ibv_pd* pd, const RegionRequest& request) {
  using enum RegionRequest::Mask;
  if (request.has(has_buffer) && request.has(has_fd | has_fd_offset))
    throw_error(EINVAL, "a buffer is not a dma-buf");
  if (request.has(~std::uint64_t{has_iova | has_memory | has_buffer}))
    unsupported("dma-buf regions, DMA handles, or an unknown attribute of a region");
  if (!request.has(has_memory)) throw_error(EINVAL, "the region has no address");
  if (request.has(has_buffer) &&
      (request.buffer->pd != pd || !request.buffer->holds(request.memory, request.length)))
    throw_error(EINVAL, "the region is outside the buffer, or in another protection domain");
}

}  // namespace

IWARP_LATER_VERB(void*, ibv_alloc_buf, (ibv_pd* const pd, std::size_t size, Buffer** handle)) {
  return null_on_error([&] {
    auto buffer = std::make_unique<Buffer>(Buffer{.pd = pd, .size = size});
    buffer->memory =
        ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer->memory == MAP_FAILED) throw_error(errno, "mmap");
    *handle = buffer.release();
    return (*handle)->memory;
  });
}

IWARP_LATER_VERB(void, ibv_free_buf, (const Buffer* buffer)) {
  ::munmap(buffer->memory, buffer->size);
  delete buffer;
}

IWARP_LATER_VERB(int, ibv_export_buf_dmabuf_fd, ()) {
  errno = ENODATA;  // what is said of any buffer in ordinary memory
  return -1;
}

IWARP_LATER_VERB(ibv_mr*, ibv_reg_mr_ex, (ibv_pd* const pd, const RegionRequest* request)) {
  if (error_of([&] { check_request(pd, *request); }) != 0) return nullptr;
  const std::uint64_t iova = request->has(RegionRequest::has_iova)
                                 ? request->iova
                                 : reinterpret_cast<std::uintptr_t>(request->memory);
  return ibv_reg_mr_iova2(pd, request->memory, request->length, iova, request->access);
}

IWARP_LATER_VERB(ibv_mr*, ibv_reg_buf_mr,
                 (ibv_pd* const pd, const Buffer* buffer, void* memory, std::size_t length,
                  int access)) {
  const RegionRequest request{.length = length,
                              .access = access,
                              .mask = RegionRequest::has_memory | RegionRequest::has_buffer,
                              .memory = memory,
                              .buffer = buffer};
  return later_ibv_reg_mr_ex(pd, &request);
}

}  // namespace iwarp::dropin
