// A descriptor whose readability and writability can each be set at will.
#pragma once

#include "transport/rds/call_failed.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::rds {

class Readiness {
 public:
  // Writable and not readable. Throws CallFailed.
  Readiness();

  int fd() const { return shown_.get(); }
  void set(bool readable, bool writable);

 private:
  // The two ends of a socket pair. Bytes in one direction make the shown end readable, and a full
  // buffer in the other keeps it from being writable.
  Descriptor shown_;
  Descriptor hidden_;
  bool readable_ = false;
  bool writable_ = true;
};

}  // namespace iwarp::rds
