#include "tests/support/ports.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "tests/support/wait.hpp"

namespace iwarp::test {
namespace {

// Below the ephemeral range, so that no outgoing connection takes a port before its test does.
constexpr int kFirstPort = 20'000;
constexpr int kPortCount = 12'000;

constexpr int kListening = 0x0a;

// Whether a socket has this local port, and is in `wanted_state` if one is given. UDP has no
// states, and is where roce0's rdma_cm keeps its ports.
bool has_socket(pid_t process, std::uint16_t port, std::optional<int> wanted_state = {}) {
  for (const char* table : {"/net/tcp", "/net/tcp6", "/net/udp", "/net/udp6"}) {
    std::ifstream file{"/proc/" + std::to_string(process) + table};
    std::string line;
    std::getline(file, line);  // the heading
    while (std::getline(file, line)) {
      std::string slot;
      std::string local;
      std::string remote;
      int state = 0;
      std::istringstream{line} >> slot >> local >> remote >> std::hex >> state;
      const auto local_port = std::stoul(local.substr(local.find(':') + 1), nullptr, 16);
      const bool is_udp = std::string_view{table}.starts_with("/net/udp");
      if (local_port == port && (is_udp || wanted_state.value_or(state) == state)) return true;
    }
  }
  return false;
}

// An abstract socket name is a lock that the kernel releases when the process ends.
bool claim(std::uint16_t port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  ("iwarp-test-port-" + std::to_string(port)).copy(name.sun_path + 1, sizeof name.sun_path - 1);
  const int lock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (bind(lock, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0) return true;
  close(lock);
  return false;
}

}  // namespace

std::uint16_t free_port() {
  for (int attempt = 0; attempt < kPortCount; ++attempt) {
    const auto port = static_cast<std::uint16_t>(kFirstPort + (getpid() + attempt) % kPortCount);
    if (claim(port) && !has_socket(getpid(), port)) return port;
  }
  throw std::runtime_error{"no free TCP port"};
}

bool wait_until_listening(std::uint16_t port, pid_t process) {
  return wait_until([&] { return has_socket(process, port, kListening); });
}

}  // namespace iwarp::test
