#include "transport/connect/live/server.hpp"

#include "transport/system/descriptor_room.hpp"
#include "transport/system/random.hpp"
#include "transport/system/user_socket.hpp"

namespace iwarp::connect {
namespace {

constexpr int kStatusBacklog = 64;
constexpr std::size_t kLongestStatusRequest = 2 * status::kLongestSpecs;

// One call of the command.
class StatusCall final : public progress::EventHandler {
 public:
  static void start(Descriptor connection, const StatusServer::Handler& handler) {
    const auto call = std::make_shared<StatusCall>(std::move(connection), handler);
    const std::scoped_lock lock{call->mutex_};
    call->registration_.start_on(call, call->connection_.get());
  }
  StatusCall(Descriptor connection, StatusServer::Handler handler)
      : connection_{std::move(connection)}, handler_{std::move(handler)} {}

  void service(bool /*hung_up*/) override {
    const std::scoped_lock lock{mutex_};
    if (connection_ && !go_on()) hang_up();
  }
  void close_at_exit(bool /*is_final*/) override {
    const std::scoped_lock lock{mutex_};
    hang_up();
  }

 private:
  // False once there is no more to do.
  bool go_on() {
    if (!answer_) {
      while (const ssize_t size = user_socket::read_some(connection_, question_)) {
        if (size < 0) return errno == EAGAIN;
        if (question_.size() > kLongestStatusRequest) return false;
      }
      // A command that has given up has told its user that no fault was injected.
      pollfd caller{connection_.get()};
      if (::poll(&caller, 1, 0) != 0) return false;
      answer_ = user_socket::Answer{status::encode(reply())};
    }
    return answer_->write_some(connection_);
  }

  status::Reply reply() const {
    const std::optional<status::Request> request = status::decode_request(question_);
    if (!request) return {.refusal = "it runs on another release of iwarp"};
    try {
      return handler_(*request);
    } catch (const std::exception& error) {
      return {.refusal = error.what()};
    }
  }

  void hang_up() {
    registration_.stop();
    // A forked child may hold a copy of the descriptor.
    ::shutdown(connection_.get(), SHUT_RDWR);
    connection_ = Descriptor{};
  }

  std::mutex mutex_;
  Descriptor connection_;
  StatusServer::Handler handler_;
  progress::Registration registration_;
  std::vector<std::byte> question_;
  std::optional<user_socket::Answer> answer_;
};

}  // namespace

std::shared_ptr<StatusServer> StatusServer::start(Handler handler) {
  auto server = std::make_shared<StatusServer>(std::move(handler));
  const std::string name = user_socket::prefix_for(status::kService) + std::to_string(::getpid()) +
                           '/' + std::to_string(unpredictable<std::uint64_t>());
  const std::scoped_lock lock{server->mutex_};
  server->listener_ = lasting_descriptor(user_socket::open_socket(), "socket");
  if (!user_socket::listen(server->listener_, name, kStatusBacklog)) throw_error(errno, "listen");
  server->registration_.start_on(server, server->listener_.get());
  return server;
}

void StatusServer::close() {
  const std::scoped_lock lock{mutex_};
  registration_.stop();
  listener_ = Descriptor{};
}

void StatusServer::service(bool /*hung_up*/) {
  for (int taken = 0; taken < kStatusBacklog; ++taken) {
    std::unique_lock lock{mutex_};
    std::optional<Descriptor> connection = user_socket::accept(listener_);
    lock.unlock();  // a call's lock is taken first of all
    if (!connection) return;
    if (!*connection) continue;
    try {
      StatusCall::start(at_high_number(std::move(*connection)), handler_);
    } catch (const std::system_error&) {
      continue;  // the caller finds its connection closed
    }
  }
  const std::scoped_lock lock{mutex_};
  registration_.waker().wake();
}

}  // namespace iwarp::connect
