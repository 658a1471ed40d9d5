#include "transport/link/kernel_link.hpp"

#include <netinet/tcp.h>

#include <array>

#include "trace/cm_events.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::link {
namespace {

using cm::Command;
using cm::Input;
using cm::State;

cm::Time now() { return std::chrono::steady_clock::now(); }

// The kernel keeps the real TIME_WAIT, so the node need not.
cm::Settings without_time_wait(cm::Settings settings) {
  settings.time_wait = {};
  return settings;
}

}  // namespace

KernelLink::KernelLink(Owner& owner, const cm::Settings& settings, Socket socket,
                       const Address& remote, std::uint64_t node)
    : owner_{owner},
      node_{without_time_wait(settings)},
      subject_{node, socket.local(), remote},
      stream_{std::in_place, std::move(socket)} {}

KernelLink::~KernelLink() { trace::node_released(subject_, node_.state()); }

bool KernelLink::connect(const cm::Offer& offer, const SocketOptions& options) {
  options_ = options;
  feed(Input::bind);
  return answer(Input::connect, offer);
}

void KernelLink::take_accepted() {
  feed(Input::listen);
  feed(Input::syn, Evidence::inferred);
  feed(Input::ack, Evidence::inferred);
}

void KernelLink::watch_socket() {
  try {
    owner_.watch(stream_->socket().fd());
  } catch (const std::system_error& error) {
    stream_->fail(error.code().value());
  }
}

bool KernelLink::answer(Input answer, const cm::Offer& offer) {
  trace::offer(subject_, node_.state(), answer, offer);
  return apply(node_.handle(answer, offer, now()));
}

void KernelLink::handle(Input input) { feed(input); }

void KernelLink::stream_ended() {
  owner_.stop_stream();
  stream_->discard_input();
  if (!feed_end()) feed(Input::abort);
}

void KernelLink::advance() {
  while (advance_once()) {
  }
}

bool KernelLink::peer_has_hung_up() const { return stream_ && stream_->socket().has_hung_up(); }

bool KernelLink::advance_once() {
  bool advanced = false;
  switch (node_.state()) {
    case State::syn_sent: advanced = advance_connecting(); break;
    case State::one_side_established: return feed(Input::ack_sent, Evidence::inferred);
    case State::established:
    case State::mpareq_sent: advanced = read_frame(); break;
    case State::mpareq_rcvd:
      if (peer_has_hung_up()) stream_->discard_input();
      advanced = feed_end();
      break;
    // iWARP has no half-open connections, and a reset request has no owner but the link.
    case State::close_wait:
    case State::listener_destroyed: return feed(Input::disconnect);
    case State::mparej_rcvd:
    case State::fin_wait1:
    case State::fin_wait2:
    case State::closing:
    case State::last_ack: advanced = advance_closing(); break;
    default: break;
  }
  const auto deadline = node_.deadline();
  return advanced || (deadline && *deadline <= now() && feed(Input::timeout));
}

bool KernelLink::advance_connecting() {
  const int error = stream_->end() ? *stream_->end() : stream_->socket().connect(subject_.remote);
  switch (error) {
    case EINPROGRESS: return false;
    case ECONNREFUSED:
      feed(Input::rst);
      if (node_.state() == State::inited) hold_port();
      return true;
    case ECONNRESET:
    case EPIPE:
      // The handshake was over before the reset came.
      stream_->fail(ECONNRESET);
      [[fallthrough]];
    case 0: return feed(Input::syn_ack, Evidence::inferred);
    default: return feed_error(error);
  }
}

bool KernelLink::read_frame() {
  stream_->flush();
  std::array<std::byte, 1024> buffer;
  Bytes data = std::span{buffer}.first(stream_->read(buffer).size);
  if (data.empty()) return feed_end();
  const cm::Step step = node_.handle_data(data, now());
  stream_->unread(data);
  apply(step);
  return true;
}

bool KernelLink::advance_closing() {
  const State state = node_.state();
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
    socket.shut_down(SHUT_WR);
    fin_is_due_ = false;
  }
  const int tcp_state = socket.tcp_state();
  if (tcp_state == TCP_CLOSE && (socket.take_error() != 0 || fin_is_due_)) return feed(Input::rst);
  if (tcp_state == TCP_FIN_WAIT2 || tcp_state == TCP_CLOSE)
    return feed(Input::ack, Evidence::inferred);
  return wants_fin && feed_end();
}

bool KernelLink::feed_end() {
  const std::optional<int> end = stream_->end();
  if (!end) return false;
  if (*end == 0) return feed(Input::fin);
  return *end == ECONNRESET ? feed(Input::rst) : feed_error(*end);
}

bool KernelLink::feed(Input input, Evidence evidence) {
  return apply(node_.handle(input, now()), evidence);
}

bool KernelLink::feed_error(int error) { return apply(node_.handle_link_error(error, now())); }

bool KernelLink::apply(const cm::Step& step, Evidence evidence) {
  trace::step(subject_, node_, step, evidence == Evidence::inferred);
  for (const Command command : step.commands) execute(command);
  if (step.to == State::closed && stream_) {
    owner_.watch(-1);
    stream_.reset();
  }
  for (const cm::IwEvent event : step.iw_events) owner_.report(event);
  return step.row.has_value();
}

void KernelLink::execute(Command command) {
  switch (command) {
    case Command::send_syn: start_attempt(); break;
    case Command::send_syn_ack:
    case Command::send_ack: break;  // the kernel has
    case Command::send_frame: send(node_.own_frame()->emit()); break;
    case Command::send_terminate: {
      const wire::Violation violation{.layer = wire::Violation::mpa,
                                      .code = static_cast<std::uint8_t>(*node_.disagreement())};
      trace::terminate(subject_, trace::Direction::sent, violation.layer, violation.type,
                       violation.code, wire::describe(violation));
      send(wire::frame({.crc = node_.terms().crc, .markers = node_.terms().send_markers},
                       wire::emit_terminate(violation)));
      break;
    }
    case Command::send_fin: fin_is_due_ = true; break;
    case Command::send_rst:
      owner_.watch(-1);
      stream_->socket().abort();
      break;
    case Command::start_stream: owner_.start_stream(*stream_, node_.terms()); break;
    case Command::stop_stream: owner_.stop_stream(); break;
  }
}

// Every attempt is from the same port, so that the node keeps its addresses.
void KernelLink::start_attempt() {
  try {
    if (attempted_) renew_socket();
    attempted_ = true;
    const int error = stream_->socket().connect(subject_.remote);
    if (error != 0 && error != EINPROGRESS) stream_->fail(error);
    watch_socket();
  } catch (const std::system_error& error) {
    stream_->fail(error.code().value());
  }
}

// When a connect fails, the kernel takes back a port that it chose.
void KernelLink::hold_port() {
  try {
    renew_socket();
  } catch (const std::system_error& error) {
    stream_->fail(error.code().value());  // the next attempt binds again
  }
}

void KernelLink::renew_socket() {
  owner_.watch(-1);
  stream_.emplace(Socket{});
  stream_.emplace(Socket::bound_to(subject_.local, options_));
  attempted_ = false;
}

void KernelLink::send(Bytes bytes) {
  stream_->enqueue(bytes);
  stream_->flush();
}

}  // namespace iwarp::link
