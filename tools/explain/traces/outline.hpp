// What we need to know of a trace's metadata, from either of its languages: CTF 1.8's TSDL, and
// CTF 2's sequence of JSON fragments. What is missing or malformed is left empty.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace iwarp::tools {

// RFC 7464: it begins each JSON fragment.
inline constexpr char kFragmentSeparator = '\x1e';

struct Outline {
  std::string uuid;
  std::string domain;
  std::string tracer;
  // The names of their fields, in order.
  std::vector<std::string> packet_header;
  std::vector<std::string> packet_context;
  bool declares_events = false;
};

Outline outline_of_tsdl(std::string_view text);
Outline outline_of_json(std::string_view text);

// Up to the end of the last whole declaration.
std::size_t whole_length_of_tsdl(std::string_view text);
std::size_t whole_length_of_json(std::string_view text);

}  // namespace iwarp::tools
