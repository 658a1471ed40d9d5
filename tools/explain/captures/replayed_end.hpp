// A node of the connection manager that stands for one side of a captured connection. The node's
// commands are dropped: what the side sent is known from the capture.
#pragma once

#include "cm/node.hpp"
#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools::captures {

// When a step was taken, and whether the capture lacks the packet that would show it.
struct When {
  Timestamp time{};
  bool inferred = false;
};

class ReplayedEnd {
 public:
  ReplayedEnd(End& end, const cm::Settings& settings) : end_{end}, node_{settings} {}

  void handle(cm::Input input, When when);
  // What is no valid MPA frame is recorded as a bad one.
  void handle_data(Bytes bytes, When when);
  void handle_link_error(int error, When when);
  // The side sent a FIN or an RST, from which its application's input follows.
  void send_fin(When when);
  void send_reset(When when);
  // Records the outcome as unknown.
  void lose_track(Timestamp time, const char* reason);

  cm::State state() const { return node_.state(); }
  End& end() { return end_; }

 private:
  void record(const cm::Step& step, When when);
  bool has_timed_out(Timestamp now) const;

  End& end_;
  cm::Node node_;
  const char* close_reason_ = nullptr;  // the reason, while a FIN or an RST of its own is handled
};

}  // namespace iwarp::tools::captures
