#include "transport/dropin/by_hand/rendezvous.hpp"

#include <list>
#include <tuple>
#include <unordered_map>

#include "transport/device/connections/listener.hpp"
#include "transport/dropin/by_hand/identity.hpp"
#include "transport/dropin/by_hand/same_user.hpp"
#include "transport/dropin/front.hpp"

namespace iwarp::dropin {
namespace {

using Clock = std::chrono::steady_clock;

// How much later than one side the other may get to RTR.
constexpr std::chrono::minutes kPatience{10};
constexpr std::size_t kBacklog = 1024;

// A queue pair in RTR.
struct Side {
  std::shared_ptr<device::QueuePair> queue_pair;
  Identity peer;
  std::uint32_t peer_queue_pair = 0;
  std::shared_ptr<device::Connection> connection;  // null while it waits to be called
  cm::Time gives_up;
};

// A request from a process that is allowed in, for a queue pair that may not be in RTR yet.
struct Caller {
  std::shared_ptr<device::Connection> connection;
  Introduction introduction;
  bool is_same_user = false;
  cm::Time gives_up;

  bool is_awaited_by(const Side& side) const {
    const Identity& identity = introduction.caller;
    return !side.connection && introduction.caller_queue_pair == side.peer_queue_pair &&
           identity.listener == side.peer.listener &&
           (is_same_user ||
            (side.peer.secret != 0 && identity.secret == side.peer.request_proof()));
  }
};

// Hand-set limits are not enforced on InfiniBand's terms, so each side allows the most.
cm::Offer offer_with(std::vector<std::byte> private_data) {
  return {std::move(private_data), device::kMaxReadDepth, device::kMaxReadDepth};
}

class Rendezvous final : public device::Watcher, public std::enable_shared_from_this<Rendezvous> {
 public:
  Rendezvous() : identity_{the_adapter()->options().gid_address, Identity::new_secret()} {
    identity_.listener.port = 0;
    // Programs that use rdma_cm query the port too, and must not fail over this.
    bind_error_ = error_of([this] {
      reserved_ = link::Socket::bound_to(identity_.listener);
      identity_.listener = reserved_.local();
    });
  }

  const Identity& identity() const { return identity_; }
  bool is_inherited() const { return process_ != ::getpid(); }

  void listen();
  void add(Side side);
  void remove(std::uint32_t queue_pair);

  void service(bool hung_up) override;
  void wind_down(bool last_call) override;

 private:
  void call(Side& side);
  void admit(const std::shared_ptr<device::Connection>& request);
  bool is_settled(const Caller& caller, cm::Time now);
  void match();

  Identity identity_;
  pid_t process_ = ::getpid();
  link::Socket reserved_;
  int bind_error_ = 0;
  std::shared_ptr<device::Listener> listener_;
  device::Watch watch_;
  std::unordered_map<std::uint32_t, Side> sides_;
  std::list<Caller> callers_;
};

struct Current {
  Rendezvous& get() {
    // The parent's is left as it is: its locks may be held by threads that the child lacks.
    if (all.empty() || all.back()->is_inherited()) all.push_back(std::make_shared<Rendezvous>());
    return *all.back();
  }
  std::vector<std::shared_ptr<Rendezvous>> all;
};
using LockedRendezvous = Locked<Current, Table::rendezvous>;

void Rendezvous::listen() {
  if (listener_) return;
  if (bind_error_ != 0) throw_error(bind_error_, "the GID address is not one of this host");
  link::Settings settings = the_adapter()->link_settings();
  settings.cm.answer_timeout = kPatience;
  if (!watch_.waker()) watch_.start(shared_from_this());
  listener_ = device::Listener::start(settings, reserved_, kBacklog,
                                      [waker = watch_.waker()] { waker.wake(); });
}

void Rendezvous::add(Side side) {
  const std::uint32_t number = side.queue_pair->number();
  const auto own = std::tie(identity_.listener.ip, identity_.listener.port, number);
  const auto peer = std::tie(side.peer.listener.ip, side.peer.listener.port, side.peer_queue_pair);
  if (own == peer) unsupported("a queue pair connected to itself");
  listen();
  if (own < peer) call(side);
  side.queue_pair->hide_connection();
  side.gives_up = Clock::now() + kPatience;
  sides_.insert_or_assign(number, std::move(side));
  match();
}

void Rendezvous::remove(std::uint32_t queue_pair) {
  const auto side = sides_.extract(queue_pair);
  if (side && side.mapped().connection) side.mapped().connection->close();
}

void Rendezvous::call(Side& side) {
  link::Settings settings = the_adapter()->link_settings();
  settings.cm.refusal_grace = settings.cm.peer_timeout;
  settings.cm.peer_timeout = kPatience;
  Introduction introduction{identity_, side.queue_pair->number(), side.peer.request_proof(),
                            side.peer_queue_pair};
  // A bare LID does not say whose port it is.
  introduction.caller.secret = side.peer.secret == 0 ? 0 : identity_.request_proof();
  side.connection = std::make_shared<device::Connection>(
      settings, link::Socket::bound_towards(side.peer.listener), side.peer.listener);
  side.connection->check_responder(
      [peer = side.peer, local = side.connection->subject().local](const cm::MpaFrame& reply) {
        return peer.secret != 0 ? reply.private_data == peer.reply_proof()
                                : peer_is_same_user(local, peer.listener);
      });
  side.queue_pair->hide_connection();
  side.connection->connect(*side.queue_pair, offer_with(introduction.emit()), {}, nullptr);
  trace::note(side.connection->subject(), trace::Note::connected_by_hand);
}

void Rendezvous::service(bool /*hung_up*/) {
  const LockedRendezvous lock;
  while (const auto request = listener_->take_request()) admit(request);
  match();
}

void Rendezvous::wind_down(bool /*last_call*/) {
  const LockedRendezvous lock;
  watch_.stop();
}

void Rendezvous::admit(const std::shared_ptr<device::Connection>& request) {
  const auto introduction = Introduction::parse(request->request().private_data);
  const bool is_same_user = peer_is_same_user(request->subject().local, request->subject().remote);
  if (introduction &&
      (introduction->callee_proof == 0 ? is_same_user
                                       : introduction->callee_proof == identity_.request_proof())) {
    callers_.push_back({request, *introduction, is_same_user, Clock::now() + kPatience});
  } else {
    request->close();
  }
}

// True if the caller has been accepted, has gone or has waited too long.
bool Rendezvous::is_settled(const Caller& caller, cm::Time now) {
  const auto found = sides_.find(caller.introduction.callee_queue_pair);
  if (found == sides_.end() || !caller.is_awaited_by(found->second)) return caller.gives_up <= now;
  Side& side = found->second;
  error_of([&] {
    if (!caller.connection->accept(*side.queue_pair, offer_with(identity_.reply_proof()), nullptr))
      side.connection = caller.connection;
  });
  if (side.connection) {
    trace::note(side.connection->subject(), trace::Note::connected_by_hand);
  } else {
    caller.connection->close();
  }
  return true;
}

void Rendezvous::match() {
  const cm::Time now = Clock::now();
  callers_.remove_if([&](const Caller& caller) { return is_settled(caller, now); });
  std::optional<cm::Time> next;
  if (!callers_.empty()) next = callers_.front().gives_up;
  for (const auto& [number, side] : sides_) {
    if (side.connection) continue;
    if (side.gives_up <= now) {
      side.queue_pair->detach(0, true);
    } else {
      next = std::min(next.value_or(side.gives_up), side.gives_up);
    }
  }
  watch_.set_deadline(next);
}

Identity peer_at(const ibv_ah_attr& address, const Identity& own) {
  if (address.is_global != 0) {
    if (const auto peer = Identity::from_gid(address.grh.dgid)) return *peer;
  }
  if (address.dlid == 0)
    throw_error(EINVAL, "neither the GID nor the LID is that of an iwarp device");
  Identity peer{.listener = own.listener};
  peer.listener.port = address.dlid;
  return peer;
}

}  // namespace

class HandConnection {
 public:
  explicit HandConnection(std::uint32_t queue_pair) : queue_pair_{queue_pair} {}
  HandConnection(const HandConnection&) = delete;
  HandConnection& operator=(const HandConnection&) = delete;
  ~HandConnection() {
    error_of([this] { LockedRendezvous()->get().remove(queue_pair_); });
  }

 private:
  std::uint32_t queue_pair_;
};

ibv_gid own_gid() { return LockedRendezvous()->get().identity().to_gid(); }

std::uint16_t own_lid() { return LockedRendezvous()->get().identity().listener.port; }

void expect_connections_by_hand() {
  if (!the_adapter()->options().strict) error_of([] { LockedRendezvous()->get().listen(); });
}

std::shared_ptr<HandConnection> connect_by_hand(
    const std::shared_ptr<device::QueuePair>& queue_pair, const ibv_ah_attr& address,
    std::uint32_t peer_queue_pair) {
  if (the_adapter()->options().strict) {
    trace::note({}, trace::Note::connected_by_hand);
    throw_error(EINVAL, "an iWARP adapter connects only through rdma_cm");
  }
  auto connection = std::make_shared<HandConnection>(queue_pair->number());
  const LockedRendezvous current;
  Rendezvous& rendezvous = current->get();
  rendezvous.add({queue_pair, peer_at(address, rendezvous.identity()), peer_queue_pair});
  return connection;
}

}  // namespace iwarp::dropin
