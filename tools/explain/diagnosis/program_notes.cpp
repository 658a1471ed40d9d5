#include "tools/explain/diagnosis/program_notes.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

namespace iwarp::tools {

void add_program_notes(Report& report, std::vector<ProgramNote> notes) {
  std::set<std::pair<const Process*, std::string_view>> shown;
  for (const Connection& connection : report.connections) {
    for (const End* end : connection.ends()) {
      for (const std::string& text : end->notes) shown.emplace(end->process.get(), text);
    }
  }
  std::erase_if(notes, [&](const ProgramNote& note) {
    return !note.failed && shown.contains({note.process.get(), note.text});
  });
  std::ranges::stable_partition(notes, &ProgramNote::failed);
  report.notes = std::move(notes);
}

}  // namespace iwarp::tools
