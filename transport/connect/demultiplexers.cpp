#include "transport/connect/demultiplexers.hpp"

#include "transport/progress/progress.hpp"

namespace iwarp::connect {
namespace {

class WatchedDemultiplexer final : public progress::EventHandler {
 public:
  explicit WatchedDemultiplexer(Address::Family family) : demultiplexer_{family} {}

  // The engine lets go of the demultiplexer when its last user does.
  static std::shared_ptr<link::Demultiplexer> start(Address::Family family) {
    const auto watched = std::make_shared<WatchedDemultiplexer>(family);
    watched->registration_.start(watched);
    watched->waker_ = watched->registration_.waker();
    std::shared_ptr<link::Demultiplexer> shared{
        &watched->demultiplexer_, [kept = watched](link::Demultiplexer* /*unused*/) mutable {
          std::exchange(kept, nullptr)->registration_.stop();
        }};
    watched->registration_.set_socket(shared->fd());
    return shared;
  }

  void service(bool /*hung_up*/) override {
    if (!demultiplexer_.dispatch_arrivals()) waker_.wake();
  }
  // Closing connections need it to the last.
  void close_at_exit(bool /*is_final*/) override {}

 private:
  link::Demultiplexer demultiplexer_;
  progress::Registration registration_;
  progress::Waker waker_;  // a copy that stopping does not change under service()
};

}  // namespace

std::shared_ptr<link::Demultiplexer> Demultiplexers::of(Address::Family family) {
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<link::Demultiplexer> demultiplexer = by_family_[family].lock();
  if (!demultiplexer) by_family_[family] = demultiplexer = WatchedDemultiplexer::start(family);
  return demultiplexer;
}

}  // namespace iwarp::connect
