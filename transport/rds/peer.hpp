// Keeps a session supplied with a connection: makes one when it is needed, ends it when anything
// fails, and tries again. Used under the node's lock, by whichever thread has that.
#pragma once

#include <unordered_map>

#include "trace/rds_events.hpp"
#include "transport/rds/protocol/policy.hpp"
#include "transport/rds/rdma/connection.hpp"
#include "transport/rds/rdma/fabric.hpp"

namespace iwarp::rds {

class Peer {
 public:
  using Cause = trace::rds::Cause;

  // What the peers of a node share.
  struct NodeParts {
    Host& host;
    Fabric& fabric;
    Alarm& alarm;
    std::function<void()> free_memory;  // has an idle peer hang up
    std::unordered_map<Connection::Number, Peer*> by_connection;
  };

  // An rdma_connect for the caller to make, without the lock since it may block.
  struct Call {
    std::shared_ptr<Connection> connection;
    Greeting request;
  };

  Peer(NodeParts& node_parts, const Address& address);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  Session& session() { return session_; }
  const Session& session() const { return session_; }
  // After anything that may have given the session something to send.
  void advance();

  // Nothing if the request should be accepted.
  std::optional<Rejection> check_request(const Greeting& request);
  void accept(CmId id, Connection::Number number, const Greeting& request);
  [[nodiscard]] std::optional<Call> on_event(const CmEvent& event);
  // advance() must follow, once the batch is through.
  void on_completion(const ibv_wc& completion);
  void on_time(Time now);
  // Ends the connection, if there is one, and plans the next.
  void drop(const Cause& cause);
  void drop(const CallFailed& failure);
  // What it was waiting for may have come back.
  void retry_now();
  // Goes on sending the messages of a port that is about to be unbound.
  void take_over(const Port& port);
  // For a node that is closing. While on, all messages are sent as soon as they can be.
  void set_draining(bool is_on);
  // Whether all are acknowledged, or the peer has stopped making progress.
  bool is_drained() const { return drain_ != Drain::on || !session_.has_messages(); }
  // For good. The peer is told, and hangs up.
  void leave(const char* reason);
  // Gives up the connection as leave() does, until there is something to send either way.
  void hang_up();

  bool can_hang_up() const;
  bool can_be_forgotten(Time now) const;
  // Lower for one whose loss costs less.
  std::pair<bool, Time> worth() const { return {times_up_ != 0, last_active_}; }
  void describe(Snapshot& snapshot) const;

 private:
  enum class State : std::uint8_t { down, connecting, accepting, up };
  enum class Drain : std::uint8_t { off, on, given_up };

  void start_connecting();
  void adopt(CmId id, Connection::Number number, Role role);
  std::uint32_t create_queues();
  std::optional<Call> react(const CmEvent& event);
  void on_rejection(const CmEvent& event);
  void on_frame(Bytes frame);
  void on_failed_completion(const ibv_wc& completion);
  void come_up();
  void exchange_frames();
  void check_for_life();
  void expect_progress();
  void notice_progress();
  void on_no_progress();
  void drop(Violation violation);
  void end_connection(const Cause& cause);
  void plan_retry(std::chrono::microseconds at_least = {});
  void plan_check();
  // Unless it is running.
  void start_timer(Time& timer, Clock::duration delay);
  trace::RdsTraceId trace_id() const;

  NodeParts& node_;
  Address address_;
  Session session_;
  BackOff back_off_;

  State state_ = State::down;
  Role role_ = Role::initiator;
  std::shared_ptr<Connection> connection_;
  const char* leaving_because_ = nullptr;
  bool is_hanging_up_ = false;
  RingShare::Size ring_size_ = RingShare::Size::usual;
  std::uint64_t times_up_ = 0;
  Time up_since_;
  Time last_active_ = Clock::now();
  bool has_heard_ = false;  // since the last check
  unsigned silent_checks_ = 0;
  Drain drain_ = Drain::off;
  // The last ack, and when it came. Kept only while `progress_by_` runs.
  std::uint64_t progressed_to_ = 0;
  Time progressed_at_;

  Time retry_at_ = kNever;
  Time ack_at_ = kNever;
  Time check_at_ = kNever;
  Time flushed_until_ = kNever;
  Time progress_by_ = kNever;
};

}  // namespace iwarp::rds
