#include "transport/device/connections/connection.hpp"

#include "transport/device/connections/switchboards.hpp"

namespace iwarp::device {
namespace {

using cm::Input;
using cm::State;
using End = QueuePair::Report::End;

constexpr int kRoundsPerTurn = 16;

// A Send that waits for a receive hides the FIN behind it. The program has this long to post one.
constexpr std::chrono::milliseconds kStallAfterHangUp{1000};

}  // namespace

Connection::Connection(const link::Settings& settings, link::Socket socket, const Address& remote,
                       std::uint64_t node)
    : offers_enhancement_{settings.cm.mpa.revision >= 2},
      progress_threads_{settings.progress_threads},
      link_{*this, settings, std::move(socket), remote, node} {}

void Connection::connect(QueuePair& queue_pair, const cm::Offer& offer,
                         const link::SocketOptions& options, Observer observer) {
  const std::scoped_lock lock{mutex_};
  watch_.start(shared_from_this(), progress_threads_);
  try {
    attach(queue_pair, offer, Input::connect);
  } catch (...) {
    watch_.stop();
    throw;
  }
  observer_ = std::move(observer);
  link_.connect(offer, options);
  advance();
}

// No other thread knows of the connection yet, and its listener's lock must not precede its own.
void Connection::await_request(const std::optional<cm::TcpSegment>& syn, RequestObserver observer) {
  request_observer_ = std::move(observer);
  link_.take_accepted(syn);
}

std::optional<cm::Fate> Connection::accept(QueuePair& queue_pair, const cm::Offer& offer,
                                           Observer observer) {
  const std::scoped_lock lock{mutex_};
  if (state() != State::mpareq_rcvd) {
    link_.answer(Input::accept, offer);  // for the trace to show the refusal
    if (link_.node().own_frame()) throw_error(EINVAL, "the request has been answered already");
    return link_.node().fate();
  }
  attach(queue_pair, offer, Input::accept);
  observer_ = std::move(observer);
  link_.answer(Input::accept, offer);
  advance();
  return std::nullopt;
}

void Connection::reject(const cm::Offer& offer) {
  const std::scoped_lock lock{mutex_};
  check_private_data(offer, Input::reject);
  const bool was_answered = link_.node().own_frame().has_value();
  link_.answer(Input::reject, offer);
  if (was_answered) throw_error(EINVAL, "the request has been answered already");
  advance();
}

void Connection::turn_away(Input why) {
  const std::scoped_lock lock{mutex_};
  if (why == Input::abort) {
    // A request that came just in time, read yet or not, is no longer half-open.
    if (request_observer_) advance();
    if (!request_observer_) return;
  }
  link_.handle(why);
  advance();
}

void Connection::disconnect() {
  const std::scoped_lock lock{mutex_};
  disconnect_is_due_ = true;
  advance();
}

void Connection::close() {
  const std::scoped_lock lock{mutex_};
  observer_ = nullptr;
  end_locally();
}

void Connection::service(bool hung_up) {
  const std::scoped_lock lock{mutex_};
  hung_up_ |= hung_up;
  advance();
}

// The program's threads are still running, and must not be woken to find everything gone.
void Connection::wind_down(bool last_call) {
  const std::scoped_lock lock{mutex_};
  observer_ = nullptr;
  exiting_ = true;
  const bool can_close_in_order =
      state() == State::offloaded || link_.node().fate().outcome != Outcome::open;
  if (last_call || !can_close_in_order) link_.handle(Input::exit);
  end_locally();
}

void Connection::end_locally() {
  if (state() == State::mpareq_rcvd) {
    link_.answer(Input::reject, {});
  } else if (link_.node().fate().outcome == Outcome::open || state() == State::mparej_rcvd) {
    link_.handle(Input::disconnect);
  }
  advance();
}

void Connection::check_private_data(const cm::Offer& offer, Input call) const {
  const std::size_t limit = cm::private_data_limit(
      call == Input::connect ? offers_enhancement_ : request().enhanced.has_value());
  if (offer.private_data.size() <= limit) return;
  trace::offer(subject(), state(), call, offer);
  throw_error(EINVAL, std::to_string(offer.private_data.size()) +
                          " bytes of private data are more than the " + std::to_string(limit) +
                          " that this MPA frame holds");
}

void Connection::attach(QueuePair& queue_pair, const cm::Offer& offer, Input call) {
  check_private_data(offer, call);
  if (offer.ird > kMaxReadDepth || offer.ord > kMaxReadDepth) {
    throw_error(EINVAL, "IRD and ORD are at most " + std::to_string(kMaxReadDepth));
  }
  queue_pair.attach(subject(), watch_.waker());
  queue_pair_ = queue_pair.shared_from_this();
}

void Connection::advance() {
  if (!watch_.waker() && state() != State::closed) start_watching();
  link_.advance();
  const State before = state();
  int rounds = 0;
  while (queue_pair_ && run_data_path()) {
    if (++rounds == kRoundsPerTurn) {
      watch_.waker().wake();
      break;
    }
  }
  if (disconnect_is_due_ && state() == State::offloaded) link_.handle(Input::disconnect);
  if (state() != before || link_.has_faults()) link_.advance();

  const bool has_ended = link_.node().fate().outcome != Outcome::open;
  if (has_ended && request_observer_) std::exchange(request_observer_, nullptr)(*this, false);
  if (state() == State::closed) {
    watch_.stop();
  } else if (queue_pair_) {
    watch_.set_deadline(
        cm::earliest(link_.deadline(), cm::earliest(data_path_deadline_, stall_deadline_)));
  } else {
    watch_.set_deadline(link_.deadline());
  }
}

bool Connection::run_data_path() {
  const QueuePair::Report report = queue_pair_->progress(subject().node, hung_up_);
  if (report.peer_has_sent && state() == State::accepting) {
    link_.handle(Input::rtr);
    link_.advance();
  }
  data_path_deadline_ = report.deadline;
  if (report.end == End::terminated) {
    link_.handle(Input::terminate);
  } else if (report.end == End::closed_locally) {
    link_.handle(Input::disconnect);
  } else if (report.end == End::stream_ended || stall_has_lasted(report.stalled_at)) {
    link_.stream_ended();
  }
  return report.more;
}

bool Connection::stall_has_lasted(std::optional<std::uint64_t> stalled_at) {
  if (std::exchange(stalled_at_, stalled_at) != stalled_at) stall_deadline_.reset();
  if (!stalled_at || !hung_up_ || !link_.peer_has_hung_up()) return false;
  const cm::Time now = std::chrono::steady_clock::now();
  if (!stall_deadline_) stall_deadline_ = now + kStallAfterHangUp;
  return *stall_deadline_ <= now;
}

void Connection::start_watching() {
  watch_.start(shared_from_this(), progress_threads_);
  link_.watch_socket();
}

void Connection::watch(int fd) {
  hung_up_ = false;
  watch_.set_socket(fd);
}

std::unique_ptr<link::Line> Connection::open_line() {
  return std::make_unique<link::Line>(switchboard_for(subject().local.family), subject().local,
                                      subject().remote, [waker = watch_.waker()] { waker.wake(); });
}

void Connection::start_stream(link::ByteStream& stream, const cm::Terms& terms) {
  if (is_intended_ && !is_intended_(*link_.node().peer_frame())) {
    disconnect_is_due_ = true;
    return;
  }
  queue_pair_->start(subject().node, stream, terms);
}

void Connection::stop_stream() {
  if (queue_pair_) std::exchange(queue_pair_, nullptr)->detach(subject().node, !exiting_);
}

std::function<void()> Connection::waker() {
  return [waker = watch_.waker()] { waker.wake(); };
}

void Connection::report(cm::IwEvent event) {
  using Kind = ConnectionEvent::Kind;
  if (event == cm::IwEvent::connect_request) {
    std::exchange(request_observer_, nullptr)(*this, true);
    return;
  }
  if (event == cm::IwEvent::disconnect) return;  // `close` follows
  Kind kind = Kind::established;
  if (link_.node().fate().outcome != Outcome::open) {
    kind = event == cm::IwEvent::close ? Kind::ended : Kind::failed;
    stop_stream();
  }
  if (observer_) observer_({kind, link_.node()});
}

}  // namespace iwarp::device
