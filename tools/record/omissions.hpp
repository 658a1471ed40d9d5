// What a trace lacks. It is said at once, and kept in the working directory for `iwarp explain`.
#pragma once

#include <filesystem>
#include <string>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {

class Omissions {
 public:
  // Marks the trace as incomplete, and opens the socket in `home` on which processes report.
  explicit Omissions(const std::filesystem::path& home);

  void add(const std::string& sentence);

  // Readable when a process has reported that it is not recorded.
  int reports() const { return reports_.get(); }
  void take_reports();

  // Removes the mark if nothing is lacking.
  void conclude();

 private:
  Descriptor reports_;
  Descriptor mark_;
  bool is_whole_ = true;
  int unrecorded_processes_ = 0;
};

}  // namespace iwarp::tools
