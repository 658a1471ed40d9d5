// Reading what babeltrace2 prints.
#pragma once

#include <stdexcept>
#include <string>

namespace iwarp::test {

// The value in `name = value`, without quotes. Throws if the line has no such field.
inline std::string field_of(const std::string& line, const std::string& name) {
  const std::string label = ' ' + name + " = ";
  const std::size_t found = line.find(label);
  if (found == std::string::npos) throw std::runtime_error{"no " + name + " in " + line};
  const std::size_t start = line.find_first_not_of('"', found + label.size());
  return line.substr(start, line.find_first_of("\", ", start) - start);
}

}  // namespace iwarp::test
