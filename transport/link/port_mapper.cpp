#include "transport/link/port_mapper.hpp"

#include <array>

#include "transport/system/random.hpp"
#include "transport/wire/port_query.hpp"

namespace iwarp::link {
namespace {

constexpr int kQueriesPerTurn = 64;
constexpr std::chrono::milliseconds kFirstQueryGap{50};
constexpr std::chrono::milliseconds kLongestQueryGap{1000};

// One more than a query takes, so that a longer datagram is not cut to fit.
using QueryBytes = std::array<std::byte, wire::PortQuery::kSize + 1>;

// A program may use one number in both spaces, so those of datagram ids are moved along. Privileged
// ports stay where they are.
constexpr int kFirstOrdinaryPort = 1024;
constexpr int kOrdinaryPorts = 65536 - kFirstOrdinaryPort;
constexpr int kDatagramShift = 10007;

std::uint16_t shifted(std::uint16_t port, PortSpace space, int by) {
  if (space != PortSpace::datagram || port < kFirstOrdinaryPort) return port;
  return static_cast<std::uint16_t>(
      kFirstOrdinaryPort + (port - kFirstOrdinaryPort + kOrdinaryPorts + by) % kOrdinaryPorts);
}

Address with_any_port(Address address) {
  address.port = 0;
  return address;
}

}  // namespace

class MappedPort::Answerer final : public progress::EventHandler {
 public:
  Answerer(UdpSocket bound, PortSpace port_space) : socket{std::move(bound)}, space{port_space} {}

  void service(bool /*hung_up*/) override {
    const std::scoped_lock lock{mutex};
    QueryBytes bytes;
    for (int turn = 0; turn < kQueriesPerTurn; ++turn) {
      const UdpSocket::Received received = socket.receive(bytes);
      if (received.error != 0) return;
      auto query = wire::PortQuery::parse(received.bytes);
      if (!query || query->is_answer) continue;
      query->is_answer = true;
      query->port = query->space == static_cast<std::uint8_t>(space) ? tcp_port : 0;
      socket.send(query->emit(), received.from);
    }
    watch.waker().wake();
  }

  void close_at_exit(bool /*is_final*/) override {
    const std::scoped_lock lock{mutex};
    watch.stop();
    socket = UdpSocket{};
  }

  std::mutex mutex;
  UdpSocket socket;
  PortSpace space;
  progress::Registration watch;
  std::uint16_t tcp_port = 0;
};

MappedPort::MappedPort(Address local, PortSpace space, std::optional<bool> ipv6_only) {
  local.port = shifted(local.port, space, kDatagramShift);
  answerer_ = std::make_shared<Answerer>(UdpSocket::bound_to(local, ipv6_only), space);
  const std::scoped_lock lock{answerer_->mutex};
  number_ = shifted(answerer_->socket.local().port, space, -kDatagramShift);
  answerer_->watch.start_on(answerer_, answerer_->socket.fd());
}

MappedPort::~MappedPort() { answerer_->close_at_exit(true); }

void MappedPort::map_to(std::uint16_t tcp_port) {
  const std::scoped_lock lock{answerer_->mutex};
  answerer_->tcp_port = tcp_port;
}

PortLookup::PortLookup(Address local, Address remote, PortSpace space)
    : socket_{UdpSocket::asking(with_any_port(local))},
      mapper_{remote},
      space_{space},
      nonce_{unpredictable<std::uint64_t>()},
      gap_{kFirstQueryGap} {
  mapper_.port = shifted(remote.port, space, kDatagramShift);
}

int PortLookup::advance(progress::Time now) {
  if (now >= next_query_) {
    next_query_ = now + gap_;
    gap_ = std::min<progress::Duration>(2 * gap_, kLongestQueryGap);
    const wire::PortQuery query{.space = static_cast<std::uint8_t>(space_), .nonce = nonce_};
    const int error = socket_.send(query.emit(), mapper_);
    if (error != 0 && error != EAGAIN && error != ENOBUFS) return error;
  }
  QueryBytes bytes;
  for (int turn = 0; turn < kQueriesPerTurn; ++turn) {
    const UdpSocket::Received received = socket_.receive(bytes);
    if (received.error != 0) return received.error == EAGAIN ? EINPROGRESS : received.error;
    const auto answer = wire::PortQuery::parse(received.bytes);
    if (!answer || answer->nonce != nonce_) continue;
    // The socket may have been given the very port that it asks.
    port_ = answer->port;
    return answer->is_answer && port_ != 0 ? 0 : ECONNREFUSED;
  }
  return EINPROGRESS;
}

}  // namespace iwarp::link
