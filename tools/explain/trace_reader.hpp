// Finding LTTng traces and reading them through libbabeltrace2.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>

#include "tools/explain/event.hpp"

namespace iwarp::tools {

// The CTF directories at or below `path`. Throws, naming the cause, if there is none.
std::set<std::filesystem::path> find_traces(const std::filesystem::path& path);

// What the tracer says it had to drop.
struct Losses {
  std::uint64_t events = 0;
  std::uint64_t packets = 0;  // each held an unknown number of events
};

class DamagedTrace : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

using EventHandler = std::function<void(const Event&)>;

// Delivers the events in order of time, and adds to `losses`. Throws DamagedTrace after delivering
// what comes before the damage.
void read_trace(const std::filesystem::path& trace, const EventHandler& handle, Losses& losses);

}  // namespace iwarp::tools
