#include "tools/explain/traces/live_reader.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "tools/explain/traces/collector.hpp"
#include "tools/explain/traces/dispatcher.hpp"
#include "tools/explain/traces/graph.hpp"

namespace iwarp::tools {
namespace {

// The live protocol has no way to wait for data.
constexpr std::chrono::milliseconds kRetryGap{50};
// By the session's clock.
constexpr std::chrono::milliseconds kHarvestGap{100};

// While it lives, the first SIGINT ends the library's waits instead of the process.
class Interruption {
 public:
  Interruption() {
    if (!interrupter_) throw std::bad_alloc{};
    current = interrupter_.get();
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { bt_interrupter_set(current); };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(SIGINT, &action, &previous_);
  }
  ~Interruption() { sigaction(SIGINT, &previous_, nullptr); }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  const bt_interrupter& interrupter() const { return *interrupter_; }
  bool came() const { return bt_interrupter_is_set(interrupter_.get()) != 0; }

 private:
  static inline bt_interrupter* current = nullptr;

  Reference<bt_interrupter, bt_interrupter_put_ref> interrupter_{bt_interrupter_create()};
  struct sigaction previous_{};
};

void check_form(const std::string& url) {
  const std::size_t scheme = url.find("://");
  const std::size_t path = url.find("/host/", scheme + 3);
  const bool is_of_a_relay = url.starts_with("net://") || url.starts_with("net4://");
  if (!is_of_a_relay || path == std::string::npos || url.ends_with('/') ||
      std::ranges::count(url.substr(path), '/') != 3) {
    throw std::runtime_error{url +
                             ": a live session is named net://RELAY[:PORT]/host/HOST/SESSION"};
  }
}

// The library tells these causes apart only in words.
std::string why_not_joined(const std::string& url, std::string_view cause) {
  const std::string relay = url.substr(0, url.find("/host/"));
  if (cause.starts_with("Unable to connect to the requested live viewer session")) {
    return fmt::format(
        "the relay daemon has no such live session; `babeltrace2 -i lttng-live {}` lists them",
        relay);
  }
  return fmt::format("no lttng-relayd answers at {} ({})", relay, cause);
}

class Watch {
 public:
  Watch(const RipenessTest& ripe, const std::function<void(Evidence)>& deliver)
      : ripe_{ripe}, deliver_{deliver} {}

  void run(Port& port, const Interruption& interruption) {
    while (!port.ended()) {
      // What the library has already fetched is not lost to an interruption.
      if (interruption.came() && !port.has_more_at_hand()) return;
      if (const Message message = port.next()) {
        now_ = std::max(now_, time_of(message.get()).value_or(now_));
        dispatcher_.take(message.get(), now_);
        if (now_ - harvested_at_ >= kHarvestGap) harvest();
      } else if (!port.ended()) {
        poll(nullptr, 0, kRetryGap.count());
      }
    }
  }

  void note_damage(std::string damage) { news_.gaps.damage.push_back(std::move(damage)); }

  void finish() {
    if (has_gaps()) collector_.distrust();
    std::move(collector_).finish(news_, now_);
    deliver_(std::move(news_));
  }

 private:
  bool has_gaps() const {
    const Gaps& gaps = news_.gaps;
    return gaps.lost_events > 0 || gaps.lost_packets > 0 || !gaps.damage.empty();
  }

  void harvest() {
    harvested_at_ = now_;
    if (has_gaps()) collector_.distrust();
    collector_.hand_over(ripe_(collector_.ends(), now_), news_, now_);
    if (!news_.ends.empty() || has_gaps()) deliver_(std::move(news_));
    news_ = {};
  }

  const RipenessTest& ripe_;
  const std::function<void(Evidence)>& deliver_;
  Collector collector_;
  Evidence news_;
  Dispatcher dispatcher_{[this](const Event& event) { collector_.add(event); }, news_.gaps};
  Timestamp now_{};
  Timestamp harvested_at_{};
};

}  // namespace

void read_live(const std::string& url, const RipenessTest& ripe,
               const std::function<void(Evidence)>& deliver) {
  check_form(url);
  const Interruption interruption;
  Watch watch{ripe, deliver};
  bool has_joined = false;
  try {
    read_live_session(url, interruption.interrupter(), [&](std::span<Port> ports) {
      has_joined = true;
      watch.run(ports.front(), interruption);
    });
  } catch (const BabeltraceError& error) {
    if (!interruption.came()) {
      if (!has_joined) throw std::runtime_error{url + ": " + why_not_joined(url, error.what())};
      watch.note_damage(fmt::format("{} broke off: {}", url, error.what()));
    }
  }
  watch.finish();
}

}  // namespace iwarp::tools
