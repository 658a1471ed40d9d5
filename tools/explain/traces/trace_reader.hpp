// Finding LTTng traces and reading them through libbabeltrace2.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>

#include "tools/explain/evidence/evidence.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

// The CTF directories at or below `path`. Throws, naming the cause, if there is none.
std::set<std::filesystem::path> find_traces(const std::filesystem::path& path);

class DamagedTrace : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

using EventHandler = std::function<void(const Event&)>;

// Delivers the events in order of time, and adds to `gaps`. Throws DamagedTrace after delivering
// what comes before the damage.
void read_trace(const std::filesystem::path& trace, const EventHandler& handle, Gaps& gaps);

}  // namespace iwarp::tools
