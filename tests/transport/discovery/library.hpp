// A library that the test loads for itself.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace iwarp::test {

// It stays loaded.
inline void* load(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error{dlerror()};
  return handle;
}

// By dlvsym() if there is a version.
template <typename Function>
Function* function_in(void* handle, const char* name, const char* version = nullptr) {
  void* found = version != nullptr ? dlvsym(handle, name, version) : dlsym(handle, name);
  if (found == nullptr) throw std::runtime_error{std::string{"nothing defines "} + name};
  return reinterpret_cast<Function*>(found);
}

}  // namespace iwarp::test

#define IWARP_FUNCTION_IN(handle, name) ::iwarp::test::function_in<decltype(name)>(handle, #name)
