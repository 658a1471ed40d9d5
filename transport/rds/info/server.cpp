#include "transport/rds/info/server.hpp"

#include "transport/rds/info/socket_name.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"

namespace iwarp::rds {
namespace {

// One more, and the one that has been slow for longest is cut off.
constexpr int kMostCallers = 8;

}  // namespace

InfoServer::InfoServer(const Address& node) {
  Descriptor socket{
      must(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket")};
  const InfoSocketName name{node};
  if (::bind(socket.get(), name.get(), name.size()) == 0 &&
      ::listen(socket.get(), kMostCallers) == 0) {
    listener_ = std::move(socket);
  }
}

void InfoServer::add_sources(std::vector<pollfd>& sources) const {
  sources.push_back({listener_.get(), POLLIN});
  for (const Caller& caller : callers_) sources.push_back({caller.connection.get(), POLLOUT});
}

void InfoServer::serve(std::span<const pollfd> sources,
                       const std::function<Snapshot()>& take_snapshot) {
  if (sources.front().revents != 0) {
    Descriptor connection{
        ::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (connection && is_same_user(connection)) {
      if (callers_.size() == kMostCallers) callers_.pop_front();
      callers_.push_back({std::move(connection), encode_snapshot(take_snapshot())});
    }
  }
  for (auto caller = callers_.begin(); caller != callers_.end();) {
    caller = write_some(*caller) ? caller + 1 : callers_.erase(caller);
  }
}

bool InfoServer::write_some(Caller& caller) {
  const Bytes rest = Bytes{caller.answer}.subspan(caller.sent);
  const ssize_t sent = ::send(caller.connection.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  caller.sent += sent;
  return caller.sent < caller.answer.size();
}

}  // namespace iwarp::rds
