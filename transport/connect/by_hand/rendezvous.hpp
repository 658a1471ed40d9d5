// Connects queue pairs that name each other in ibv_modify_qp(). The one with the lower address
// opens an ordinary MPA connection to the other's process, and introduces itself in the request.
// That is answered when the other gets to RTR, however late.
//
// A request that has waited for its retry time asks the peer's process how its queue pair is doing.
// Only the answer can fail it, so a process that is stopped is waited for.
//
// Any thread may call it. Its lock is taken before a connection's.
#pragma once

#include <infiniband/verbs.h>

#include <memory>
#include <mutex>
#include <unordered_map>

#include "transport/connect/by_hand/identity.hpp"
#include "transport/connect/listener.hpp"

namespace iwarp::connect {

class Rendezvous final : public progress::Watcher, public std::enable_shared_from_this<Rendezvous> {
 public:
  // Reserves a TCP port, on which nothing listens yet.
  Rendezvous(core::Device& device, Settings settings, const Address& address);

  const Identity& identity() const { return identity_; }
  bool is_inherited() const { return generation_ != fork_generation(); }
  // Listening early spares a peer that gets to RTR first from being refused. Never throws.
  void expect_calls();
  void close();

  // As QueuePair::modify(), for a change that names a peer. Changes nothing if it throws.
  void connect(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask);
  // Once the queue pair has been reset or destroyed.
  void forget(std::uint32_t queue_pair);

  void service(bool hung_up) override;
  void wind_down(bool /*last_call*/) override { close(); }

 private:
  using Channel = channels::IwarpChannel;

  // A queue pair that has named its peer.
  struct Side {
    Identity peer;
    std::uint32_t peer_queue_pair = 0;
    std::shared_ptr<Channel> channel;
    std::shared_ptr<Connection> connection;  // null while it waits to be called
    std::shared_ptr<Connection> inquiry;
  };
  // A request from a process that is allowed in.
  struct Caller {
    std::shared_ptr<Connection> connection;
    Introduction introduction;
    bool is_same_user = false;

    bool is_named_by(const Side& side) const;
  };

  void listen();
  Identity peer_at(const ibv_ah_attr& address) const;
  std::shared_ptr<Connection> prepare_call(const Identity& peer, bool is_inquiry) const;
  cm::Offer introduce(std::uint32_t number, const Side& side, bool is_inquiry) const;
  void admit(const std::shared_ptr<Connection>& request);
  void match(std::uint32_t number);
  void answer_inquiry(const Caller& caller);
  std::string why_not_ready(const Caller& caller) const;
  void inquire(std::uint32_t number, Side& side, progress::Duration patience);
  // These two are safe under any lock. The action runs with ours, after the delay.
  void inquire_later(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                     progress::Duration patience);
  template <typename Action>
  void if_still_waiting(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                        progress::Duration delay, Action action);

  core::Device& device_;
  Settings settings_;
  Identity identity_;
  unsigned generation_ = fork_generation();

  std::mutex mutex_;
  link::Socket reserved_;
  int bind_error_ = 0;
  std::shared_ptr<Listener> listener_;
  progress::Watch watch_;
  std::unordered_map<std::uint32_t, Side> sides_;
  std::unordered_multimap<std::uint32_t, Caller> callers_;  // by the queue pair that they call
  std::size_t callers_at_next_sweep_ = 0;
};

}  // namespace iwarp::connect
