#include "trace/probes/recorder.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace iwarp::trace {
namespace {

// Empty if there is none.
char recording_directory[80];

[[gnu::constructor]] void remember_recording() {
  if (const char* directory = std::getenv(kRecordingVariable))
    std::snprintf(recording_directory, sizeof recording_directory, "%s", directory);
}

bool tell_recorder(const char* sentence) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", recording_directory,
                kUnrecordedSocket);
  const int fd = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return false;
  const bool is_sent = ::sendto(fd, sentence, std::strlen(sentence), 0,
                                reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0;
  ::close(fd);
  return is_sent;
}

}  // namespace

void restore_recording_variables() {
  if (recording_directory[0] != '\0' && std::getenv(kRecordingVariable) == nullptr)
    set_recording_variables(recording_directory);
}

void report_unrecorded(const char* reason, const char* detail) {
  if (recording_directory[0] == '\0') return;
  char sentence[512];
  std::snprintf(sentence, sizeof sentence, "%s (process %d) is not recorded: %s%s",
                program_invocation_short_name, ::getpid(), reason, detail);
  if (!tell_recorder(sentence)) ::dprintf(STDERR_FILENO, "iwarp: %s\n", sentence);
}

}  // namespace iwarp::trace
