// One captured TCP connection.
#pragma once

#include <optional>

#include "tools/explain/captures/side.hpp"

namespace iwarp::tools::captures {

class Flow {
 public:
  Flow(const Packet& first, ReassemblyBudget& budget);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  // False if the packet begins another connection between the same ports.
  bool owns(const Packet& packet) const;
  void add(const Packet& packet);
  void add(const Unreachable& message);
  // No more packets will come.
  void finish();

  const Side& side(Role role) const;
  const Sent& sent_by(Role role) const { return side(role).sent(); }
  std::uint16_t port() const { return side(Role::responder).address().port; }
  Timestamp first_seen() const { return first_seen_; }
  Timestamp last_seen() const { return last_seen_; }
  // Unless the destination was heard from afterwards.
  const std::optional<Unreachable>& unreachable() const { return unreachable_; }

  // Without a SYN or an MPA frame, the side with the lower port is taken for the responder.
  bool shows_roles() const { return shown_initiator() != nullptr; }
  bool shows_fpdus() const { return first_.shows_fpdus() || second_.shows_fpdus(); }
  bool speaks_iwarp(Role role) const { return sent_by(role).opening.key() || shows_fpdus(); }
  // The side's SYN was sent again and again. Whether it was answered is not asked.
  bool repeated_syn(Role role) const;
  // Once finished: the responder sent no data, and refused, cut off or never answered the attempt.
  bool was_turned_away() const;

 private:
  const Side* shown_initiator() const;

  Side first_;  // the sender of the first packet
  Side second_;
  const Side* opener_ = nullptr;  // the initiator, as a SYN or SYN-ACK shows it
  Timestamp first_seen_;
  Timestamp last_seen_;
  std::optional<Unreachable> unreachable_;
};

}  // namespace iwarp::tools::captures
