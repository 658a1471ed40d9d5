// What is behind a Socket. The methods take the node's lock, unless they say otherwise.
#pragma once

#include "transport/rds/node_state.hpp"
#include "transport/rds/readiness.hpp"

namespace iwarp::rds::detail {

class SocketState {
 public:
  SocketState(std::shared_ptr<NodeState> node, std::uint16_t port, const SocketOptions& options);
  SocketState(const SocketState&) = delete;
  SocketState& operator=(const SocketState&) = delete;
  ~SocketState();

  const Endpoint& endpoint() const { return endpoint_; }
  std::error_code send(Endpoint to, Bytes message, Timeout timeout);
  std::optional<Received> receive(MutableBytes buffer, Timeout timeout);
  std::error_code flush(Timeout timeout);
  std::size_t cancel(const Endpoint& to);
  std::vector<InDoubt> take_in_doubt();
  std::error_code close(Timeout linger);
  int descriptor();

  // With the lock held.
  void refresh_descriptor();

 private:
  std::errc check(const Endpoint& to, std::size_t size) const;
  // What keeps a message to `to` from being queued now, if anything.
  std::errc obstacle(const Endpoint& to) const;
  std::errc wait_for_room(const Endpoint& to, Timeout timeout);
  std::errc queue(const Endpoint& to, Bytes message);
  std::errc wait_for_acks(Timeout timeout);
  void demand_acks();
  void unbind();

  std::shared_ptr<NodeState> node_;
  Port* port_ = nullptr;  // null once it is closed
  Endpoint endpoint_;
  std::optional<Readiness> readiness_;
  std::optional<Endpoint> refused_;  // where the last send was going, if it could not wait
};

}  // namespace iwarp::rds::detail
