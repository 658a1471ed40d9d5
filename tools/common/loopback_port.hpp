#pragma once

#include <cstdint>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {

// A TCP port of 127.0.0.1 that nobody else is handed. It refuses connections until something
// listens on it, which a program that asks for it by number can still do.
class LoopbackPort {
 public:
  static constexpr const char* kHost = "127.0.0.1";

  LoopbackPort();

  std::uint16_t number() const { return number_; }
  // Finds out without connecting.
  bool has_listener() const;
  // From now on TCP connections succeed, and are never answered.
  void listen_silently() const;

 private:
  Descriptor socket_;
  std::uint16_t number_ = 0;
};

}  // namespace iwarp::tools
