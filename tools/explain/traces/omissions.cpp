#include "tools/explain/traces/omissions.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <tuple>

#include "tools/common/incomplete_mark.hpp"
#include "tools/common/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// A user who has just ended a daemon must not have to wait for its recorder by hand.
constexpr std::chrono::seconds kTimeToEndRecording{3};

std::set<std::filesystem::path> marks_above(std::span<const StoredTrace> traces) {
  std::set<std::filesystem::path> marks;
  for (const StoredTrace& trace : traces) {
    for (auto at = trace.directories.front(); at.has_relative_path(); at = at.parent_path()) {
      std::error_code ignored;
      if (is_regular_file(at / kIncompleteMark, ignored)) marks.insert(at / kIncompleteMark);
    }
  }
  return marks;
}

bool is_being_recorded(const std::filesystem::path& mark) {
  const Descriptor file{open(mark.c_str(), O_RDONLY | O_CLOEXEC)};
  return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

std::string reasons_in(const std::filesystem::path& mark) {
  std::string reasons = is_being_recorded(mark) ? "it is still being recorded" : "";
  std::ifstream file{mark};
  for (std::string line; std::getline(file, line);) reasons += (reasons.empty() ? "" : "; ") + line;
  return reasons.empty() ? "its recording did not finish" : reasons;
}

}  // namespace

std::vector<std::string> omissions_of(std::span<const StoredTrace> traces) {
  const auto marks = marks_above(traces);
  std::ignore = wait_until([&] { return std::ranges::none_of(marks, is_being_recorded); },
                           kTimeToEndRecording);
  std::vector<std::string> sentences;
  for (const std::filesystem::path& mark : marks) {
    const std::string reasons = reasons_in(mark);
    if (exists(mark))
      sentences.push_back(
          fmt::format("{} is incomplete: {}", mark.parent_path().string(), reasons));
  }
  return sentences;
}

}  // namespace iwarp::tools
