// Real programs that go wrong in one way each. `provoke NAME` plays one under `iwarp run`.
#pragma once

#include <sys/time.h>

#include <map>
#include <string_view>

namespace iwarp::test {

using Scenes = std::map<std::string_view, void (*)()>;

// Both ends are rdma-core programs, and one of them makes a mistake.
Scenes program_scenes();
// One end is a plain TCP socket that says the wrong thing.
Scenes wire_scenes();
// Verbs alone: queue pairs that are connected by hand, and verbs that fail.
Scenes verbs_scenes();

struct Queues;
void make_too_deep_a_queue_pair(const Queues& queues);

// As a user would, once it is clear that the program is stuck.
inline void be_killed_in_a_while() {
  const itimerval timer{.it_value = {.tv_sec = 1, .tv_usec = 300'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace iwarp::test
