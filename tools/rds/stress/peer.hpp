// The other side of a stress run.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "tools/rds/stress/side.hpp"

namespace iwarp::tools::rds {

class StressPeer {
 public:
  virtual ~StressPeer() = default;

  // Tells it our status and returns its own, which takes up to a tick. Nothing once it has given
  // up.
  virtual std::optional<Status> exchange_status(const Status& ours) = 0;
  // Ends the run.
  virtual Tally exchange_tally(const Tally& ours) = 0;
};

// The passive side, in this process.
class LocalPeer final : public StressPeer {
 public:
  LocalPeer(Node& node, const Plan& plan, const Address& active)
      : side_{node, plan, Role::passive, active} {}

  void start() { side_.start(); }
  std::optional<Status> exchange_status(const Status& ours) override;
  Tally exchange_tally(const Tally& /*ours*/) override { return side_.finish(); }

 private:
  Side side_;
};

// A side in another process. The two talk over RDS too, so that a run outlasts whatever RDS does.
// Throws if the other is silent for `timeout` when an answer is due.
class RemotePeer final : public StressPeer {
 public:
  RemotePeer(Node& node, Duration timeout) : socket_{node.bind(kControlPort)}, timeout_{timeout} {}
  ~RemotePeer() override { std::ignore = socket_.close(); }

  // The active side's opening. Returns once the passive side's ports are bound.
  void propose(const Address& passive, const Plan& plan);
  // The passive side's. Waits for a valid plan, or until it is interrupted.
  std::optional<Plan> await_plan();
  const Address& address() const { return peer_.node; }

  std::optional<Status> exchange_status(const Status& ours) override;
  Tally exchange_tally(const Tally& ours) override;

 private:
  enum class ControlType : std::uint8_t { plan, status, tally };
  using Words = std::vector<std::uint64_t>;
  struct ControlMessage {
    Endpoint from;
    ControlType type;
    Words words;
  };

  void send(ControlType type, const Words& words);
  std::optional<ControlMessage> receive();
  // Takes a control message from the peer, if one comes within a tick.
  void listen();

  Socket socket_;
  Duration timeout_;
  Endpoint peer_;
  std::optional<Status> sent_status_;
  std::optional<Status> peer_status_;
  std::optional<Tally> peer_tally_;
};

}  // namespace iwarp::tools::rds
