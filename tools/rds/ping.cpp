// iwarp rds ping. An answer is empty, so each ping has a port of its own to tell them apart.
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <list>
#include <tuple>
#include <vector>

#include "tools/common/errors.hpp"
#include "tools/rds/commands.hpp"
#include "tools/rds/console.hpp"
#include "tools/rds/nodes.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::rds {
namespace {

constexpr std::size_t kMostPingsInFlight = 8;
constexpr std::uint64_t kFirstPingPort = 2;
constexpr std::uint64_t kPingPorts = 65536 - kFirstPingPort;
// A signal that comes just before a wait is noticed after this long.
constexpr Duration kLongestPingWait = std::chrono::milliseconds{200};

class Pinger {
 public:
  explicit Pinger(const PingRequest& request)
      : request_{request},
        peer_{resolve_node(request.peer, iwarp::rds::kDefaultNodePort)},
        node_{open_node_towards(peer_, request.local)} {}

  int run() {
    while (!is_interrupted() && (sent_ != request_.count || !in_flight_.empty())) {
      if (may_send() && Clock::now() >= next_due_) send();
      wait();
      in_flight_.remove_if([this](Ping& ping) { return report_if_over(ping); });
    }
    for (Ping& ping : in_flight_) std::ignore = ping.socket.close();
    if (unanswered_ == 0 && answered_ > 0) return kExitOk;
    say(fmt::format("{} answered {} of {} pings", peer_.to_string(), answered_, sent_));
    return kExitFoundFailure;
  }

 private:
  struct Ping {
    std::uint64_t number;
    Socket socket;
    int descriptor;
    Clock::time_point sent_at;
  };

  bool may_send() const {
    return sent_ != request_.count && in_flight_.size() < kMostPingsInFlight;
  }

  void send() {
    Socket socket = node_.bind(static_cast<std::uint16_t>(kFirstPingPort + sent_ % kPingPorts));
    const int descriptor = socket.descriptor();
    const Clock::time_point now = Clock::now();
    next_due_ = now + request_.interval;
    ++sent_;
    if (const auto error = socket.send({peer_, iwarp::rds::kPingPort}, {}, iwarp::rds::kNoWait)) {
      report_failure(sent_, error.message());
    } else {
      in_flight_.push_back({sent_, std::move(socket), descriptor, now});
    }
  }

  void wait() const {
    const Clock::time_point now = Clock::now();
    Clock::time_point until = now + kLongestPingWait;
    if (may_send()) until = std::min(until, next_due_);
    std::vector<pollfd> answers;
    for (const Ping& ping : in_flight_) {
      until = std::min(until, ping.sent_at + request_.timeout);
      answers.push_back({.fd = ping.descriptor, .events = POLLIN});
    }
    const timespec timeout{.tv_nsec = std::max(until - now, Duration::zero()).count()};
    if (ppoll(answers.data(), answers.size(), &timeout, nullptr) < 0 && errno != EINTR) {
      throw_error(errno, "ppoll");
    }
  }

  bool report_if_over(Ping& ping) {
    const Duration taken = Clock::now() - ping.sent_at;
    if (ping.socket.receive({}, iwarp::rds::kNoWait)) {
      ++answered_;
      print_now(fmt::format("{:4}: {} usec\n", ping.number,
                            std::chrono::round<std::chrono::microseconds>(taken).count()));
    } else if (!ping.socket.take_in_doubt().empty()) {
      report_failure(ping.number, "the node restarted");
    } else if (taken >= request_.timeout) {
      report_failure(ping.number, "no answer in time");
    } else {
      return false;
    }
    std::ignore = ping.socket.close();  // or the node would go on sending it
    return true;
  }

  void report_failure(std::uint64_t number, const std::string& reason) {
    ++unanswered_;
    print_now(fmt::format("{:4}: ERROR: {}\n", number, reason));
  }

  const PingRequest& request_;
  Address peer_;
  Node node_;
  std::list<Ping> in_flight_;
  Clock::time_point next_due_;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t unanswered_ = 0;
};

}  // namespace

int perform(const PingRequest& request) {
  Pinger pinger{request};
  catch_interruption();
  return pinger.run();
}

}  // namespace iwarp::tools::rds
