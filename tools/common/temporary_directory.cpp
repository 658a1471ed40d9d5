#include "tools/common/temporary_directory.hpp"

#include <cstdlib>

#include "tools/common/environment.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

std::string make_in(const std::string& parent, const std::string& prefix, const char* advice) {
  std::string name = parent + '/' + prefix + "-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw_error(errno, "cannot make a directory in " + parent + advice);
  }
  return name;
}

}  // namespace

std::filesystem::path make_temporary_directory(const std::string& prefix,
                                               const std::string& parent) {
  return make_in(parent, prefix, "");
}

std::filesystem::path make_temporary_directory(const std::string& prefix) {
  const std::string chosen = environment_variable("TMPDIR");
  return make_in(chosen.empty() ? "/tmp" : chosen, prefix, " (TMPDIR chooses another)");
}

}  // namespace iwarp::tools
