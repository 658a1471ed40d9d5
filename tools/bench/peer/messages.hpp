// Small messages over a station, the same for the verbs interface and the C++ API.
#pragma once

#include <sys/epoll.h>

#include <cstdint>

#include "tools/bench/peer/works.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {

// Of both queues of the connection that carries messages. All its receives are kept posted.
inline constexpr int kQueueDepth = 128;
inline constexpr int kLongestBatch = 16;

// How a station waits for a completion.
enum class Waiting : std::uint8_t { polling, blocking, epoll };
enum class Completed : std::uint8_t { send, receive };

class Epoll {
 public:
  void add(int fd) const {
    epoll_event event{.events = EPOLLIN};
    checked(::epoll_ctl(set_.get(), EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }
  void wait() const {
    epoll_event event;
    checked(::epoll_wait(set_.get(), &event, 1, -1), "epoll_wait");
  }

 private:
  Descriptor set_{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
};

template <typename AnyStation>
class Messages {
 public:
  Messages(AnyStation& station, const Part& part) : station_{station}, is_server_{part.is_server} {
    station_.open_for_messages();
  }

  // One round trip.
  void exchange() {
    if (!is_server_) station_.post_sends(1);
    await(receives_done_, 1);
    station_.post_receives(1);
    if (is_server_) station_.post_sends(1);
    await(sends_done_, 1);
  }

  // From the client to the server, with half a queue outstanding.
  void stream(int batches, int batch) {
    int outstanding = 0;
    while (batches-- > 0) {
      if (is_server_) {
        await(receives_done_, batch);
        station_.post_receives(batch);
        continue;
      }
      station_.post_sends(batch);
      outstanding += batch;
      if (outstanding < kQueueDepth / 2) continue;
      await(sends_done_, batch);
      outstanding -= batch;
    }
    await(sends_done_, outstanding);
  }

 private:
  void await(int& unclaimed, int count) {
    while (unclaimed < count)
      ++(station_.next_completion() == Completed::receive ? receives_done_ : sends_done_);
    unclaimed -= count;
  }

  AnyStation& station_;
  bool is_server_;
  int sends_done_ = 0;
  int receives_done_ = 0;
};

}  // namespace iwarp::tools::bench
