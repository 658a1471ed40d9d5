#include "transport/rds/info/server.hpp"

#include "transport/rds/info/socket_name.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"

namespace iwarp::rds {
namespace {

// One more, and the one that has been slow for longest is cut off.
constexpr int kMostCallers = 8;

}  // namespace

InfoServer::InfoServer(const Address& node) {
  Descriptor socket{must(user_socket::open_socket(), "socket")};
  if (user_socket::listen(socket, info_socket_name(node), kMostCallers))
    listener_ = std::move(socket);
}

void InfoServer::add_sources(std::vector<pollfd>& sources) const {
  sources.push_back({listener_.get(), POLLIN});
  for (const Caller& caller : callers_) sources.push_back({caller.connection.get(), POLLOUT});
}

void InfoServer::serve(std::span<const pollfd> sources,
                       const std::function<Snapshot()>& take_snapshot) {
  if (sources.front().revents != 0) {
    if (Descriptor connection = user_socket::accept(listener_).value_or(Descriptor{})) {
      if (callers_.size() == kMostCallers) callers_.pop_front();
      callers_.push_back({std::move(connection), {encode_snapshot(take_snapshot())}});
    }
  }
  for (auto caller = callers_.begin(); caller != callers_.end();) {
    caller = caller->answer.write_some(caller->connection) ? caller + 1 : callers_.erase(caller);
  }
}

}  // namespace iwarp::rds
