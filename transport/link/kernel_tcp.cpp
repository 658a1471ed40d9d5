#include "transport/link/kernel_tcp.hpp"

#include <netinet/tcp.h>

#include "trace/cm_events.hpp"
#include "transport/progress/clock.hpp"

namespace iwarp::link {

using cm::Input;
using cm::State;

constexpr std::chrono::seconds kUnreadPatience{1};

void KernelTcp::open_passively(const std::optional<cm::TcpSegment>& /*syn*/) {
  infer(Input::syn);
  infer(Input::ack);
}

void KernelTcp::watch_socket() {
  if (!stream_) return;
  try {
    user_.watch(stream_->socket().fd());
  } catch (const std::system_error& error) {
    stream_->fail(error.code().value());
  }
}

bool KernelTcp::advance() {
  switch (user_.node().state()) {
    case State::syn_sent: return advance_connecting();
    case State::one_side_established: return infer(Input::ack_sent);
    case State::established:
    case State::mpareq_sent: return feed_end();
    case State::mpareq_rcvd: return peer_has_hung_up() ? skip_to_end() : feed_end();
    case State::offloaded: return advance_offloaded();
    case State::mparej_rcvd:
    case State::fin_wait1:
    case State::fin_wait2:
    case State::closing:
    case State::last_ack: return advance_closing();
    default: return false;
  }
}

bool KernelTcp::skip_to_end() {
  stream_->discard_input();
  return feed_end();
}

bool KernelTcp::peer_has_hung_up() const { return stream_ && stream_->socket().has_hung_up(); }

bool KernelTcp::is_draining() {
  const std::size_t left = stream_ ? stream_->socket().unacknowledged() : 0;
  return std::exchange(unacknowledged_, left) != left && left > 1;  // the FIN counts as one
}

// Every attempt is from the same port, so that the node keeps its addresses.
void KernelTcp::send_syn() {
  try {
    if (attempted_) renew_socket();
    attempted_ = true;
    tcp_port_ = user_.trace_id().remote.port;
    if (port_space_ == PortSpace::tcp) return connect();
    lookup_ =
        std::make_unique<PortLookup>(user_.trace_id().local, user_.trace_id().remote, port_space_);
    user_.watch(lookup_->fd());
  } catch (const std::system_error& error) {
    lookup_.reset();
    stream_->fail(error.code().value());
  }
}

Address KernelTcp::peer() const {
  Address peer = user_.trace_id().remote;
  peer.port = tcp_port_;
  return peer;
}

void KernelTcp::connect() {
  stream_->socket().share_port();
  const int error = stream_->socket().connect(peer());
  if (error != 0 && error != EINPROGRESS) stream_->fail(error);
  watch_socket();
}

// False while it has no answer.
bool KernelTcp::advance_lookup() {
  const int error = lookup_->advance(progress::now());
  if (error == EINPROGRESS) return false;
  tcp_port_ = lookup_->port();
  user_.watch(-1);
  lookup_.reset();
  if (error == 0) {
    connect();
  } else {
    stream_->fail(error);
  }
  return true;
}

void KernelTcp::send_frame(Bytes frame) {
  stream_->enqueue(frame);
  stream_->flush();
}

void KernelTcp::send_rst() {
  user_.watch(-1);
  stream_->socket().abort();
}

void KernelTcp::follow(const cm::Step& step) {
  if (step.from == State::syn_sent && step.to == State::inited) hold_port();
  if (step.to == State::time_wait && closed_first_) stream_->socket().offer_port_for_reuse();
  if (step.to == State::closed) {
    user_.watch(-1);
    lookup_.reset();
    stream_.reset();
  }
}

bool KernelTcp::advance_connecting() {
  if (lookup_ && !advance_lookup()) return false;
  const int error = stream_->end() ? *stream_->end() : stream_->socket().connect(peer());
  switch (error) {
    case EINPROGRESS: return false;
    case ECONNREFUSED: return feed(Input::rst);
    case ECONNRESET:
    case EPIPE:
      // The handshake was over before the reset came.
      stream_->fail(ECONNRESET);
      [[fallthrough]];
    case 0: return infer(Input::syn_ack);
    default: return user_.feed_error(error);
  }
}

bool KernelTcp::advance_offloaded() {
  const Socket& socket = stream_->socket();
  if (!keepalive_.peer_has_vanished(socket, progress::now())) return false;
  trace::tcp_timeout(user_.trace_id(), socket.unacknowledged(), socket.segment_size(),
                     socket.silence().sacked);
  socket.reset_when_closed();  // or the kernel would go on sending what it holds
  return user_.feed_error(ETIMEDOUT);
}

bool KernelTcp::advance_closing() {
  const State state = user_.node().state();
  stream_->discard_input();
  const bool wants_fin = state != State::closing && state != State::last_ack;
  // A FIN that is here before ours has left has crossed it.
  const bool end_comes_first = state != State::fin_wait1 || fin_is_due_;
  if (stream_->end().value_or(0) != 0 || (wants_fin && end_comes_first)) {
    if (feed_end()) return true;
  }
  if (state == State::mparej_rcvd || state == State::fin_wait2) return false;

  Socket& socket = stream_->socket();
  if (fin_is_due_ && stream_->flush()) {
    closed_first_ = !stream_->end();
    socket.shut_down(SHUT_WR);
    fin_is_due_ = false;
  }
  const int tcp_state = socket.tcp_state();
  if (tcp_state == TCP_CLOSE && (socket.take_error() != 0 || fin_is_due_)) return feed(Input::rst);
  if (tcp_state == TCP_FIN_WAIT2 || tcp_state == TCP_CLOSE) return infer(Input::ack);
  if (wants_fin && feed_end()) return true;
  return peer_has_stopped_reading() && infer(Input::timeout);
}

// A peer that waits for a receive to be posted never gets to our FIN, so its program is never told.
// A reset loses nothing that has completed: only what has not left this host.
bool KernelTcp::peer_has_stopped_reading() {
  const cm::Time now = progress::now();
  if (look_again_at_ && now < *look_again_at_) return false;
  const std::optional<std::size_t> unsent =
      look_again_at_ ? stream_->socket().held_up_by_peer() : std::nullopt;
  look_again_at_ = now + kUnreadPatience;
  return std::exchange(held_up_, unsent) == unsent && unsent;
}

std::optional<cm::Time> KernelTcp::deadline() const {
  const State state = user_.node().state();
  if (lookup_) return lookup_->deadline();
  if (state == State::offloaded) return keepalive_.deadline();
  const bool awaits_ack =
      state == State::fin_wait1 || state == State::closing || state == State::last_ack;
  return awaits_ack ? look_again_at_ : std::nullopt;
}

bool KernelTcp::feed_end() {
  const std::optional<int> end = stream_->end();
  if (!end) return false;
  if (*end == 0) return feed(Input::fin);
  return *end == ECONNRESET ? feed(Input::rst) : user_.feed_error(*end);
}

// When a connect fails, the kernel takes back a port that it chose.
void KernelTcp::hold_port() {
  try {
    renew_socket();
  } catch (const std::system_error& error) {
    stream_->fail(error.code().value());  // the next attempt binds again
  }
}

void KernelTcp::renew_socket() {
  user_.watch(-1);
  lookup_.reset();
  stream_.emplace(Socket{});
  stream_.emplace(Socket::bound_to(user_.trace_id().local, options_));
  attempted_ = false;
}

}  // namespace iwarp::link
