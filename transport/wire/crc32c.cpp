#include "transport/wire/crc32c.hpp"

#include <isa-l/crc.h>

namespace iwarp::wire {
namespace {

// ISA-L 2.30's AVX-512 routine returns with the upper halves of the vector registers in use. Until
// they are cleared, every change between SSE and AVX instructions saves or restores them all.
#ifdef __x86_64__
[[gnu::target("avx")]] void clear_upper_halves() { __builtin_ia32_vzeroupper(); }

void leave_avx() {
  if (__builtin_cpu_supports("avx")) clear_upper_halves();
}
#else
void leave_avx() {}
#endif

}  // namespace

void Crc32c::add(Bytes bytes) {
  // ISA-L only reads the buffer, but does not say so.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  state_ = crc32_iscsi(data, static_cast<int>(bytes.size()), state_);
  leave_avx();
}

}  // namespace iwarp::wire
