// Makes a connection's shared memory, and hands it from one process to the other.
//
// It is a memfd, so it has no name to leave behind and takes no room in /dev/shm. It travels
// through an abstract unix socket, which needs neither the same user nor the right to trace.
// Anybody can see that socket's name, so the memory comes with a token that only the connection has
// carried.
#pragma once

#include <memory>
#include <optional>

#include "cm/bytes.hpp"
#include "transport/channels/shm/layout.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::channels::shm {

// A forked child does not have the mapping.
struct Unmap {
  void operator()(Layout* layout) const;
  unsigned generation = 0;
};
using Memory = std::unique_ptr<Layout, Unmap>;
inline bool is_mapped(const Memory& memory) {
  return memory.get_deleter().generation == fork_generation();
}

// For whole pages. They read as zeros afterwards.
void release_pages(MutableBytes pages);

// All of these throw std::system_error.
class MemoryReceiver {
 public:
  MemoryReceiver();
  std::uint64_t name() const { return name_; }
  std::uint64_t token() const { return token_; }
  // What has been sent. It is refused unless it can neither shrink nor fault.
  Memory receive() const;
  // The same, but null if nothing has come yet.
  Memory try_receive() const;

 private:
  std::uint64_t name_;
  std::uint64_t token_;
  Descriptor socket_;
};

Memory make_and_send(std::uint64_t name, std::uint64_t token);
// The two steps of that.
Descriptor make_file();
void send_file(const Descriptor& file, std::uint64_t name, std::uint64_t token);

}  // namespace iwarp::channels::shm
