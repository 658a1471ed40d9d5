// Everything that a node knows about one peer, across connections. Frames go in and come out as
// bytes; there is no verb, thread or clock.
//
// On each connection the initiator speaks first, as iWARP demands. Both sides begin with their
// congestion map, and send no message before they have the other's.
#pragma once

#include <optional>

#include "transport/rds/protocol/credits.hpp"
#include "transport/rds/protocol/greeting.hpp"
#include "transport/rds/protocol/header.hpp"
#include "transport/rds/protocol/outbox.hpp"

namespace iwarp::rds {

enum class Role : std::uint8_t { initiator, responder };

// What a peer can do wrong. Each ends the connection.
enum class Violation : std::uint8_t {
  bad_version,
  bad_checksum,
  bad_length,
  bad_sequence,
  bad_ack,
  bad_credits,
  changed_header,
  early_frame,
  overdraft,
};

const char* name_of(Role role);
const char* name_of(Violation violation);

class Session {
 public:
  using Verdict = std::optional<Violation>;

  // What happened when the connection came up.
  struct Resumption {
    bool peer_restarted = false;
    std::size_t in_doubt = 0;
    std::size_t resent = 0;
  };

  // `incarnation` should be random.
  Session(Host& host, const Address& peer, std::uint32_t incarnation)
      : host_{host}, peer_{peer}, incarnation_{incarnation} {}

  // Connecting. `receives` are posted, and any earlier connection is gone.
  Greeting request(std::uint32_t receives);
  Greeting accept(const Greeting& request, std::uint32_t receives);
  [[nodiscard]] Verdict accepted(Bytes reply, std::uint32_t receives);
  void disconnected();
  // Whether the peer gave this request up when it agreed to the present connection.
  bool is_withdrawn(const Greeting& request) const;

  // A frame has arrived. After a violation the connection must be ended.
  [[nodiscard]] Verdict receive(Bytes frame);
  void reposted(std::uint32_t receives) { link_->credits.reposted(receives); }
  // Writes the next frame, of up to kMaxFrameSize bytes, and returns its size. 0 if there is none.
  std::size_t emit(MutableBytes frame);

  // The port must have room, and `to` must not be congested.
  void send(Port& from, std::uint16_t to, Bytes message);
  std::size_t cancel(const Port& from, std::optional<std::uint16_t> to);
  // For a port that is about to be unbound: its messages are still sent.
  void orphan(const Port& from) { outbox_.orphan(from); }
  std::size_t cancel_orphans();
  // For a node that cannot wait for a congested port: the port's overdraft takes what was held.
  void use_overdraft(bool uses) { outbox_.use_overdraft(uses); }
  // Asks the peer to acknowledge all that is queued, without its usual delay.
  void demand_ack() { wants_ack_ = true; }
  // Each of these makes a frame leave: with the ack, with a demand for an answer, and the last.
  void acknowledge_now();
  void probe();
  void say_goodbye();
  // For a peer that is taken to be gone.
  void forget_congestion() { outbox_.forget_congestion(); }

  bool is_up() const { return link_ && link_->resumption; }
  const Resumption& resumption() const { return *link_->resumption; }
  bool owes_ack() const { return is_up() && link_->last_ack_sent != last_received_; }
  // Whether the peer's silence would be a failure.
  bool awaits_peer() const;
  bool has_heard_goodbye() const { return link_ && link_->has_heard_goodbye; }
  // Whether a message has been delivered or acknowledged over this connection.
  bool has_progressed() const { return link_ && link_->has_progressed; }
  bool has_messages() const { return outbox_.has_messages(); }
  std::size_t message_count() const { return outbox_.message_count(); }
  bool has_orphans() const { return outbox_.has_orphans(); }
  bool has_unsent() const { return outbox_.has_unsent() || outbox_.is_within_a_message(); }
  bool is_congested(std::uint16_t port) const { return outbox_.congestion().has(port); }

  std::uint64_t last_acknowledged() const { return outbox_.last_acknowledged(); }
  std::uint64_t next_tx() const { return outbox_.last_sent() + 1; }
  std::uint64_t next_rx() const { return last_received_ + 1; }
  void describe_queues(Snapshot& snapshot) const { outbox_.describe(peer_, snapshot); }

 private:
  // A message of which some fragments have arrived.
  struct Arrival {
    Header header;
    Payload payload;
    std::size_t size = 0;
  };

  // What lasts only as long as one connection.
  struct Link {
    Greeting theirs;
    Credits credits;
    std::optional<Resumption> resumption;

    std::optional<Arrival> arrival;
    bool has_their_map = false;
    bool has_heard_goodbye = false;
    bool has_progressed = false;

    std::size_t sent_of_message = 0;
    std::uint64_t map_version_sent = 0;
    std::uint64_t last_ack_sent = 0;
    std::uint64_t last_demand = 0;  // the sequence number whose ack was asked for
    bool must_ack = false;
    bool must_probe = false;
    bool must_say_goodbye = false;
    bool has_said_goodbye = false;
  };

  // session.cpp
  Greeting greeting(std::uint32_t receives) const;
  Verdict resume(std::uint32_t their_incarnation, std::uint64_t ack);
  std::size_t start_over();

  // session_input.cpp
  Verdict counted(Verdict verdict);
  Verdict take_frame(Bytes frame);
  Verdict take_ack_and_credits(const Header& header);
  Verdict take_map(const Header& header, Bytes map);
  Verdict take_fragment(const Header& header, Bytes fragment);
  Verdict take_message(const Header& header, Payload payload);

  // session_output.cpp
  struct Frame {
    Header header;
    Bytes fragment;
    bool ends_message = false;
  };
  std::optional<Frame> next_frame();
  Frame map_frame();
  Frame message_frame(const Outbox::Message& message);
  std::optional<Frame> bare_frame();
  bool should_demand_ack(const Outbox::Message& message) const;

  Host& host_;
  Address peer_;
  std::uint32_t incarnation_;
  std::optional<std::uint32_t> their_incarnation_;
  std::uint8_t attempt_ = 0;

  Outbox outbox_;
  bool wants_ack_ = false;
  std::uint64_t last_received_ = 0;
  std::optional<Link> link_;
};

}  // namespace iwarp::rds
