// The answers that one queue pair was sent, summed up without regard to its requests.
#pragma once

#include <optional>

#include "tools/explain/captures/infiniband/seen_psns.hpp"
#include "tools/explain/captures/infiniband/steps.hpp"

namespace iwarp::tools::captures::ib {

// NAKs of one kind for one PSN.
struct Naks {
  std::uint32_t psn = 0;
  std::uint8_t code = 0;
  std::uint64_t count = 0;
  Timestamp first{};
  Timestamp last{};
};

class Responses {
 public:
  // False if it is for a later queue pair with the same number.
  bool continues_with(const Packet& packet) const;
  void add(const Packet& packet);

  bool empty() const { return packets_ == 0; }
  // The highest PSN that an answer confirms, and when the first of them did.
  std::uint32_t acknowledged() const { return acknowledged_; }
  Timestamp acknowledged_at() const { return acknowledged_at_; }
  Timestamp last_time() const { return last_time_; }
  // Whether the snap length hides which are NAKs.
  bool is_cut_off() const { return is_cut_off_; }
  // Whether a Read Response had a packet as large as one of this length would.
  bool had_as_large(std::uint64_t length) const { return has_full_packet_ || largest_ >= length; }

  // The first NAK that ends a connection.
  const std::optional<Naks>& refusal() const { return refusal_; }
  // These two only while nothing has confirmed their PSN.
  const std::optional<Naks>& not_ready() const { return not_ready_; }
  const std::optional<Naks>& out_of_sequence() const { return out_of_sequence_; }
  std::uint64_t rnr_naks() const { return rnr_naks_; }

  const Steps& steps() const { return steps_; }
  void add_to(SendQueueFacts& facts) const;

 private:
  void add_read_response(const Packet& packet);
  void add_nak(const Packet& packet);
  void confirm(std::uint32_t psn, Timestamp time);

  Steps steps_;
  SeenPsns read_psns_;
  std::optional<Naks> refusal_;
  std::optional<Naks> not_ready_;
  std::optional<Naks> out_of_sequence_;
  std::optional<std::uint32_t> msn_;
  std::uint32_t acknowledged_ = 0;
  Timestamp acknowledged_at_{};
  Timestamp last_time_{};
  std::uint32_t largest_ = 0;
  bool has_full_packet_ = false;
  bool is_cut_off_ = false;

  std::uint64_t packets_ = 0;
  std::uint64_t read_responses_ = 0;
  std::uint64_t retransmitted_ = 0;
  std::uint64_t sequence_naks_ = 0;
  std::uint64_t rnr_naks_ = 0;
};

}  // namespace iwarp::tools::captures::ib
