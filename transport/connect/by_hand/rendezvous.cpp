#include "transport/connect/by_hand/rendezvous.hpp"

#include <tuple>

#include "trace/format.hpp"
#include "transport/channels/loopback/channel.hpp"
#include "transport/connect/by_hand/same_user.hpp"

namespace iwarp::connect {
namespace {

constexpr std::size_t kBacklog = 1024;
// How long a call is tried again while the peer's process has no queue pair in INIT.
constexpr std::chrono::minutes kRefusalGrace{10};

using Purpose = Hello::Purpose;

// A link-local address has another scope on each host.
auto key_of(const Address& listener, std::uint32_t number) {
  return std::tuple{listener.ip, listener.port, number};
}

}  // namespace

// Hand-set limits are not enforced on InfiniBand's terms, so each side allows the most.
cm::ConnParam Rendezvous::offer_with(std::vector<std::byte> private_data) {
  return {std::move(private_data), core::kMaxReadDepth, core::kMaxReadDepth};
}

bool Rendezvous::Caller::claims_to_be_peer_of(const Side& side) const {
  return key_of(hello.caller.listener, hello.caller_queue_pair) ==
             key_of(side.route.peer.listener, side.peer_queue_pair) &&
         hello.type == side.type;
}

Rendezvous::Rendezvous(core::Device& device, Settings settings)
    : device_{device}, settings_{std::move(settings)} {
  settings_.recognition = Recognition::always;
  settings_.is_by_hand = true;
  cm::Settings& cm = settings_.link.cm;
  cm.reply_timeout = cm.answer_timeout = progress::kForever;
  cm.refusal_grace = kRefusalGrace;
}

void Rendezvous::listen_on(link::Socket& socket) {
  if (!registration_.waker()) registration_.start(shared_from_this());
  listeners_.reserve(listeners_.size() + 1);
  listeners_.push_back(
      Listener::start(settings_, socket, kBacklog,
                      [this, index = listeners_.size(), waker = registration_.waker()] {
                        const std::scoped_lock lock{requests_mutex_};
                        requests_.push_back(index);
                        waker.wake();
                      }));
}

void Rendezvous::close() {
  const std::scoped_lock lock{mutex_};
  registration_.stop();
  for (const auto& listener : listeners_) listener->close();
  for (const auto& [number, caller] : std::exchange(callers_, {})) caller.connection->close();
}

void Rendezvous::modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  if (queue_pair.would_connect(given, mask)) return connect(queue_pair, given, mask);
  if ((mask & IBV_QP_STATE) != 0 && given.qp_state == IBV_QPS_ERR)
    take_answers(queue_pair.number());
  queue_pair.modify(given, mask);
}

// The program may have learnt in another way that its requests have arrived. An adapter would have
// completed them by then, and not flush them.
void Rendezvous::take_answers(std::uint32_t number) {
  const std::scoped_lock lock{mutex_};
  const auto side = sides_.find(number);
  if (side != sides_.end() && side->second.connection) side->second.connection->service(false);
}

void Rendezvous::connect(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  const std::uint32_t number = queue_pair.number();
  const ibv_ah_attr address =
      (mask & IBV_QP_AV) != 0 ? given.ah_attr : queue_pair.attributes().ah_attr;
  const std::scoped_lock lock{mutex_};
  Side side{route(number, address, given.dest_qp_num), given.dest_qp_num, queue_pair.type()};
  const auto own = key_of(side.route.own.listener, number);
  const auto peer = key_of(side.route.peer.listener, side.peer_queue_pair);
  if (own == peer) {
    queue_pair.modify(given, mask);
    device_.profile().allows(core::Habit::connected_by_hand);
    return channels::connect_by_loopback(queue_pair, queue_pair);
  }

  if (own < peer && !side.route.is_absent) side.connection = prepare_call(side.route, settings_);
  queue_pair.modify(given, mask);
  side.path = queue_pair.path();
  side.channel =
      Channel::attach(queue_pair, core::QueuePair::Connected::by_hand,
                      [weak = weak_from_this(), number](const std::weak_ptr<Channel>& channel,
                                                        progress::Duration patience) {
                        if (const auto self = weak.lock())
                          self->inquire_later(number, channel, patience);
                      });
  if (side.connection) call(number, side);
  sides_.insert_or_assign(number, std::move(side));
  match(number);
}

void Rendezvous::call(std::uint32_t number, Side& side) {
  side.connection->check_responder([weak = weak_from_this(), route = side.route,
                                    local = side.connection->trace_id().local,
                                    channel = side.channel](const cm::MpaFrame& reply) {
    const auto self = weak.lock();
    const auto acceptance = Acceptance::parse(reply.private_data);
    if (!self || !acceptance || !self->is_intended(route, local, acceptance->proof)) return false;
    channel->set_peer_path(acceptance->path);
    return true;
  });
  side.connection->connect(side.channel, introduce(number, side, Purpose::connect), nullptr);
  trace::queue_pair(side.connection->trace_id(), number, trace::Purpose::requests);
  device_.profile().allows(core::Habit::connected_by_hand, side.connection->trace_id());
}

void Rendezvous::forget(std::uint32_t queue_pair) {
  const std::scoped_lock lock{mutex_};
  const auto side = sides_.extract(queue_pair);
  if (!side) return;
  for (const auto& connection : {side.mapped().connection, side.mapped().inquiry}) {
    if (connection) connection->close();
  }
}

std::optional<Address> Rendezvous::listener_of_peer(std::uint32_t queue_pair) {
  const std::scoped_lock lock{mutex_};
  const auto side = sides_.find(queue_pair);
  if (side == sides_.end()) return std::nullopt;
  return side->second.route.peer.listener;
}

std::shared_ptr<Connection> Rendezvous::prepare_call(const Route& route,
                                                     const Settings& settings) const {
  // On RoCE the peer expects its calls from the address of our GID.
  Address source = device_.profile().is_roce() ? route.own.listener : Address{};
  source.port = 0;
  return std::make_shared<Connection>(
      settings, link::Socket::bound_towards(route.peer.listener, source), route.peer.listener);
}

std::shared_ptr<Connection> Rendezvous::prepare_question(const Route& route) const {
  Settings settings = settings_;
  settings.link.cm.refusal_grace = {};
  settings.link.cm.mpa.rtr = {};
  return prepare_call(route, settings);
}

cm::ConnParam Rendezvous::introduce(std::uint32_t number, const Side& side, Purpose purpose) {
  const Route& route = side.route;
  return offer_with(Hello{.purpose = purpose,
                          .caller = {route.own.listener, route.own.request_proof()},
                          .caller_queue_pair = number,
                          .callee_proof = route.peer.request_proof(),
                          .callee_queue_pair = side.peer_queue_pair,
                          .type = side.type,
                          .path = side.path}
                        .emit());
}

void Rendezvous::service(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  std::unique_lock requests_lock{requests_mutex_};
  const std::vector<std::size_t> requests = std::exchange(requests_, {});
  requests_lock.unlock();
  for (const std::size_t listener : requests) {
    if (const auto request = listeners_[listener]->take_request()) admit(request);
  }
  // Nothing says that a caller has gone, so those are looked for whenever their number has doubled.
  if (callers_.size() <= callers_at_next_sweep_) return;
  std::erase_if(callers_, [](const auto& entry) { return entry.second.connection->has_ended(); });
  callers_at_next_sweep_ = 2 * callers_.size();
}

void Rendezvous::admit(const std::shared_ptr<Connection>& request) {
  const auto hello = Hello::parse(request->request().private_data);
  if (!hello) return request->close();
  const Caller caller{request, *hello,
                      peer_is_same_user(request->trace_id().local, request->trace_id().remote)};
  if (!admits(caller)) return;
  if (hello->purpose == Purpose::inquire) return answer_inquiry(caller);
  if (hello->purpose != Purpose::connect) return request->close();
  callers_.emplace(hello->callee_queue_pair, caller);
  match(hello->callee_queue_pair);
}

void Rendezvous::match(std::uint32_t number) {
  const auto found = sides_.find(number);
  if (found == sides_.end()) return;
  Side& side = found->second;
  for (auto [entry, end] = callers_.equal_range(number); entry != end && !side.connection;) {
    Caller& caller = entry->second;
    if (!caller.claims_to_be_peer_of(side) || !is_proven(caller, side)) {
      ++entry;
      continue;
    }
    const auto connection = caller.connection;
    side.channel->set_peer_path(caller.hello.path);
    entry = callers_.erase(entry);
    const Acceptance acceptance{side.route.own.reply_proof(), side.path};
    if (connection->accept(side.channel, offer_with(acceptance.emit()))) continue;
    side.connection = connection;
    trace::queue_pair(connection->trace_id(), number, trace::Purpose::requests);
    device_.profile().allows(core::Habit::connected_by_hand, connection->trace_id());
  }
}

void Rendezvous::answer_inquiry(const Caller& caller) {
  const std::string reason = why_not_ready(caller);
  if (reason.empty()) {
    caller.connection->accept(nullptr, offer_with({}));
  } else {
    const Bytes text = std::as_bytes(std::span{reason});
    caller.connection->reject({.private_data = {text.begin(), text.end()}});
  }
}

std::string Rendezvous::why_not_ready(const Caller& caller) const {
  const std::uint32_t number = caller.hello.callee_queue_pair;
  const std::string name = "queue pair " + std::to_string(number);
  const auto side = sides_.find(number);
  const bool is_named = side != sides_.end() && caller.claims_to_be_peer_of(side->second);
  if (!is_named && !is_trusted(caller)) return name + " has not named the caller as its peer";
  const auto queue_pair = device_.find(number);
  if (!queue_pair) return name + " does not exist";
  if (queue_pair->type() != caller.hello.type) return name + " is of another type";
  const ibv_qp_state state = queue_pair->attributes().qp_state;
  if (state < IBV_QPS_RTR || state == IBV_QPS_ERR)
    return name + " is in " + trace::parse_qp_state(state);
  if (!is_named) return name + " is connected to another";
  return side->second.channel->phase() == Channel::Phase::ended ? name + " has lost its connection"
                                                                : "";
}

template <typename Action>
void Rendezvous::if_still_waiting(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                                  progress::Duration delay, Action action) {
  progress::Scheduler& scheduler = progress::engine_scheduler();
  scheduler.call_at(scheduler.now() + delay, [weak = weak_from_this(), number, channel, action] {
    const auto self = weak.lock();
    if (!self) return;
    const std::scoped_lock lock{self->mutex_};
    const auto side = self->sides_.find(number);
    if (side != self->sides_.end() && side->second.channel == channel.lock() &&
        side->second.channel->phase() == Channel::Phase::waiting) {
      action(*self, side->second);
    }
  });
}

void Rendezvous::inquire_later(std::uint32_t number, const std::weak_ptr<Channel>& channel,
                               progress::Duration patience) {
  if_still_waiting(number, channel, patience, [number, patience](Rendezvous& self, Side& side) {
    self.inquire(number, side, patience);
  });
}

void Rendezvous::inquire(std::uint32_t number, Side& side, progress::Duration patience) {
  if (side.route.is_absent) {
    trace::note({}, trace::Note::unknown_peer, side.type == IBV_QPT_RC);
    return side.channel->give_up(false);
  }
  const auto on_answer = [self = weak_from_this(), number, channel = std::weak_ptr{side.channel},
                          patience](const ConnectionEvent& event) {
    const auto alive = self.lock();
    if (!alive || event.kind == ConnectionEvent::Kind::ended) return;
    if (event.kind == ConnectionEvent::Kind::established)
      return alive->inquire_later(number, channel, patience);
    alive->if_still_waiting(number, channel, {},
                            [](Rendezvous&, Side& refused) { refused.channel->give_up(true); });
  };
  try {
    side.inquiry = prepare_question(side.route);
    side.inquiry->connect(nullptr, introduce(number, side, Purpose::inquire), on_answer);
    trace::queue_pair(side.inquiry->trace_id(), number, trace::Purpose::inquiry);
  } catch (const std::system_error&) {
    side.channel->give_up(false);  // with no descriptor for this, there is none for the connection
  }
}

}  // namespace iwarp::connect
