#include "transport/device/connections/switchboards.hpp"

#include <pthread.h>

#include <map>

#include "transport/device/progress.hpp"

namespace iwarp::device {
namespace {

class WatchedSwitchboard final : public Watcher {
 public:
  explicit WatchedSwitchboard(Address::Family family) : switchboard_{family} {}

  // The engine lets go of the switchboard when its last user does.
  static std::shared_ptr<link::Switchboard> start(Address::Family family) {
    const auto watched = std::make_shared<WatchedSwitchboard>(family);
    watched->watch_.start(watched);
    watched->waker_ = watched->watch_.waker();
    std::shared_ptr<link::Switchboard> shared{
        &watched->switchboard_, [kept = watched](link::Switchboard* /*unused*/) mutable {
          std::exchange(kept, nullptr)->watch_.stop();
        }};
    watched->watch_.set_socket(shared->fd());
    return shared;
  }

  void service(bool /*hung_up*/) override {
    if (!switchboard_.sort_arrivals()) waker_.wake();
  }
  // Closing connections need it to the last.
  void wind_down(bool /*last_call*/) override {}

 private:
  link::Switchboard switchboard_;
  Watch watch_;
  Waker waker_;  // a copy that stopping does not change under service()
};

struct Switchboards {
  std::mutex mutex;
  std::map<Address::Family, std::weak_ptr<link::Switchboard>> by_family;
};

// Never destroyed, like the engine. A forked child starts afresh, whoever held the lock.
Switchboards& the_switchboards() {
  static Switchboards* switchboards = [] {
    ::pthread_atfork(nullptr, nullptr, [] { switchboards = new Switchboards; });
    return new Switchboards;
  }();
  return *switchboards;
}

}  // namespace

std::shared_ptr<link::Switchboard> switchboard_for(Address::Family family) {
  Switchboards& all = the_switchboards();
  const std::scoped_lock lock{all.mutex};
  std::shared_ptr<link::Switchboard> switchboard = all.by_family[family].lock();
  if (!switchboard) all.by_family[family] = switchboard = WatchedSwitchboard::start(family);
  return switchboard;
}

}  // namespace iwarp::device
