// Functions that the installed headers may not declare.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace iwarp::test {

// By default, the one that a program which was linked against it would get.
template <typename Function>
Function* look_up(const char* name, void* library = RTLD_DEFAULT) {
  void* found = dlsym(library, name);
  if (found == nullptr) throw std::runtime_error{std::string{"nothing defines "} + name};
  return reinterpret_cast<Function*>(found);
}

}  // namespace iwarp::test
