#include "transport/connect/roce/rendezvous.hpp"

#include <algorithm>
#include <bit>

#include "transport/channels/datagram/channel.hpp"
#include "transport/channels/datagram/receiver.hpp"
#include "transport/connect/roce/datagram_router.hpp"
#include "transport/link/descriptor_room.hpp"

namespace iwarp::connect {
namespace {

constexpr std::string_view kRoceListener = "iwarp/roce";
// Of a block's 256 numbers. The spare ones keep a number from coming back at once.
constexpr std::size_t kUsedOfABlock = 192;
// Strangers may keep this many requests waiting beyond one for each queue pair, and may take one
// descriptor in this many for their datagrams.
constexpr std::size_t kSpareRequests = 64;
constexpr std::size_t kDescriptorsPerStranger = 4;
constexpr progress::EngineSet kFirstEngine = 1;

Address at_port(Address address, std::uint16_t port) {
  address.port = port;
  return address;
}

Address ipv4_loopback() { return loopback_like({.family = Address::Family::ipv4}); }

std::string name_of_listener(Address listener) {
  listener.scope = 0;
  return listener.to_string();
}

}  // namespace

RoceRendezvous::RoceRendezvous(core::Device& device, Settings settings,
                               std::shared_ptr<GidTable> gids)
    : Rendezvous{device, std::move(settings)}, gids_{std::move(gids)} {}

std::uint32_t RoceRendezvous::propose_number() {
  const std::size_t in_use = device_.queue_pair_count();
  const std::scoped_lock lock{mutex_};
  if (in_use >= kUsedOfABlock * blocks_.size()) add_block();
  if (++last_number_ == wire::kMulticastQueuePair) ++last_number_;
  auto block = blocks_.lower_bound(port_of(last_number_));
  if (block == blocks_.end()) block = blocks_.begin();
  if (block->first != last_number_ >> 8) last_number_ = std::uint32_t{block->first} << 8;
  return last_number_;
}

void RoceRendezvous::add_block() {
  const bool has_ipv6 = gids_->has_ipv6();
  Block block{link::Socket::reserve_port(has_ipv6 ? Address::Family::ipv6 : Address::Family::ipv4)};
  const std::uint16_t port = block.reservation.local().port;
  listen(block, ipv4_loopback());
  blocks_.emplace(port, std::move(block));
  last_number_ = (std::uint32_t{port} << 8) - 1;
}

RoceRendezvous::Block& RoceRendezvous::block_of(std::uint32_t number) {
  const auto block = blocks_.find(port_of(number));
  if (block == blocks_.end()) throw_error(EACCES, "the queue pair is the parent process's");
  return block->second;
}

void RoceRendezvous::listen(Block& block, Address local) {
  local.port = block.reservation.local().port;
  if (std::ranges::find(block.listening, local) != block.listening.end()) return;
  link::Socket socket = link::Socket::bound_to(local, {.reserved_port = true});
  if (!block.name) block.name = std::make_unique<ListenerName>(socket, kRoceListener);
  listen_on(socket);
  block.listening.push_back(local);
}

// So no other program of this host is ever called by mistake.
bool RoceRendezvous::is_absent(const Address& listener) const {
  return listener.port == 0 ||
         (is_loopback(listener) && !ListenerName::exists_for(listener, kRoceListener));
}

void RoceRendezvous::modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  if (queue_pair.type() != IBV_QPT_UD) return Rendezvous::modify(queue_pair, given, mask);
  expect_datagrams(queue_pair.number());
  queue_pair.modify(given, mask);
  if (!queue_pair.lacks_channel()) return;
  queue_pair.depend_on(kFirstEngine);
  const std::scoped_lock lock{mutex_};
  channels::attach_datagram_channel(queue_pair, router_);
  receives_datagrams_ = true;
  add_datagram_address(last_queried_);
}

void RoceRendezvous::close() {
  Rendezvous::close();
  const std::scoped_lock lock{mutex_};
  for (auto& [port, block] : blocks_) block.name.reset();
}

Rendezvous::Route RoceRendezvous::route(std::uint32_t number, const ibv_ah_attr& address,
                                        std::uint32_t peer_number) {
  ibv_ah_attr global = address;
  if (address.is_global == 0) {
    if (!device_.profile().allows(core::Habit::missing_grh))
      throw_error(EINVAL, "RoCE needs a GRH");
    // The number alone finds a peer on this host.
    if (std::bit_cast<wire::Gid>(address.grh.dgid) == wire::Gid{})
      global.grh = {.dgid = std::bit_cast<ibv_gid>(gid_of(ipv4_loopback()))};
  }
  const auto [source, destination] = gids_->ends_of(gids_->route(global));
  listen(block_of(number), source);

  Route route{{at_port(source, port_of(number))}, {at_port(destination, port_of(peer_number))}};
  const bool is_own = is_loopback(destination) && blocks_.contains(port_of(peer_number));
  route.is_absent = !is_own && is_absent(route.peer.listener);
  if (route.is_absent) return route;
  std::uint64_t& token = tokens_[name_of_listener(route.peer.listener)];
  if (token == 0) token = Identity::new_secret();
  route.own.secret = token;
  return route;
}

bool RoceRendezvous::admits(const Caller& caller) {
  using enum Hello::Purpose;
  const Hello& hello = caller.hello;
  if (hello.purpose == datagrams) {
    accept_datagrams(caller);
  } else if (hello.purpose == confirm) {
    const auto token = tokens_.find(name_of_listener(hello.caller.listener));
    if (token != tokens_.end() &&
        Identity{.secret = token->second}.request_proof() == hello.callee_proof) {
      caller.connection->accept(nullptr, offer_with({}));
    } else {
      caller.connection->close();
    }
  } else {
    if (hello.purpose == connect && !caller.is_same_user) count_stranger(caller.connection, false);
    return true;
  }
  return false;
}

// A new one makes the oldest leave.
void RoceRendezvous::count_stranger(const std::shared_ptr<Connection>& connection,
                                    bool is_for_datagrams) {
  auto& counted = strangers_.at(is_for_datagrams ? 1 : 0);
  const std::size_t limit = is_for_datagrams ? link::descriptor_limit() / kDescriptorsPerStranger
                                             : device_.queue_pair_count() + kSpareRequests;
  const auto is_settled = [&](const std::weak_ptr<Connection>& weak) {
    const auto alive = weak.lock();
    return !alive || (is_for_datagrams ? alive->has_ended() : !alive->awaits_answer());
  };
  if (counted.size() >= limit) std::erase_if(counted, is_settled);
  for (; !counted.empty() && counted.size() >= limit; counted.pop_front()) {
    if (const auto oldest = counted.front().lock()) oldest->close();
  }
  counted.push_back(connection);
}

bool RoceRendezvous::is_proven(Caller& caller, const Side& side) {
  if (caller.is_same_user) return true;
  const Route& route = side.route;
  if (route.is_absent || caller.connection->trace_id().remote.ip != route.peer.listener.ip)
    return false;
  const std::uint64_t token = caller.hello.caller.secret;
  const std::string claim = name_of_listener(route.own.listener) + ' ' +
                            name_of_listener(route.peer.listener) + ' ' + std::to_string(token);
  if (confirmed_.contains(claim)) return true;
  if (caller.confirmation) return false;

  const auto on_answer = [weak = weak_from_this(), claim,
                          number = caller.hello.callee_queue_pair](const ConnectionEvent& event) {
    if (event.kind != ConnectionEvent::Kind::established) return;
    progress::engine_scheduler().call_at(progress::now(), [weak, claim, number] {
      const auto self = std::static_pointer_cast<RoceRendezvous>(weak.lock());
      if (!self) return;
      const std::scoped_lock lock{self->mutex_};
      self->confirmed_.insert(claim);
      self->match(number);
    });
  };
  const Hello question{
      .purpose = Hello::Purpose::confirm, .caller = {route.own.listener}, .callee_proof = token};
  try {
    caller.confirmation = prepare_question(route);
    caller.confirmation->connect(nullptr, offer_with(question.emit()), on_answer);
  } catch (const std::system_error&) {
    caller.connection->close();  // its requests then fail, where they would wait for ever
  }
  return false;
}

void RoceRendezvous::expect_datagrams(std::uint32_t number) {
  const std::scoped_lock lock{mutex_};
  Block& block = block_of(number);
  for (const Address& local : datagram_addresses_) listen(block, local);
  block.has_datagrams = true;
  if (router_) return;
  router_ = std::make_shared<DatagramRouter>(
      std::static_pointer_cast<RoceRendezvous>(shared_from_this()), gids_);
}

void RoceRendezvous::take_datagrams_at(const Address& local) {
  const std::scoped_lock lock{mutex_};
  add_datagram_address(local);
}

void RoceRendezvous::note_query(const Address& local) {
  const std::scoped_lock lock{mutex_};
  last_queried_ = local;
  if (receives_datagrams_) add_datagram_address(local);
}

// An address that cannot be bound, as while IPv6 checks it for duplicates, is tried again the next
// time. Peers on this host do not need it.
void RoceRendezvous::add_datagram_address(Address local) {
  local.port = 0;
  if (is_loopback(local) || is_wildcard(local) ||
      std::ranges::find(datagram_addresses_, local) != datagram_addresses_.end()) {
    return;
  }
  try {
    for (auto& [port, block] : blocks_) {
      if (block.has_datagrams) listen(block, local);
    }
  } catch (const std::system_error&) {
    return;  // the trace has the error
  }
  for (const auto& [gid, group] : groups_) group->also_hear(local);
  datagram_addresses_.push_back(local);
}

void RoceRendezvous::accept_datagrams(const Caller& caller) {
  if (!router_) return caller.connection->close();
  if (!caller.is_same_user) count_stranger(caller.connection, true);
  const auto may_be_source = [peer = caller.connection->trace_id().remote](const wire::Gid& gid) {
    return is_loopback(peer) || address_of(gid).ip == peer.ip;
  };
  caller.connection->accept(std::make_shared<channels::DatagramReceiver>(device_, may_be_source),
                            offer_with({}));
}

void RoceRendezvous::send_datagrams(const std::shared_ptr<channels::StreamUser>& sender,
                                    const Address& source, const Address& listener) {
  Settings settings = settings_;
  settings.link.cm.mpa.rtr = {};
  // Another host listens once its program has made an address handle, which may be just now.
  settings.link.cm.refusal_grace =
      is_loopback(listener) ? cm::Duration{} : cm::Settings{}.refusal_grace;
  try {
    prepare_call({{source}, {listener}}, settings)
        ->connect(sender, offer_with(Hello{.purpose = Hello::Purpose::datagrams}.emit()), nullptr);
  } catch (const std::system_error&) {
    sender->detach(channels::StreamUser::DetachMode::drop_queued);
  }
}

void RoceRendezvous::attach(core::QueuePair& queue_pair, const wire::Gid& group) {
  if (queue_pair.type() != IBV_QPT_UD || !wire::is_multicast(group))
    throw_error(EINVAL, "multicast takes a UD queue pair and a multicast GID");
  const std::scoped_lock lock{mutex_};
  auto entry = groups_.find(group);
  if (entry == groups_.end()) {
    if (groups_.size() == core::kMaxMulticastGroups)
      throw_error(ENOMEM, "the device has too many multicast groups");
    entry = groups_.emplace(group, channels::MulticastGroup::start(group)).first;
    for (const Address& local : datagram_addresses_) entry->second->also_hear(local);
  }
  entry->second->attach(queue_pair);
}

void RoceRendezvous::detach(const core::QueuePair& queue_pair, const wire::Gid& group) {
  const std::scoped_lock lock{mutex_};
  const auto entry = groups_.find(group);
  if (entry == groups_.end() || !entry->second->detach(queue_pair))
    throw_error(EINVAL, "the queue pair is not attached to that group");
  if (entry->second->is_empty()) groups_.erase(entry);
}

}  // namespace iwarp::connect
