// LTTng gives ordinary users as many private daemons as they like. Root and the members of the
// group `tracing` are sent to the system's daemon instead, which hears every program on the
// machine. So the recorder passes for an ordinary user; programs that run as root still find its
// daemon through LTTNG_HOME.
#pragma once

namespace iwarp::tools {

// While it lives, this process is nobody special to LTTng, and can write to its working directory.
class UnprivilegedIdentity {
 public:
  UnprivilegedIdentity();
  ~UnprivilegedIdentity();
  UnprivilegedIdentity(const UnprivilegedIdentity&) = delete;
  UnprivilegedIdentity& operator=(const UnprivilegedIdentity&) = delete;

 private:
  bool changed_owner_ = false;
};

}  // namespace iwarp::tools
