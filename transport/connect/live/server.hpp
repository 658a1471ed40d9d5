// The user socket on which a device answers `iwarp status` and `iwarp fault`. The first engine
// waits for it, with the connections' sockets.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "transport/progress/progress.hpp"
#include "transport/status/messages.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::connect {

class StatusServer final : public progress::EventHandler {
 public:
  // It may take any lock. What it throws becomes the refusal.
  using Handler = std::function<status::Reply(const status::Request&)>;

  // Throws std::system_error.
  static std::shared_ptr<StatusServer> start(Handler handler);
  explicit StatusServer(Handler handler) : handler_{std::move(handler)} {}

  bool is_inherited() const { return generation_ != fork_generation(); }
  // False if the process has become another user, who can neither find nor trust this socket.
  bool is_this_users() const { return user_ == ::geteuid(); }
  void close();

  void service(bool hung_up) override;
  void close_at_exit(bool /*is_final*/) override { close(); }

 private:
  Handler handler_;
  unsigned generation_ = fork_generation();
  uid_t user_ = ::geteuid();

  std::mutex mutex_;
  Descriptor listener_;
  progress::Registration registration_;
};

}  // namespace iwarp::connect
