#include "transport/connect/switchboards.hpp"

#include "transport/progress/progress.hpp"

namespace iwarp::connect {
namespace {

class WatchedSwitchboard final : public progress::Watcher {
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
  progress::Watch watch_;
  progress::Waker waker_;  // a copy that stopping does not change under service()
};

}  // namespace

std::shared_ptr<link::Switchboard> Switchboards::of(Address::Family family) {
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<link::Switchboard> switchboard = by_family_[family].lock();
  if (!switchboard) by_family_[family] = switchboard = WatchedSwitchboard::start(family);
  return switchboard;
}

}  // namespace iwarp::connect
