// What two of our own ends tell each other. Each control message is an empty RDMA Write, whose STag
// and offset no receiver may check (RFC 5041 section 5.2): the STag is its kind, and the offset its
// value. docs/architecture.md has the protocol.
#pragma once

#include <cstdint>
#include <optional>

#include "transport/wire/ddp.hpp"

namespace iwarp::wire {

// An empty message's STag is not checked, but some adapters take 0 for a mistake.
inline constexpr Stag kUnusedStag{1};
// Both STags of the empty Read that gets an answer out of a peer that may be another stack.
inline constexpr Stag kProbeStag{0xC0};
// For a program's empty Write whose own STag is reserved.
inline constexpr Stag kSubstituteStag{2};
// In a greeting, or as the offset of a Write or Read RTR: "iwarp", then the protocol's version.
inline constexpr std::uint64_t kGreeting = 0x6977'6172'7000'0001;

struct Control {
  enum class Kind : std::uint8_t {
    greeting = 0xC1,
    acknowledgement,    // how many request messages have been carried out, modulo 2^32
    not_ready,          // a request waits for a receive; the value is min_rnr_timer
    ready,              // it has got one
    stopped,            // the queue pair has failed, and carries out nothing more
    immediate_follows,  // the next Write is one with immediate data
    // For shared memory, in this order. The first two are the initiator's.
    memory_socket,  // send it to the socket of this name
    memory_token,   // with this
    memory_sent,    // 1, or 0 for a refusal
    memory_mapped,  // likewise
    doorbell,       // look at it
  };

  Kind kind;
  std::uint64_t value = 0;

  static std::optional<Control> parse(const Segment& segment);
  SegmentHeader emit() const;
};

// Whether a program's empty message must not go out with this STag. No region of ours has one.
constexpr bool is_reserved(Stag stag) {
  return stag == kUnusedStag ||
         (stag >= kProbeStag && stag <= Stag{static_cast<unsigned>(Control::Kind::doorbell)});
}

// A control message, a probe or a probe's response: none is a message of the program's.
bool is_control(const Segment& segment);

}  // namespace iwarp::wire
