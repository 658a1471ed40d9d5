// For iwarp0: the process has one listener, which its GID and its LID name. See identity.hpp.
#pragma once

#include "transport/connect/by_hand/rendezvous.hpp"

namespace iwarp::connect {

class IwarpRendezvous final : public Rendezvous {
 public:
  // Reserves a TCP port, on which nothing listens yet.
  IwarpRendezvous(core::Device& device, Settings settings, const Address& address);

  const Identity& identity() const { return identity_; }
  void modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) override;

 private:
  Route route(std::uint32_t number, const ibv_ah_attr& address, std::uint32_t peer_number) override;
  bool admits(const Caller& caller) override;
  bool is_proven(Caller& caller, const Side& side) override;
  bool is_trusted(const Caller& /*caller*/) const override { return true; }
  bool is_intended(const Route& route, const Address& local, std::uint32_t proof) const override;
  void listen();

  Identity identity_;
  link::Socket reserved_;  // until it listens
  int bind_error_ = 0;
};

}  // namespace iwarp::connect
