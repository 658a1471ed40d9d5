// What is known of one end's queue pair, and of InfiniBand's connection manager. It is in verbs'
// terms and holds no packet, so that a capture and a trace can both fill it in.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/explain/evidence/process.hpp"
#include "trace/message_counts.hpp"

namespace iwarp::tools {

enum class Transport : std::uint8_t { iwarp, roce, infiniband };
enum class Service : std::uint8_t { rc, uc, ud, xrc };
enum class Operation : std::uint8_t { send, write, read, atomic, flush };

const char* name_of(Transport transport);  // as JSON has it
const char* name_of(Service service);
const char* name_of(Operation operation);

// Packet sequence numbers have 24 bits, and wrap.
constexpr std::uint32_t psn_of(std::int64_t count) {
  return static_cast<std::uint32_t>(count & 0xFFFFFF);
}
// Negative if `to` is the earlier.
constexpr std::int64_t psn_distance(std::int64_t from, std::int64_t to) {
  return std::int64_t{psn_of(to - from + 0x800000)} - 0x800000;
}

struct PsnRange {
  std::uint32_t first = 0;
  std::int64_t count = 0;

  std::uint32_t next() const { return psn_of(first + count); }
  // Whether it is in the range, or at most `slack` outside.
  bool has(std::int64_t psn, std::int64_t slack = 0) const {
    return psn_of(psn - first + slack) < count + 2 * slack;
  }
};

struct WorkRequest {
  Operation operation = Operation::send;
  std::optional<std::uint64_t> length;
  std::optional<std::uint32_t> rkey;
  std::optional<std::uint64_t> address;
};

// The request that a send queue did not get past.
struct Stall {
  // What came back. The later ones say more.
  enum class Answer : std::uint8_t {
    not_recorded,
    none,
    sequence_nak,  // for this very packet
    other_psn,     // for a packet that was never sent
    ack,           // and yet it was sent again
    rnr_nak,
    invalid_request,
    access_error,
    operational_error,
  };

  // Chance may take a packet twice in a row, and then the capture may end.
  static constexpr std::uint64_t kTriesThatFail = 4;

  Answer answer = Answer::none;
  bool is_final = false;  // the request has failed; otherwise it may yet get through
  std::optional<WorkRequest> request;
  std::uint32_t psn = 0;
  std::uint32_t answered_psn = 0;
  std::uint64_t tries = 1;
  std::chrono::nanoseconds lasted{};
  // The payload of its packets or of its answer's, unless as much is known to have got through.
  std::optional<std::uint32_t> unproven_size;
};

// The end's own requests, and what became of them.
struct SendQueueFacts {
  std::optional<PsnRange> psns;
  std::uint64_t first_packet = 0;  // a hash, which is alike in all captures of it
  std::optional<std::uint32_t> acknowledged;

  trace::MessageCounts messages;  // each once, with the responses to its Reads
  std::uint64_t atomics = 0;
  std::uint64_t packets = 0;
  std::uint64_t retransmitted = 0;  // the responses to its Reads included
  std::uint64_t not_recorded = 0;   // packets between those that were
  std::uint64_t sequence_naks = 0;
  std::uint64_t rnr_naks = 0;
  std::optional<Stall> stall;
};

struct QueuePairFacts {
  std::string host;  // an IP address, a GID or "LID 5"
  Service service = Service::rc;
  std::optional<std::uint32_t> number;
  std::optional<std::uint32_t> path_mtu;
  std::optional<int> retry_cnt;
  std::optional<int> rnr_retry;

  SendQueueFacts sent;
  std::uint64_t ecn_marks = 0;  // on what it sent
  std::uint64_t cnps = 0;       // that it received
  // What ICMP said of its host's packets to the peer's.
  std::optional<std::uint32_t> reported_mtu;
  bool reported_unreachable = false;
  // The peer answers packets of this host, and yet the input has none.
  bool is_left_out = false;
};

// In the order of their attribute IDs.
enum class CmMessage : std::uint8_t { req, mra, rej, rep, rtu, dreq, drep };
const char* name_of(CmMessage message);
// Such as "invalid service ID".
const char* name_of_reject_reason(int reason);

// The messages that one end's connection manager sent.
struct CmFacts {
  struct Sent {
    std::uint64_t count = 0;
    Timestamp first{};
    Timestamp last{};
  };

  std::optional<std::uint32_t> id;
  std::array<Sent, 7> messages;
  std::uint64_t first_packet = 0;  // as of a send queue
  std::optional<int> reject_reason;
  // The application's, without the zeros that pad it: in its REJ, or else its REQ or REP.
  std::vector<std::byte> private_data;

  Sent& sent(CmMessage message) { return messages.at(static_cast<std::size_t>(message)); }
  const Sent& sent(CmMessage message) const {
    return messages.at(static_cast<std::size_t>(message));
  }
  bool has_sent(CmMessage message) const { return sent(message).count != 0; }
};

// "192.0.2.2 QP 0x63", for an end that has no port.
std::string address_of(const QueuePairFacts& queue_pair);
// Such an address without its queue pair, and any other as it is.
std::string without_queue_pair(const std::string& address);

}  // namespace iwarp::tools
