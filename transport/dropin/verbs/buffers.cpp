// Buffers that the device allocates, and the extended registration that can name one.

#include "transport/dropin/verbs/buffers.hpp"

#include <sys/mman.h>

#include "transport/dropin/verbs/later_verb.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {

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

IWARP_LATER_VERB(void*, ibv_alloc_buf,
                 (ibv_pd* const pd, std::size_t size, DeviceBuffer** handle)) {
  return null_on_error([&] {
    auto buffer = std::make_unique<DeviceBuffer>(DeviceBuffer{.pd = pd, .size = size});
    buffer->memory =
        ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer->memory == MAP_FAILED) throw_error(errno, "mmap");
    *handle = buffer.release();
    return (*handle)->memory;
  });
}

IWARP_LATER_VERB(void, ibv_free_buf, (const DeviceBuffer* buffer)) {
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
                 (ibv_pd* const pd, const DeviceBuffer* buffer, void* memory, std::size_t length,
                  int access)) {
  const RegionRequest request{.length = length,
                              .access = access,
                              .mask = RegionRequest::has_memory | RegionRequest::has_buffer,
                              .memory = memory,
                              .buffer = buffer};
  return later_ibv_reg_mr_ex(pd, &request);
}

}  // namespace iwarp::dropin
