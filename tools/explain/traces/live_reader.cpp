#include "tools/explain/traces/live_reader.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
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
constexpr std::chrono::milliseconds kDeliveryGap{100};
// How often a session is joined again while nothing comes of it. The pauses double, to 13 s in all.
constexpr int kRejoinLimit = 8;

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

  Owned<bt_interrupter, bt_interrupter_put_ref> interrupter_{bt_interrupter_create()};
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

// The relay says these only when the first message is asked for.
bool is_a_refusal(std::string_view cause) {
  return cause.starts_with("There is already a viewer") || cause.starts_with("Not a live session");
}

// The library tells these causes apart only in words.
std::string why_not_joined(const std::string& url, std::string_view cause) {
  if (is_a_refusal(cause)) return fmt::format("the relay daemon refuses: {}", cause);
  const std::string relay = url.substr(0, url.find("/host/"));
  if (cause.starts_with("Unable to connect to the requested live viewer session")) {
    return fmt::format(
        "the relay daemon has no such live session; `babeltrace2 -i lttng-live {}` lists them",
        relay);
  }
  return fmt::format("no lttng-relayd answers at {} ({})", relay, cause);
}

void pause_for(std::chrono::milliseconds time) { poll(nullptr, 0, static_cast<int>(time.count())); }

class Watch {
 public:
  Watch(const FinishedEnds& finished, const std::function<void(Evidence)>& deliver)
      : finished_{finished}, deliver_{deliver} {}

  void run(Port& port, const Interruption& interruption) {
    Dispatcher dispatcher{[this](const Event& event) { collector_.add(event); }, news_.gaps};
    while (!port.ended()) {
      // What the library has already fetched is not lost to an interruption.
      if (interruption.came() && !port.has_more_at_hand()) return;
      if (const Message message = port.next()) {
        now_ = std::max(now_, time_of(message.get()).value_or(now_));
        dispatcher.take(message.get(), now_);
        if (now_ - collected_at_ >= kDeliveryGap) collect_finished();
      } else if (!port.ended()) {
        pause_for(kRetryGap);
      }
    }
  }

  Timestamp now() const { return now_; }

  void report_flaw(std::string flaw) {
    news_.gaps.flaws.push_back(std::move(flaw));
    collect_finished();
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
    return gaps.lost_events > 0 || gaps.lost_packets > 0 || !gaps.flaws.empty() ||
           !gaps.damage.empty();
  }

  void collect_finished() {
    collected_at_ = now_;
    if (has_gaps()) collector_.distrust();
    collector_.hand_over(finished_(collector_.ends(), now_), news_, now_);
    if (!news_.ends.empty() || !news_.notes.empty() || !news_.queue_pairs.empty() ||
        !news_.troubled.empty() || has_gaps())
      deliver_(std::move(news_));
    news_ = {};
  }

  const FinishedEnds& finished_;
  const std::function<void(Evidence)>& deliver_;
  Collector collector_;
  Evidence news_;
  Timestamp now_{};
  Timestamp collected_at_{};
};

// libbabeltrace2 gives up on a session for faults that pass: a packet that the relay has before its
// metadata, or an event stamped before the last beacon. A viewer that joins again starts behind
// them. Returns the cause if the session could not be followed to its end.
std::optional<std::string> watch_to_the_end(const std::string& url, Watch& watch) {
  const Interruption interruption;
  std::optional<std::string> last_break;
  for (int fruitless = 0; !interruption.came(); ++fruitless) {
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): it does not follow the catch
    const Timestamp reached = watch.now();
    bool has_joined = false;
    try {
      read_live_session(url, interruption.interrupter(), [&](std::span<Port> ports) {
        has_joined = true;
        if (last_break) {
          watch.report_flaw(fmt::format(
              "The session broke off ({}) and was joined again, so steps may be missing.",
              *last_break));
        }
        watch.run(ports.front(), interruption);
      });
      break;
    } catch (const BabeltraceError& error) {
      if (interruption.came()) break;
      const bool is_shut_out = !has_joined || is_a_refusal(error.what());
      if (is_shut_out && last_break) return last_break;
      if (is_shut_out) throw std::runtime_error{url + ": " + why_not_joined(url, error.what())};
      last_break = error.what();
    }
    if (watch.now() > reached) fruitless = 0;
    if (fruitless == kRejoinLimit) return last_break;
    pause_for(kRetryGap * (1 << fruitless));
  }
  return std::nullopt;
}

}  // namespace

void read_live(const std::string& url, const FinishedEnds& finished,
               const std::function<void(Evidence)>& deliver) {
  check_form(url);
  Watch watch{finished, deliver};
  if (const auto cause = watch_to_the_end(url, watch)) {
    watch.note_damage(fmt::format("{} broke off: {}", url, *cause));
  }
  watch.finish();
}

}  // namespace iwarp::tools
