#include "tools/record/identity.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <string>

#include "tools/common/errors.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// Debian reserves these ids and gives them to no account. They differ because a daemon leaves a
// file named after its id in /dev/shm, which the two would create with different owners.
constexpr uid_t kAliasOfRoot = 65520;
constexpr uid_t kFallbackUser = 65521;

void write_setting(const char* path, const std::string& value) {
  const Descriptor file{checked(open(path, O_WRONLY | O_CLOEXEC), path)};
  if (write(file.get(), value.data(), value.size()) < 0) throw_error(errno, path);
}

// In a user namespace root merely goes by another number: its files stay its own.
bool take_alias() {
  const gid_t group = getegid();
  if (unshare(CLONE_NEWUSER) != 0) return false;
  write_setting("/proc/self/uid_map", fmt::format("{} 0 1", kAliasOfRoot));
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
  return true;
}

// A user cannot leave a group, but can have getgroups() report none. Where even that is forbidden,
// only members of `tracing` beside a system daemon notice, and LTTng tells them why.
void hide_groups() {
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getgroups, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),  // with an errno of 0, the call returns 0
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(filter), filter};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

void give_directory_to(uid_t user) {
  constexpr auto same_group = static_cast<gid_t>(-1);
  constexpr const char* what = "cannot change the owner of the trace";
  for (const auto& entry : std::filesystem::recursive_directory_iterator{"."}) {
    checked(lchown(entry.path().c_str(), user, same_group), what);
  }
  checked(chown(".", user, same_group), what);
}

}  // namespace

UnprivilegedIdentity::UnprivilegedIdentity() {
  hide_groups();
  if (getuid() != 0 || take_alias()) return;
  // Containers often forbid namespaces. The saved id stays root's, for the way back.
  give_directory_to(kFallbackUser);
  checked(setresuid(kFallbackUser, kFallbackUser, 0),
          "root needs a user namespace or another user id for a private LTTng daemon");
  changed_owner_ = true;
}

UnprivilegedIdentity::~UnprivilegedIdentity() {
  if (!changed_owner_) return;
  try {
    checked(setresuid(0, 0, 0), "cannot become root again");
    give_directory_to(0);
  } catch (const std::exception& error) {
    say(error.what());
  }
}

}  // namespace iwarp::tools
