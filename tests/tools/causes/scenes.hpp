// Real programs that go wrong in one way each. `provoke NAME` plays one under `iwarp run`.
#pragma once

#include <map>
#include <string_view>

namespace iwarp::test {

using Scenes = std::map<std::string_view, void (*)()>;

// Both ends are rdma-core programs, and one of them makes a mistake.
Scenes program_scenes();
// One end is a plain TCP socket that says the wrong thing.
Scenes wire_scenes();

}  // namespace iwarp::test
