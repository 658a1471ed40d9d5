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

// Hand-set limits are not enforced on InfiniBand's terms, so each side allows the most.
cm::Offer offer_with(std::vector<std::byte> private_data) {
  return {std::move(private_data), core::kMaxReadDepth, core::kMaxReadDepth};
}

}  // namespace

bool Rendezvous::Caller::is_named_by(const Side& side) const {
  const Identity& identity = introduction.caller;
  return introduction.caller_queue_pair == side.peer_queue_pair &&
         identity.listener == side.peer.listener &&
         (is_same_user || (side.peer.secret != 0 && identity.secret == side.peer.request_proof()));
}

Rendezvous::Rendezvous(core::Device& device, Settings settings, const Address& address)
    : device_{device}, settings_{std::move(settings)}, identity_{address, Identity::new_secret()} {
  settings_.recognition = Recognition::always;
  cm::Settings& cm = settings_.link.cm;
  cm.reply_timeout = cm.answer_timeout = progress::kForever;
  cm.refusal_grace = kRefusalGrace;
  identity_.listener.port = 0;
  try {
    reserved_ = link::Socket::bound_to(identity_.listener);
    identity_.listener = reserved_.local();
  } catch (const std::system_error& error) {
    // Programs that use rdma_cm query the port too, and must not fail over this.
    bind_error_ = error.code().value();
  }
}

void Rendezvous::expect_calls() {
  const std::scoped_lock lock{mutex_};
  try {
    listen();
  } catch (const std::system_error&) {
    return;  // connect() tries again, and says why not
  }
}

void Rendezvous::listen() {
  if (listener_) return;
  if (bind_error_ != 0) throw_error(bind_error_, "the GID address is not one of this host");
  if (!watch_.waker()) watch_.start(shared_from_this());
  listener_ =
      Listener::start(settings_, reserved_, kBacklog, [waker = watch_.waker()] { waker.wake(); });
}

void Rendezvous::close() {
  const std::scoped_lock lock{mutex_};
  watch_.stop();
  if (listener_) listener_->close();
  for (const auto& [number, caller] : std::exchange(callers_, {})) caller.connection->close();
}

Identity Rendezvous::peer_at(const ibv_ah_attr& address) const {
  if (address.is_global != 0) {
    if (const auto peer = Identity::from_gid(address.grh.dgid)) return *peer;
  }
  if (address.dlid == 0)
    throw_error(EINVAL, "neither the GID nor the LID is that of an iwarp device");
  Identity peer{.listener = identity_.listener};
  peer.listener.port = address.dlid;
  return peer;
}

void Rendezvous::connect(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  const std::uint32_t number = queue_pair.number();
  Side side{peer_at((mask & IBV_QP_AV) != 0 ? given.ah_attr : queue_pair.attributes().ah_attr),
            given.dest_qp_num};
  const auto own = std::tie(identity_.listener.ip, identity_.listener.port, number);
  const auto peer = std::tie(side.peer.listener.ip, side.peer.listener.port, side.peer_queue_pair);
  if (own == peer) {
    queue_pair.modify(given, mask);
    device_.profile().allows(core::Habit::connected_by_hand);
    return channels::connect_by_loopback(queue_pair, queue_pair);
  }

  const std::scoped_lock lock{mutex_};
  listen();
  if (own < peer) side.connection = prepare_call(side.peer, false);
  queue_pair.modify(given, mask);
  side.channel =
      Channel::attach(queue_pair, core::QueuePair::Connected::by_hand,
                      [weak = weak_from_this(), number](const std::weak_ptr<Channel>& channel,
                                                        progress::Duration patience) {
                        if (const auto self = weak.lock())
                          self->inquire_later(number, channel, patience);
                      });
  if (side.connection) {
    side.connection->connect(side.channel, introduce(number, side, false), nullptr);
    device_.profile().allows(core::Habit::connected_by_hand, side.connection->subject());
  }
  sides_.insert_or_assign(number, std::move(side));
  match(number);
}

void Rendezvous::forget(std::uint32_t queue_pair) {
  const std::scoped_lock lock{mutex_};
  const auto side = sides_.extract(queue_pair);
  if (!side) return;
  for (const auto& connection : {side.mapped().connection, side.mapped().inquiry}) {
    if (connection) connection->close();
  }
}

std::shared_ptr<Connection> Rendezvous::prepare_call(const Identity& peer, bool is_inquiry) const {
  Settings settings = settings_;
  if (is_inquiry) {
    settings.link.cm.refusal_grace = {};
    settings.link.cm.mpa.rtr = {};
  }
  auto connection = std::make_shared<Connection>(
      settings, link::Socket::bound_towards(peer.listener), peer.listener);
  connection->check_responder(
      [peer, local = connection->subject().local](const cm::MpaFrame& reply) {
        return peer.secret != 0 ? reply.private_data == peer.reply_proof()
                                : peer_is_same_user(local, peer.listener);
      });
  return connection;
}

cm::Offer Rendezvous::introduce(std::uint32_t number, const Side& side, bool is_inquiry) const {
  Introduction introduction{identity_, number, side.peer.request_proof(), side.peer_queue_pair,
                            is_inquiry};
  // A bare LID does not say whose port it is.
  introduction.caller.secret = side.peer.secret == 0 ? 0 : identity_.request_proof();
  return offer_with(introduction.emit());
}

void Rendezvous::service(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  if (!listener_) return;
  while (const auto request = listener_->take_request()) admit(request);
  // Nothing says that a caller has gone, so those are looked for whenever their number has doubled.
  if (callers_.size() <= callers_at_next_sweep_) return;
  std::erase_if(callers_, [](const auto& entry) { return entry.second.connection->has_ended(); });
  callers_at_next_sweep_ = 2 * callers_.size();
}

void Rendezvous::admit(const std::shared_ptr<Connection>& request) {
  const auto introduction = Introduction::parse(request->request().private_data);
  const bool is_same_user = peer_is_same_user(request->subject().local, request->subject().remote);
  if (!introduction ||
      (introduction->callee_proof == 0 ? !is_same_user
                                       : introduction->callee_proof != identity_.request_proof())) {
    return request->close();
  }
  const Caller caller{request, *introduction, is_same_user};
  if (introduction->is_inquiry) return answer_inquiry(caller);
  callers_.emplace(introduction->callee_queue_pair, caller);
  match(introduction->callee_queue_pair);
}

void Rendezvous::match(std::uint32_t number) {
  const auto found = sides_.find(number);
  if (found == sides_.end()) return;
  Side& side = found->second;
  for (auto [entry, end] = callers_.equal_range(number); entry != end && !side.connection;) {
    if (!entry->second.is_named_by(side)) {
      ++entry;
      continue;
    }
    const auto connection = entry->second.connection;
    entry = callers_.erase(entry);
    if (connection->accept(side.channel, offer_with(identity_.reply_proof()))) continue;
    side.connection = connection;
    device_.profile().allows(core::Habit::connected_by_hand, connection->subject());
  }
}

void Rendezvous::answer_inquiry(const Caller& caller) {
  const std::string reason = why_not_ready(caller);
  if (reason.empty()) {
    caller.connection->accept(nullptr, offer_with(identity_.reply_proof()));
  } else {
    const Bytes text = std::as_bytes(std::span{reason});
    caller.connection->reject({.private_data = {text.begin(), text.end()}});
  }
}

std::string Rendezvous::why_not_ready(const Caller& caller) const {
  const std::uint32_t number = caller.introduction.callee_queue_pair;
  const std::string name = "queue pair " + std::to_string(number);
  const auto queue_pair = device_.find(number);
  if (!queue_pair) return name + " does not exist";
  const ibv_qp_state state = queue_pair->attributes().qp_state;
  if (state < IBV_QPS_RTR || state == IBV_QPS_ERR)
    return name + " is in " + trace::parse_qp_state(state);
  const auto side = sides_.find(number);
  if (side == sides_.end() || !caller.is_named_by(side->second))
    return name + " is connected to another";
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
  const auto on_answer = [self = weak_from_this(), number, channel = std::weak_ptr{side.channel},
                          patience](const ConnectionEvent& event) {
    const auto alive = self.lock();
    if (!alive || event.kind == ConnectionEvent::Kind::ended) return;
    if (event.kind == ConnectionEvent::Kind::established)
      return alive->inquire_later(number, channel, patience);
    alive->if_still_waiting(number, channel, {},
                            [](Rendezvous&, Side& refused) { refused.channel->give_up(); });
  };
  try {
    side.inquiry = prepare_call(side.peer, true);
    side.inquiry->connect(nullptr, introduce(number, side, true), on_answer);
  } catch (const std::system_error&) {
    side.channel->give_up();  // with no descriptor for this, there is none for the connection
  }
}

}  // namespace iwarp::connect
