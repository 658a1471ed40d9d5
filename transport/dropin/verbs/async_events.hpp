// Asynchronous events: what befalls a queue outside any one request.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "transport/dropin/event_queue.hpp"

namespace iwarp::dropin {

// An object may be destroyed only when the program has acknowledged the events that name it.
class Acknowledgements {
 public:
  void delivered() { ++owed_; }
  void acknowledged(unsigned count);
  // Some programs acknowledge more than they got.
  void wait_for_all(const char* call);

 private:
  std::atomic<std::int32_t> owed_{0};  // modulo 2^32, as in libibverbs
};

class EventSource;

// A context's. An object's events are withdrawn without a search, since there may be one for each
// of many thousand queue pairs.
class AsyncEvents : public Readiness {
 public:
  // `source` is null for an event about the port or the device.
  void push(const ibv_async_event& event, EventSource* source);
  std::optional<ibv_async_event> pop();
  void withdraw(EventSource& source);

 private:
  std::map<std::uint64_t, std::pair<ibv_async_event, EventSource*>> events_;  // by serial number
  std::uint64_t pushed_ = 0;
};

// Where one object's asynchronous events go. It may outlive its context.
class EventSource {
 public:
  explicit EventSource(ibv_context* context);

  void raise(const ibv_async_event& event) { queue_->push(event, this); }
  // Withdraws what the program has not taken, and waits for it to acknowledge the rest.
  void retire(const char* call);

  Acknowledgements acknowledgements;

 private:
  friend class AsyncEvents;

  std::shared_ptr<AsyncEvents> queue_;
  std::vector<std::uint64_t> queued_;  // under the queue's lock
};

}  // namespace iwarp::dropin
