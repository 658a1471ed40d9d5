#include "transport/connect/connection.hpp"

#include "transport/connect/listener_name.hpp"

namespace iwarp::connect {
namespace {

using channels::StreamUser;
using cm::Input;
using cm::State;
using End = StreamUser::Report::End;

constexpr int kRoundsPerTurn = 16;

}  // namespace

Connection::Connection(const Settings& settings, link::Socket socket, const Address& remote,
                       std::uint64_t node)
    : offers_enhancement_{settings.link.cm.mpa.revision >= 2},
      is_by_hand_{settings.is_by_hand},
      allows_shared_memory_{settings.allows_shared_memory},
      end_awaits_peer_{settings.end_awaits_peer},
      recognition_{settings.recognition},
      progress_threads_{settings.progress_threads},
      peer_timeout_{settings.link.cm.peer_timeout},
      demultiplexers_{settings.demultiplexers},
      link_{*this, settings.link, std::move(socket), remote, node} {}

void Connection::connect(core::QueuePair& queue_pair, const cm::ConnParam& offer,
                         const link::SocketOptions& options, Observer observer) {
  const std::scoped_lock lock{mutex_};
  registration_.start(shared_from_this(), progress_threads_);
  try {
    attach(queue_pair, offer, Input::connect);
  } catch (...) {
    registration_.stop();
    throw;
  }
  open(offer, options, std::move(observer));
}

void Connection::connect(std::shared_ptr<StreamUser> channel, const cm::ConnParam& offer,
                         Observer observer, const link::SocketOptions& options) {
  const std::scoped_lock lock{mutex_};
  registration_.start(shared_from_this(), progress_threads_);
  channel_ = std::move(channel);
  open(offer, options, std::move(observer));
}

void Connection::establish() {
  const std::scoped_lock lock{mutex_};
  holds_rtr_ = false;
  if (link::ByteStream* stream = std::exchange(held_stream_, nullptr))
    start_stream(*stream, link_.node().mpa_parameters());
  advance();
}

void Connection::open(const cm::ConnParam& offer, const link::SocketOptions& options,
                      Observer observer) {
  observer_ = std::move(observer);
  if (channel_) channel_->bind(trace_id(), registration_.waker());
  if (state() == State::mpareq_rcvd) {
    link_.answer(Input::accept, offer);
  } else {
    link_.connect(offer, options);
    if (is_by_hand_) trace::by_hand(trace_id());
  }
  advance();
}

// No other thread knows of the connection yet, and its listener's lock must not precede its own.
void Connection::await_request(const std::optional<cm::TcpSegment>& syn, RequestObserver observer) {
  request_observer_ = std::move(observer);
  link_.take_accepted(syn);
  if (is_by_hand_) trace::by_hand(trace_id());
}

std::optional<cm::EndStatus> Connection::accept(core::QueuePair& queue_pair,
                                                const cm::ConnParam& offer, Observer observer) {
  const std::scoped_lock lock{mutex_};
  if (const auto end_status = end_status_if_gone(offer)) return end_status;
  attach(queue_pair, offer, Input::accept);
  open(offer, {}, std::move(observer));
  return std::nullopt;
}

std::optional<cm::EndStatus> Connection::accept(std::shared_ptr<StreamUser> channel,
                                                const cm::ConnParam& offer) {
  const std::scoped_lock lock{mutex_};
  advance();  // a channel gets one connection, which must not be one that has just closed
  if (const auto end_status = end_status_if_gone(offer)) return end_status;
  channel_ = std::move(channel);
  open(offer, {}, nullptr);
  return std::nullopt;
}

std::optional<cm::EndStatus> Connection::end_status_if_gone(const cm::ConnParam& offer) {
  if (state() == State::mpareq_rcvd) return std::nullopt;
  link_.answer(Input::accept, offer);  // for the trace to show the refusal
  if (link_.node().own_frame()) throw_error(EINVAL, "the request has been answered already");
  return link_.node().end_status();
}

void Connection::reject(const cm::ConnParam& offer) {
  const std::scoped_lock lock{mutex_};
  check_private_data(offer, Input::reject);
  const bool was_answered = link_.node().own_frame().has_value();
  link_.answer(Input::reject, offer);
  if (was_answered) throw_error(EINVAL, "the request has been answered already");
  advance();
}

void Connection::refuse_request(Input why) {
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
  drop_queued_sends();
}

void Connection::cancel() {
  const std::scoped_lock lock{mutex_};
  end_locally();
}

void Connection::close() {
  const std::scoped_lock lock{mutex_};
  observer_ = nullptr;
  end_locally();
}

bool Connection::has_ended() {
  const std::scoped_lock lock{mutex_};
  return link_.node().end_status().outcome != Outcome::open;
}

bool Connection::awaits_answer() {
  const std::scoped_lock lock{mutex_};
  return state() == State::mpareq_rcvd;
}

void Connection::drop_queued_sends() {
  if (!channel_ || !has_stopped_stream_) return;
  std::exchange(channel_, nullptr)
      ->detach(exiting_ ? StreamUser::DetachMode::exit : StreamUser::DetachMode::drop_queued);
  advance();
}

void Connection::service(bool hung_up) {
  const std::scoped_lock lock{mutex_};
  hung_up_ |= hung_up;
  advance();
}

// The program's threads are still running, and must not be woken to find everything gone.
void Connection::close_at_exit(bool is_final) {
  const std::scoped_lock lock{mutex_};
  observer_ = nullptr;
  exiting_ = true;
  const bool can_close_in_order =
      state() == State::offloaded || link_.node().end_status().outcome != Outcome::open;
  if (is_final || !can_close_in_order) link_.handle(Input::exit);
  end_locally();
}

void Connection::end_locally() {
  if (state() == State::mpareq_rcvd) {
    link_.answer(Input::reject, {});
  } else if (link_.node().end_status().outcome == Outcome::open || state() == State::mparej_rcvd) {
    link_.handle(Input::disconnect);
  }
  advance();
  drop_queued_sends();
}

bool Connection::awaits_peers_fin() const {
  return state() == State::fin_wait1 || state() == State::fin_wait2;
}

void Connection::check_private_data(const cm::ConnParam& offer, Input call) const {
  const std::size_t limit = cm::private_data_limit(
      call == Input::connect ? offers_enhancement_ : request().enhanced.has_value());
  if (offer.private_data.size() <= limit) return;
  trace::offer(trace_id(), state(), call, offer);
  throw_error(EINVAL, std::to_string(offer.private_data.size()) +
                          " bytes of private data are more than the " + std::to_string(limit) +
                          " that this MPA frame holds");
}

void Connection::attach(core::QueuePair& queue_pair, const cm::ConnParam& offer, Input call) {
  check_private_data(offer, call);
  if (offer.ird > core::kMaxReadDepth || offer.ord > core::kMaxReadDepth) {
    throw_error(EINVAL, "IRD and ORD are at most " + std::to_string(core::kMaxReadDepth));
  }
  channel_ = channels::IwarpChannel::attach(queue_pair, core::QueuePair::Connected::by_manager);
}

void Connection::advance() {
  if (!registration_.waker() && state() != State::closed) start_watching();
  link_.advance();
  const State before = state();
  int rounds = 0;
  while (channel_ && run_data_path()) {
    if (++rounds == kRoundsPerTurn) {
      registration_.waker().wake();
      break;
    }
  }
  if (disconnect_is_due_ && state() == State::offloaded) link_.handle(Input::disconnect);
  if (state() != before || link_.has_faults()) link_.advance();

  const bool has_ended = link_.node().end_status().outcome != Outcome::open;
  if (has_ended && request_observer_) std::exchange(request_observer_, nullptr)(*this, false);
  if (!awaits_peers_fin() && std::exchange(holds_end_, false) && observer_)
    observer_({ConnectionEvent::Kind::ended, link_.node()});
  if (state() == State::closed && !channel_) {
    registration_.stop();
  } else {
    registration_.set_deadline(channel_ ? cm::earliest(link_.deadline(), data_path_deadline_)
                                        : link_.deadline());
  }
}

bool Connection::run_data_path() {
  const StreamUser::Report report = channel_->run(hung_up_);
  data_path_deadline_ = report.deadline;
  if (has_stopped_stream_) {
    if (report.end != End::none) channel_.reset();
    return false;
  }
  if (report.peer_has_sent && state() == State::accepting) {
    link_.handle(Input::rtr);
    link_.advance();
  }
  if (report.end == End::terminated) {
    link_.handle(Input::terminate);
  } else if (report.end == End::closed_locally) {
    link_.handle(Input::disconnect);
  } else if (report.end == End::stream_ended) {
    link_.stream_ended();
  }
  return report.more;
}

void Connection::start_watching() {
  registration_.start(shared_from_this(), progress_threads_);
  link_.watch_socket();
}

void Connection::watch(int fd) {
  hung_up_ = false;
  registration_.set_socket(fd);
}

std::unique_ptr<link::Flow> Connection::open_flow() {
  return std::make_unique<link::Flow>(demultiplexers_->of(trace_id().local.family),
                                      trace_id().local, trace_id().remote,
                                      [waker = registration_.waker()] { waker.wake(); });
}

bool Connection::is_within_host() const {
  return is_loopback(trace_id().remote) || trace_id().remote.ip == trace_id().local.ip;
}

// Now is the one time at which the listener is sure to be there, if it ever takes the request.
void Connection::connected() {
  if (recognition_ != Recognition::on_contact || !is_within_host()) return;
  try {
    listener_is_ours_ = ListenerName::exists_for(trace_id().remote);
  } catch (const std::system_error&) {
    listener_is_ours_.reset();  // it is asked as if it were on another host
  }
}

StreamUser::Opening Connection::opening_for(const cm::MpaParameters& mpa_parameters) const {
  using channels::Peer;
  StreamUser::Opening opening{
      .mpa_parameters = mpa_parameters,
      .allows_shared_memory = allows_shared_memory_ && is_within_host() && !link_.has_faults(),
      .close_timeout = peer_timeout_};
  const bool is_initiator = mpa_parameters.role == cm::Role::initiator;
  if (recognition_ == Recognition::never) return opening;
  if (recognition_ == Recognition::always || listener_is_ours_ == true) {
    opening.peer = Peer::ours;
    opening.greets = is_initiator;
  } else if (is_initiator ? !listener_is_ours_.has_value() : !is_within_host()) {
    // Only an empty Read is sure of an answer, but siw terminates one that it has no room for. Ours
    // always has room, and says so unless it speaks revision 1.
    const auto& enhanced = link_.node().peer_frame()->enhanced;
    if (enhanced && enhanced->ird != cm::kUnnegotiated && enhanced->ird > 0)
      opening.peer = Peer::unknown;
    opening.greets = is_initiator;
  }
  return opening;
}

void Connection::start_stream(link::ByteStream& stream, const cm::MpaParameters& mpa_parameters) {
  if (!channel_ || (is_intended_ && !is_intended_(*link_.node().peer_frame()))) {
    disconnect_is_due_ = true;
    return;
  }
  if (holds_rtr_) {
    held_stream_ = &stream;
    return;
  }
  channel_->start(stream, opening_for(mpa_parameters));
}

void Connection::stop_stream() {
  using enum StreamUser::DetachMode;
  held_stream_ = nullptr;
  if (!channel_ || std::exchange(has_stopped_stream_, true)) return;
  if (!channel_->detach(exiting_ ? exit : keep_queued)) channel_.reset();
}

std::function<void()> Connection::waker() {
  return [waker = registration_.waker()] { waker.wake(); };
}

faults::Target target_of(const core::Context& context) {
  return {{{{context.trace_id.local, context.trace_id.remote},
            {context.call_id().local, context.call_id().remote}}},
          context.number};
}

faults::Target Connection::queue_pair_as_target() {
  faults::Target target;
  if (core::QueuePair* queue_pair = channel_ ? channel_->queue_pair() : nullptr)
    queue_pair->serve([&] { target = target_of(queue_pair->context()); });
  return target;
}

void Connection::report(cm::IwEvent event) {
  using Kind = ConnectionEvent::Kind;
  if (event == cm::IwEvent::connect_request) {
    std::exchange(request_observer_, nullptr)(*this, true);
    return;
  }
  if (event == cm::IwEvent::disconnect) return;  // `close` follows
  Kind kind = Kind::established;
  if (link_.node().end_status().outcome != Outcome::open) {
    kind = event == cm::IwEvent::close ? Kind::ended : Kind::failed;
    stop_stream();
  } else if (link_.node().refusals() > 0 && !is_by_hand_) {
    trace::note(trace_id(), trace::Note::connected_before_listen);
  }
  holds_end_ = kind == Kind::ended && end_awaits_peer_ && awaits_peers_fin();
  if (observer_ && !holds_end_) observer_({kind, link_.node()});
}

}  // namespace iwarp::connect
