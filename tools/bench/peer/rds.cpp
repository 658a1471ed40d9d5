// The works of iwarp-bench-rds: two RDS nodes with the default options, and blocking calls.
#include "iwarp/rds.hpp"

#include <array>
#include <stdexcept>
#include <tuple>

#include "tools/bench/peer/works.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr std::uint16_t kDataPort = 4000;
constexpr std::uint16_t kGreetingPort = 4001;
constexpr std::size_t kStreamMessageSize = 64 << 10;
constexpr std::chrono::milliseconds kGreetingInterval{100};
constexpr std::chrono::seconds kLinger{5};

Address loopback(std::uint16_t port) { return {Address::Family::ipv4, {127, 0, 0, 1}, port}; }

void require(std::error_code error) {
  if (error) throw std::system_error{error, "cannot send"};
}

// A socket whose peer is bound and connected.
class Talker {
 public:
  explicit Talker(const Part& part)
      : is_server_{part.is_server},
        peer_{loopback(ntohs(part.address.sin_port)), kDataPort},
        node_{is_server_ ? peer_.node : loopback(0)},
        socket_{node_.bind(kDataPort)},
        greeter_{node_.bind(kGreetingPort)} {
    if (is_server_) peer_.node = greeter_.receive({}).value().from.node;
    // The server listens before it binds, and discards what comes in between.
    do {
      require(greeter_.send({peer_.node, kGreetingPort}, {}));
    } while (!is_server_ && !greeter_.receive({}, kGreetingInterval));
  }

  // The server sends the last message.
  ~Talker() { std::ignore = socket_.close(is_server_ ? kLinger : rds::kNoWait); }

  void send(std::span<const std::byte> message) { require(socket_.send(peer_, message)); }

  void receive(std::span<std::byte> room) {
    if (socket_.receive(room).value().size != room.size()) {
      throw std::runtime_error{"a message has the wrong size"};
    }
  }

  void exchange() {
    if (is_server_) receive(small_);
    send(small_);
    if (!is_server_) receive(small_);
  }

 private:
  bool is_server_;
  rds::Endpoint peer_;
  rds::Node node_;
  rds::Socket socket_;
  rds::Socket greeter_;
  std::array<std::byte, kMessageSize> small_{};
};

void rds_ping_pong(const Part& part) {
  Talker talker{part};
  const double latency = median_latency(part.count, [&] { talker.exchange(); });
  if (!part.is_server) print_reading("median", latency);
}

void rds_stream(const Part& part) {
  Talker talker{part};
  std::vector<std::byte> message(kStreamMessageSize, std::byte{'x'});
  const double seconds = seconds_taken([&] {
    for (int left = part.count; left > 0; --left) {
      part.is_server ? talker.receive(message) : talker.send(message);
    }
    talker.exchange();  // the clock stops once everything has been read
  });
  const double mebibytes = part.count * (double{kStreamMessageSize} / (1 << 20));
  if (!part.is_server) print_reading("bandwidth", mebibytes / seconds);
}

}  // namespace

std::vector<Work> works() { return {{"rds-ping-pong", rds_ping_pong}, {"rds-stream", rds_stream}}; }

}  // namespace iwarp::tools::bench
