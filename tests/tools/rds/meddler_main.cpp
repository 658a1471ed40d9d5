// rds_meddler OWN PASSIVE drop|double|swap|flip|cut|nothing
//
// Stands between the two sides of a stress run with one task each, and meddles with one message of
// the active side's task. It also asks for more peers than any device has room for.
#include <poll.h>

#include <array>
#include <iostream>
#include <iwarp/rds.hpp>
#include <limits>
#include <string_view>
#include <vector>

namespace {

namespace rds = iwarp::rds;
using Message = std::vector<std::byte>;

constexpr int kVictim = 20;

class Meddler {
 public:
  Meddler(const iwarp::Address& own, const iwarp::Address& passive, std::string_view deed)
      : node_{own, {.max_peers = std::numeric_limits<std::uint32_t>::max()}},
        passive_{passive},
        deed_{deed} {}

  [[noreturn]] void run() {
    std::array<pollfd, 2> sockets{
        {{control_.descriptor(), POLLIN, 0}, {task_.descriptor(), POLLIN, 0}}};
    while (true) {
      poll(sockets.data(), sockets.size(), -1);
      // A notice vouches for the messages that were sent before it, so it must not overtake them.
      const auto notice = receive(control_);
      while (auto arrival = receive(task_)) meddle(arrival->first, arrival->second);
      if (notice) pass_on(control_, notice->first, notice->second);
    }
  }

 private:
  static std::optional<std::pair<rds::Endpoint, Message>> receive(rds::Socket& socket) {
    Message message(4096);
    const auto received = socket.receive(message, rds::kNoWait);
    if (!received) return std::nullopt;
    message.resize(received->size);
    return std::pair{received->from, message};
  }

  void meddle(const rds::Endpoint& from, Message& message) {
    const int number = from.node == passive_ ? 0 : ++count_;
    if (number == kVictim) {
      if (deed_ == "swap") held_ = message;
      if (deed_ == "drop" || deed_ == "swap") return;
      if (deed_ == "double") pass_on(task_, from, message);
      if (deed_ == "flip") message.back() ^= std::byte{1};
      if (deed_ == "cut") message.pop_back();
    }
    pass_on(task_, from, message);
    if (number == kVictim + 1 && deed_ == "swap") pass_on(task_, from, held_);
  }

  void pass_on(rds::Socket& socket, const rds::Endpoint& from, const Message& message) {
    if (from.node != passive_) active_ = from.node;
    const rds::Endpoint to{from.node == passive_ ? active_ : passive_, from.port};
    if (const std::error_code error = socket.send(to, message)) throw std::system_error{error};
  }

  rds::Node node_;
  rds::Socket task_ = node_.bind(4001);
  rds::Socket control_ = node_.bind(4000);
  iwarp::Address passive_;
  iwarp::Address active_;
  std::string_view deed_;
  int count_ = 0;
  Message held_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument{"expected OWN PASSIVE DEED"};
  Meddler{iwarp::Address::parse(argv[1]), iwarp::Address::parse(argv[2]), argv[3]}.run();
} catch (const std::exception& error) {
  std::cerr << "rds_meddler: " << error.what() << '\n';
  return 1;
}
