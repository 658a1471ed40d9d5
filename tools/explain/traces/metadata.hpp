// A trace's metadata, as far as it must be understood before libbabeltrace2 is given the trace.
#pragma once

#include <filesystem>
#include <string>

namespace iwarp::tools {

// The two integers that take the place of the procname context; see Metadata::for_decoding().
inline constexpr const char* kProcnameHalves[] = {"procname_start", "procname_end"};

struct Metadata {
  std::string text;        // TSDL or JSON, up to the last whole declaration
  bool cut_short = false;  // on which libbabeltrace2 2.0 would loop for ever

  // Throws std::system_error.
  static Metadata read(const std::filesystem::path& file);

  bool is_ctf() const;
  bool is_ctf_2() const;
  bool declares_events() const;
  bool is_of_a_kernel() const;
  // Whether its packets begin as stream_file.hpp expects.
  bool has_lttng_packets() const;
  // What the chunks and snapshots of one trace have in common, or empty.
  std::string uuid() const;

  // Describes the same bytes, but the 17 characters of `procname` as integers. The library takes
  // as long over each character of an array as over an integer, and every event has them.
  std::string for_decoding() const;
};

}  // namespace iwarp::tools
