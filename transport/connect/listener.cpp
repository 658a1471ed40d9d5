#include "transport/connect/listener.hpp"

#include "transport/link/descriptor_room.hpp"

namespace iwarp::connect {
namespace {

constexpr int kAcceptsPerTurn = 64;
// When the process is out of descriptors, nothing announces that one has become free.
constexpr std::chrono::milliseconds kAcceptRetry{100};
// Half-open connections may take one descriptor in this many, and always a few.
constexpr std::size_t kDescriptorsPerHalfOpen = 4;
constexpr std::size_t kFewHalfOpen = 8;
constexpr std::size_t kMaxHalfOpen = 1024;

}  // namespace

std::shared_ptr<Listener> Listener::start(const Settings& settings, link::Socket& socket,
                                          std::size_t backlog, std::function<void()> on_request,
                                          std::uint64_t node) {
  auto listener =
      std::make_shared<Listener>(settings, socket.local(), backlog, std::move(on_request), node);
  const std::scoped_lock lock{listener->mutex_};
  listener->registration_.start(listener);
  try {
    listener->open(socket);
  } catch (...) {
    listener->registration_.stop();  // or the engine would keep it for ever
    throw;
  }
  return listener;
}

// Takes the socket only if all goes well.
void Listener::open(link::Socket& socket) {
  if (settings_.link.handshake == Handshake::segment) {
    segments_.emplace(
        socket,
        [all = settings_.demultiplexers](Address::Family family) { return all->of(family); },
        [waker = registration_.waker()] { waker.wake(); });
  }
  if (settings_.recognition == Recognition::on_contact) name_.emplace(socket);
  socket.listen();
  trace::listen(trace_id_, backlog_);
  registration_.set_socket(socket.fd());
  socket_ = std::move(socket);
  keep_spare();
}

Listener::Listener(Settings settings, const Address& local, std::size_t backlog,
                   std::function<void()> on_request, std::uint64_t node)
    : settings_{std::move(settings)},
      trace_id_{.node = node, .local = local},
      backlog_{std::max<std::size_t>(backlog, 1)},
      on_request_{std::move(on_request)} {
  if (settings_.link.mapped_port != 0) trace_id_.local.port = settings_.link.mapped_port;
}

std::shared_ptr<Connection> Listener::take_request() {
  const std::scoped_lock lock{mutex_};
  if (requests_.empty()) return nullptr;
  auto request = std::move(requests_.front());
  requests_.pop_front();
  if (std::exchange(paused_, false)) registration_.waker().wake();
  return request;
}

void Listener::close() {
  std::unique_lock lock{mutex_};
  if (!socket_) return;
  registration_.stop();
  segments_.reset();
  socket_.shut_down(SHUT_RDWR);
  socket_ = link::Socket{};
  name_.reset();
  spare_ = Descriptor{};
  on_request_ = nullptr;
  auto abandoned = std::exchange(requests_, {});
  for (auto& [node, connection] : std::exchange(half_open_, {}))
    abandoned.push_back(std::move(connection));
  lock.unlock();

  trace::listener_closed(trace_id_, abandoned.size());
  for (const auto& connection : abandoned) connection->refuse_request(cm::Input::listener_closed);
}

void Listener::service(bool /*hung_up*/) {
  for (int tries = 0; tries < kAcceptsPerTurn; ++tries) {
    try {
      if (!accept_one(tries == 0)) return;
    } catch (const std::system_error& error) {
      if (!recover_from(error.code().value())) return;
    }
  }
  const std::scoped_lock lock{mutex_};
  registration_.waker().wake();
}

// True if accepting is worth another try at once, because a silent peer has made room.
bool Listener::recover_from(int error) {
  const bool lacks_descriptor = error == EMFILE || error == ENFILE;
  std::unique_lock lock{mutex_};
  // accept() takes its descriptor before it looks whether anybody is there.
  if (!socket_ || (lacks_descriptor && !segments_ && !socket_.has_someone_waiting())) return false;
  trace::socket_error(trace_id_, "accept", error);
  if (lacks_descriptor && half_open_.empty() && turn_one_away()) return true;
  if (!lacks_descriptor || half_open_.empty()) {
    registration_.set_deadline(progress::now() + kAcceptRetry);
    return false;
  }
  const auto oldest = half_open_.begin()->second;
  lock.unlock();
  oldest->refuse_request(cm::Input::abort);
  return true;
}

// A caller that has no time limit would take silence for a process that is stopped.
void Listener::keep_spare() {
  if (spare_ || !settings_.link.cm.reply_timeout) return;
  // Its number must stay below the limit if the program lowers that. So it is among the program's
  // own, and the program may take it.
  spare_ = Descriptor{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  spare_.show();
}

bool Listener::turn_one_away() {
  keep_spare();
  if (!spare_) return false;
  spare_ = Descriptor{};
  bool has_taken_one = false;
  try {
    if (auto accepted = segments_ ? segments_->accept() : socket_.accept()) {
      accepted->socket.abort();
      has_taken_one = true;
    }
  } catch (const std::system_error&) {
    has_taken_one = false;  // another thread took the descriptor
  }
  keep_spare();
  return has_taken_one;
}

// Silent peers must not be able to keep out one that has a request, nor to starve the program.
bool Listener::has_too_many_half_open() const {
  return half_open_.size() >= kFewHalfOpen &&
         half_open_.size() >=
             std::min(kMaxHalfOpen, link::descriptor_limit() / kDescriptorsPerHalfOpen);
}

bool Listener::accept_one(bool is_expected) {
  std::unique_lock lock{mutex_};
  if (!socket_) return false;
  if (requests_.size() >= backlog_) {
    if (!std::exchange(paused_, true)) trace::backlog_full(trace_id_, backlog_);
    return false;
  }
  // accept() makes a socket before it looks, which costs many times what asking does.
  if (!is_expected && !segments_ && !socket_.has_someone_waiting()) return false;
  auto accepted = segments_ ? segments_->accept() : socket_.accept();
  if (!accepted) return false;
  const auto connection =
      std::make_shared<Connection>(settings_, std::move(accepted->socket), accepted->remote);
  trace::listener_matched(connection->trace_id(), trace_id_);
  const auto oldest = has_too_many_half_open() ? half_open_.begin()->second : nullptr;
  connection->await_request(accepted->syn,
                            [listener = weak_from_this()](Connection& settled, bool has_request) {
                              if (const auto alive = listener.lock())
                                alive->settle(settled, has_request);
                            });
  half_open_.emplace(connection->trace_id().node, connection);
  lock.unlock();

  if (oldest) oldest->refuse_request(cm::Input::abort);
  connection->service(false);
  return true;
}

void Listener::settle(Connection& connection, bool has_request) {
  const std::scoped_lock lock{mutex_};
  auto entry = half_open_.extract(connection.trace_id().node);
  if (!entry || !has_request) return;
  requests_.push_back(std::move(entry.mapped()));
  on_request_();
}

}  // namespace iwarp::connect
