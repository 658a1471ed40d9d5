// A program with an allocator of its own. It fails unless the library gives memory back to that.
#include <infiniband/verbs.h>
#include <unistd.h>

namespace {

thread_local void* last_freed = nullptr;

}  // namespace

extern "C" [[gnu::visibility("default")]] void free(void* block) noexcept { last_freed = block; }

int main() {
  ibv_device** list = ibv_get_device_list(nullptr);
  ibv_free_device_list(list);
  _exit(list != nullptr && last_freed == static_cast<void*>(list) ? 0 : 1);
}
