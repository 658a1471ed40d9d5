#include "transport/channels/shm/memory.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "transport/system/abstract_socket_name.hpp"
#include "transport/system/descriptor_room.hpp"
#include "transport/system/fork.hpp"
#include "transport/system/random.hpp"

namespace iwarp::channels::shm {
namespace {

// More than a unix socket queues by default.
constexpr int kMostDatagramsOfStrangers = 1024;

AbstractSocketName socket_name(std::uint64_t name) {
  return AbstractSocketName{"iwarp/memory/" + std::to_string(name)};
}

int open_socket() { return ::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

// A token, and room for one descriptor.
struct DescriptorMessage {
  explicit DescriptorMessage(std::uint64_t value = 0) : token{value} {}
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  std::uint64_t token;
  iovec body{&token, sizeof token};
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &body,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
};

Memory map(const Descriptor& file) {
  void* address =
      ::mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) throw_error(errno, "mmap");
  Memory memory{static_cast<Layout*>(address), Unmap{fork_generation()}};
  checked(::madvise(address, sizeof(Layout), MADV_DONTFORK), "madvise");
  return memory;
}

// Huge pages can run out, and a file that shrinks takes its pages away. Both end in SIGBUS.
void require_safe_to_map(const Descriptor& file) {
  struct statfs system{};
  const int seals = ::fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || ::fstatfs(file.get(), &system) != 0 ||
      system.f_type != TMPFS_MAGIC || ::lseek(file.get(), 0, SEEK_END) != sizeof(Layout)) {
    throw_error(EPROTO, "the peer's memory is not a sealed memfd of the right size");
  }
}

}  // namespace

void Unmap::operator()(Layout* layout) const {
  if (generation == fork_generation()) ::munmap(layout, sizeof(Layout));
}

void release_pages(MutableBytes pages) { ::madvise(pages.data(), pages.size(), MADV_REMOVE); }

MemoryReceiver::MemoryReceiver()
    : name_{unpredictable<std::uint64_t>()},
      token_{unpredictable<std::uint64_t>()},
      socket_{lasting_descriptor(open_socket(), "socket")} {
  const AbstractSocketName address = socket_name(name_);
  checked(::bind(socket_.get(), address.get(), address.size()), "bind");
}

Memory MemoryReceiver::receive() const {
  Memory memory = try_receive();
  if (!memory) throw_error(ENOMSG, "the peer's memory has not come");
  return memory;
}

Memory MemoryReceiver::try_receive() const {
  for (int tries = 0; tries < kMostDatagramsOfStrangers; ++tries) {
    DescriptorMessage descriptor_message;
    if (::recvmsg(socket_.get(), &descriptor_message.message, MSG_CMSG_CLOEXEC) < 0) break;
    const cmsghdr* rights = CMSG_FIRSTHDR(&descriptor_message.message);
    if (rights == nullptr || rights->cmsg_len != CMSG_LEN(sizeof(int))) continue;
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    const Descriptor file{fd};
    if (descriptor_message.token != token_) continue;
    require_safe_to_map(file);
    return map(file);
  }
  return nullptr;
}

Descriptor make_file() {
  // Growing a file past the limit would raise SIGXFSZ.
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur < sizeof(Layout)) throw_error(EFBIG, "the limit on a file's size");
  Descriptor file{
      checked(::memfd_create("iwarp", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create")};
  checked(::ftruncate(file.get(), sizeof(Layout)), "ftruncate");
  checked(::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), "fcntl");
  return file;
}

void send_file(const Descriptor& file, std::uint64_t name, std::uint64_t token) {
  const AbstractSocketName address = socket_name(name);
  DescriptorMessage descriptor_message{token};
  descriptor_message.message.msg_name = const_cast<sockaddr*>(address.get());
  descriptor_message.message.msg_namelen = address.size();
  cmsghdr* rights = CMSG_FIRSTHDR(&descriptor_message.message);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int fd = file.get();
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  const Descriptor socket{checked(open_socket(), "socket")};
  if (::sendmsg(socket.get(), &descriptor_message.message, MSG_NOSIGNAL) < 0)
    throw_error(errno, "sendmsg");
}

Memory make_and_send(std::uint64_t name, std::uint64_t token) {
  const Descriptor file = make_file();
  Memory memory = map(file);
  send_file(file, name, token);
  return memory;
}

}  // namespace iwarp::channels::shm
