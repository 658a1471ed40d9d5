// One round: threads make random calls on a shared set of listeners and endpoints.
#pragma once

#include <array>

#include "tests/fuzz/spinner/endpoints.hpp"

namespace iwarp::spinner {

class Round {
 public:
  Round(ibv_context* device, unsigned seed);

  // Ends the process if a property breaks.
  void run();
  const Commons& commons() const { return commons_; }

 private:
  template <typename Object>
  class Slot {
   public:
    std::shared_ptr<Object> get() {
      const std::scoped_lock lock{mutex_};
      return object_;
    }
    // What it held goes outside the lock.
    void set(std::shared_ptr<Object> object) {
      const std::scoped_lock lock{mutex_};
      object_.swap(object);
    }

   private:
    std::mutex mutex_;
    std::shared_ptr<Object> object_;
  };

  void spin(unsigned thread);
  void call(Choices& choices);
  void call_rarely(Slot<Endpoint>& slot, Endpoint& endpoint, Choices& choices);

  unsigned seed_;
  Commons commons_;
  std::array<Slot<Listener>, 2> listeners_;
  std::array<Slot<Endpoint>, 6> initiators_;
  std::array<Slot<Endpoint>, 6> responders_;
};

}  // namespace iwarp::spinner
