#include "tools/record/omissions.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "tools/common/errors.hpp"
#include "tools/common/incomplete_mark.hpp"
#include "trace/probes/recorder.hpp"

namespace iwarp::tools {
namespace {

constexpr int kMostProcessesNamed = 5;

// Who may report is decided by who can enter the directory.
Descriptor open_report_socket(const std::filesystem::path& path) {
  Descriptor reports{
      checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")};
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  checked(bind(reports.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), path.c_str());
  checked(chmod(path.c_str(), 0666), path.c_str());
  return reports;
}

}  // namespace

Omissions::Omissions(const std::filesystem::path& home)
    : reports_{open_report_socket(home / trace::kUnrecordedSocket)},
      mark_{checked(open(kIncompleteMark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), kIncompleteMark)} {
  flock(mark_.get(), LOCK_EX);
}

void Omissions::add(const std::string& sentence) {
  is_whole_ = false;
  say(sentence);
  dprintf(mark_.get(), "%s\n", sentence.c_str());  // on a full disk, the empty mark must do
}

void Omissions::take_reports() {
  std::array<char, 512> buffer{};
  for (ssize_t size = 0; (size = recv(reports(), buffer.data(), buffer.size(), 0)) > 0;) {
    std::string sentence(buffer.data(), size);
    std::ranges::replace_if(sentence, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
    if (++unrecorded_processes_ <= kMostProcessesNamed) add(sentence);
  }
}

void Omissions::conclude() {
  take_reports();
  if (unrecorded_processes_ > kMostProcessesNamed)
    add(fmt::format("in all, {} processes are not recorded", unrecorded_processes_));
  if (is_whole_) unlink(kIncompleteMark);
}

}  // namespace iwarp::tools
