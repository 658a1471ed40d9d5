// Sorts the events of traces into the ends of connections.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/explain/end.hpp"
#include "tools/explain/event.hpp"

namespace iwarp::tools {

class EndCollector {
 public:
  // Events of one node must come in order of time. Unknown events are passed over.
  void add(const Event& event);
  std::vector<End> finish() &&;

 private:
  // Node numbers are unique only within a process.
  struct Key {
    std::string trace;
    std::string process;
    std::int64_t node = 0;

    auto operator<=>(const Key&) const = default;
  };

  std::string describe_process(const Event& event);
  End& end_of(const Event& event);

  std::vector<End> ends_;
  std::map<Key, std::size_t> latest_;
  std::map<Key, std::string> process_names_;  // with a node of 0
};

}  // namespace iwarp::tools
