// Connects queue pairs that name each other in ibv_modify_qp(). The one with the lower address
// opens an ordinary MPA connection to the other's process, and introduces itself in the request.
// That is answered when the other gets to RTR, however late.
//
// A request that has waited for its retry time asks the peer's process how its queue pair is doing.
// Only the answer can fail it, so a process that is stopped is waited for.
//
// What a GID and a number stand for, and who may claim them, is for each kind of device to say.
// Any thread may call it. Its lock is taken before a connection's.
#pragma once

#include <infiniband/verbs.h>

#include <memory>
#include <mutex>
#include <unordered_map>

#include "transport/connect/by_hand/hello.hpp"
#include "transport/connect/listener.hpp"

namespace iwarp::connect {

class Rendezvous : public progress::EventHandler, public std::enable_shared_from_this<Rendezvous> {
 public:
  bool is_inherited() const { return generation_ != fork_generation(); }
  virtual void close();

  // As QueuePair::modify(), for any change. Changes nothing if it throws.
  virtual void modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask);
  // Once the queue pair has been reset or destroyed.
  void forget(std::uint32_t queue_pair);
  // Where the queue pair's peer is called. Empty if it has named none, or itself.
  std::optional<Address> listener_of_peer(std::uint32_t queue_pair);

  void service(bool hung_up) override;
  void close_at_exit(bool /*is_final*/) override { close(); }

 protected:
  using Channel = channels::IwarpChannel;

  struct Route {
    Identity own;  // as the peer knows it, with the secret to show
    Identity peer;
    bool is_absent = false;  // none of our processes has the peer's number
  };
  // A queue pair that has named its peer.
  struct Side {
    Route route;
    std::uint32_t peer_queue_pair = 0;
    ibv_qp_type type = IBV_QPT_RC;
    core::PathAttributes path;
    std::shared_ptr<Channel> channel;
    std::shared_ptr<Connection> connection;  // null while it waits to be called
    std::shared_ptr<Connection> inquiry;
  };
  struct Caller {
    std::shared_ptr<Connection> connection;
    Hello hello;
    bool is_same_user = false;
    std::shared_ptr<Connection> confirmation;  // once it has been asked for

    bool claims_to_be_peer_of(const Side& side) const;
  };

  Rendezvous(core::Device& device, Settings settings);

  // All of these have the lock held.
  // Also listens where the peer will call.
  virtual Route route(std::uint32_t number, const ibv_ah_attr& address,
                      std::uint32_t peer_number) = 0;
  // False if the request is not to go on, and has been dealt with.
  virtual bool admits(const Caller& caller) = 0;
  // Whether a caller is the peer that it claims to be. If that is learnt later, call match().
  virtual bool is_proven(Caller& caller, const Side& side) = 0;
  // Whether the caller may be told about queue pairs that have not named it.
  virtual bool is_trusted(const Caller& caller) const = 0;
  // Called under a connection's lock alone.
  virtual bool is_intended(const Route& route, const Address& local, std::uint32_t proof) const = 0;

  void listen_on(link::Socket& socket);
  // For a connection that carries no queue pair. It is refused at once, and has no RTR.
  std::shared_ptr<Connection> prepare_question(const Route& route) const;
  std::shared_ptr<Connection> prepare_call(const Route& route, const Settings& settings) const;
  void match(std::uint32_t number);
  static cm::ConnParam offer_with(std::vector<std::byte> private_data);

  core::Device& device_;
  Settings settings_;
  std::mutex mutex_;

 private:
  void connect(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask);
  void call(std::uint32_t number, Side& side);
  void take_answers(std::uint32_t number);
  static cm::ConnParam introduce(std::uint32_t number, const Side& side, Hello::Purpose purpose);
  void admit(const std::shared_ptr<Connection>& request);
  void answer_inquiry(const Caller& caller);
  std::string why_not_ready(const Caller& caller) const;
  void inquire(std::uint32_t number, Side& side, progress::Duration patience);
  // These two are safe under any lock. The action runs with ours, after the delay.
  void inquire_later(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                     progress::Duration patience);
  template <typename Action>
  void if_still_waiting(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                        progress::Duration delay, Action action);

  unsigned generation_ = fork_generation();
  std::vector<std::shared_ptr<Listener>> listeners_;
  std::mutex requests_mutex_;          // taken after a listener's lock
  std::vector<std::size_t> requests_;  // the listener of each that has not been taken
  progress::Registration registration_;
  std::unordered_map<std::uint32_t, Side> sides_;
  std::unordered_multimap<std::uint32_t, Caller> callers_;  // by the queue pair that they call
  std::size_t callers_at_next_sweep_ = 0;
};

}  // namespace iwarp::connect
