// The moments of both ends in one sequence, as a ladder diagram shows them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

struct Rung {
  enum class Kind : std::uint8_t { state, detail, trouble, arrow, repeat };

  std::chrono::nanoseconds elapsed{};  // since the connection began, by the initiator's clock
  Role role = Role::initiator;         // of an arrow, its sender
  Kind kind = Kind::detail;
  std::string text;
  std::string aside;
};

// In order of time, except that nothing arrives before it was sent. What one end sent and the other
// received is one arrow. A run of repeats is folded into a rung that counts them.
std::vector<Rung> ladder_of(const Connection& connection);

}  // namespace iwarp::tools
