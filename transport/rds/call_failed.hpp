// A failed call, with its name for the trace.
#pragma once

#include <cerrno>
#include <system_error>

namespace iwarp::rds {

class CallFailed : public std::system_error {
 public:
  CallFailed(const char* call, int error)
      : std::system_error{error, std::generic_category(), call}, call_{call} {}
  const char* call() const { return call_; }

 private:
  const char* call_;
};

// For calls that fail with a negative number or a null pointer, and set errno.
inline int must(int result, const char* call) {
  if (result < 0) throw CallFailed{call, errno};
  return result;
}

template <typename Object>
Object* must(Object* object, const char* call) {
  if (object == nullptr) throw CallFailed{call, errno};
  return object;
}

// For verbs that return the error's number.
inline void must_be_zero(int error, const char* call) {
  if (error != 0) throw CallFailed{call, error > 0 ? error : errno};
}

}  // namespace iwarp::rds
