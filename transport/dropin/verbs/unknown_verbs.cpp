#include "transport/dropin/verbs/unknown_verbs.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace iwarp::dropin {
namespace {

// Far more than any release's verbs_context needs.
constexpr std::size_t kContextWords = 1024;

// How libibverbs makes a context for a provider.
using MakeContext = void*(ibv_device*, int fd, std::size_t size, void* offset,
                          std::uint32_t driver);

verbs_context* blank_context(MakeContext* make) {
  static PaddedDevice device{};
  void* made = make(&device, -1, kContextWords * sizeof(void*), nullptr, 0);
  if (made == nullptr) return nullptr;
  // The structure grows at its front. Its last member, an ibv_context, begins with the device.
  const std::span words{static_cast<void**>(made), kContextWords};
  const auto last_member = std::ranges::find(words, static_cast<void*>(&device));
  if (last_member == words.end()) return nullptr;
  return verbs_get_ctx(reinterpret_cast<ibv_context*>(&*last_member));
}

}  // namespace

verbs_ex_private* refusing_operations() {
  // The handle is kept, so that the operations stay loaded.
  void* library = ::dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* make = library == nullptr ? nullptr : ::dlsym(library, "_verbs_init_and_alloc_context");
  if (make == nullptr) return nullptr;
  static const verbs_context* const blank = blank_context(reinterpret_cast<MakeContext*>(make));
  return blank == nullptr ? nullptr : blank->priv;
}

}  // namespace iwarp::dropin
