#include "tools/explain/evidence/process.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "tools/common/words.hpp"

namespace iwarp::tools {

std::string FailedVerb::text() const {
  std::string words =
      fmt::format("{} failed with {}", verb.empty() ? "A verb" : verb, error_text(error));
  if (reason.empty()) return words;
  return fmt::format("{}: {}{}", words, error == EOPNOTSUPP ? "the software device lacks " : "",
                     reason);
}

}  // namespace iwarp::tools
