// A booted siw-lab. See siw-lab/README.md.
#pragma once

#include <cstdint>
#include <string>

#include "tests/support/process.hpp"

namespace iwarp::test {

struct Link {
  const char* host;
  const char* guest;
};
inline constexpr Link kIpv4{"192.0.2.1", "192.0.2.2"};
inline constexpr Link kIpv6{"2001:db8::1", "2001:db8::2"};

// Which end of a connection runs on our stack.
enum class Ours { client, server };

class Lab {
 public:
  // Throws if the guest does not come up.
  explicit Lab(const std::string& variant);
  ~Lab();
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  // A directory that both sides can write to. It goes with the lab.
  std::filesystem::path share() const { return "/run/" + name_ + "/share"; }

  // Delays the guest's packets. siw has races that a native peer wins against an emulated guest,
  // unless the link has some latency: see docs/compatibility.md.
  void add_latency() const;

  Command on_guest(const Arguments& program) const;
  Command on_host(const Arguments& program) const;

  [[nodiscard]] bool wait_until_guest_listens(std::uint16_t port) const;
  [[nodiscard]] bool wait_until_host_listens(std::uint16_t port) const;

 private:
  Command command(const Arguments& arguments) const;

  std::string name_;
};

// rping's last step closes the channel that its event thread may be about to read again, which then
// exits with 255. On the kernel's rdma_cm that counts as success, if nothing else went wrong.
bool succeeded_on_guest(const Result& result);

}  // namespace iwarp::test
