// The requests that one queue pair sent, summed up without regard to their answers.
#pragma once

#include <array>
#include <optional>

#include "tools/explain/captures/infiniband/seen_psns.hpp"
#include "tools/explain/captures/infiniband/steps.hpp"

namespace iwarp::tools::captures::ib {

// The packet to which the sender last went back.
struct Retries {
  std::uint32_t psn = 0;
  WorkRequest request;
  std::uint32_t size = 0;
  bool begins_message = false;

  std::uint64_t tries = 1;
  Timestamp since{};
  std::chrono::nanoseconds first_interval{};
  std::array<Timestamp, 3> latest{};  // the newest first
  bool had_new_packets_between = false;

  std::chrono::nanoseconds interval() const { return latest[0] - latest[1]; }
};

class Requests {
 public:
  // False if it is of a later queue pair with the same number.
  bool continues_with(const Packet& packet) const;
  // True if it was sent before.
  bool add(const Packet& packet);

  bool empty() const { return facts_.packets == 0; }
  PsnRange psns() const { return seen_.range(); }
  Timestamp first_time() const { return first_time_; }
  Timestamp last_time() const { return last_time_; }
  Timestamp last_new_time() const { return last_new_time_; }
  const std::optional<Retries>& retries() const { return retries_; }
  // Whether a packet of at least this size came before this one.
  bool had_as_large(std::uint32_t size, std::uint32_t before) const;
  const Steps& steps() const { return steps_; }
  SendQueueFacts facts() const;

 private:
  struct Read {
    std::uint32_t psn;
    WorkRequest request;
  };

  bool is_new(const Packet& packet);
  std::int64_t psns_of_last_read(std::int64_t distance);
  void add_new(const Packet& packet);
  void note_retry(const Packet& packet);

  SendQueueFacts facts_;
  SeenPsns seen_;
  Steps steps_;
  std::optional<Retries> retries_;
  std::optional<Read> last_read_;  // if no later request has come
  std::int64_t least_mtu_ = 256;

  std::uint32_t first_psn_ = 0;
  std::uint64_t first_content_ = 0;
  std::uint32_t last_psn_ = 0;
  bool last_was_new_ = false;
  std::uint32_t largest_ = 0;
  std::int64_t largest_at_ = 0;  // counted from the first PSN
  Timestamp first_time_{};
  Timestamp last_time_{};
  Timestamp last_new_time_{};
};

}  // namespace iwarp::tools::captures::ib
