// The other side of a stress run.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "tools/rds/stress/side.hpp"

namespace iwarp::tools::rds {

class Counterpart {
 public:
  virtual ~Counterpart() = default;

  // Tells it our status and returns its own, which takes up to a tick. Nothing once it has given
  // up.
  virtual std::optional<Status> swap_status(const Status& ours) = 0;
  // Ends the run.
  virtual Tally swap_tally(const Tally& ours) = 0;
};

// The passive side, in this process.
class LocalCounterpart final : public Counterpart {
 public:
  LocalCounterpart(Node& node, const Plan& plan, const Address& active)
      : side_{node, plan, Part::passive, active} {}

  void start() { side_.start(); }
  std::optional<Status> swap_status(const Status& ours) override;
  Tally swap_tally(const Tally& /*ours*/) override { return side_.finish(); }

 private:
  Side side_;
};

// A side in another process. The two talk over RDS too, so that a run outlasts whatever RDS does.
// Throws if the other is silent for `patience` when an answer is due.
class RemoteCounterpart final : public Counterpart {
 public:
  RemoteCounterpart(Node& node, Duration patience)
      : socket_{node.bind(kControlPort)}, patience_{patience} {}
  ~RemoteCounterpart() override { std::ignore = socket_.close(); }

  // The active side's opening. Returns once the passive side's ports are bound.
  void propose(const Address& passive, const Plan& plan);
  // The passive side's. Waits for a valid plan, or until it is interrupted.
  std::optional<Plan> await_plan();
  const Address& address() const { return peer_.node; }

  std::optional<Status> swap_status(const Status& ours) override;
  Tally swap_tally(const Tally& ours) override;

 private:
  enum class Topic : std::uint8_t { plan, status, tally };
  using Words = std::vector<std::uint64_t>;
  struct Notice {
    Endpoint from;
    Topic topic;
    Words words;
  };

  void send(Topic topic, const Words& words);
  std::optional<Notice> receive();
  // Takes in a notice of the peer, if one comes within a tick.
  void listen();

  Socket socket_;
  Duration patience_;
  Endpoint peer_;
  std::optional<Status> told_;
  std::optional<Status> heard_;
  std::optional<Tally> peer_tally_;
};

}  // namespace iwarp::tools::rds
