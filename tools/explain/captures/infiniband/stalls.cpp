#include "tools/explain/captures/infiniband/stalls.hpp"

#include <algorithm>
#include <utility>

namespace iwarp::tools::captures::ib {
namespace {

using namespace std::chrono_literals;
using Answer = Stall::Answer;

constexpr int kRetryForEver = 7;
constexpr std::uint64_t kMostTimeouts = 8;
constexpr std::uint32_t kSmallestMtu = 256;
// What software adds to a timer.
constexpr auto kTimerSlack = 50ms;

// The codes stand for 0.01, 0.02, 0.03, 0.04, 0.06, 0.08 ms and so on, and 0 for the longest.
std::chrono::microseconds rnr_delay(std::uint8_t code) {
  if (code == 1) return 10us;
  const int step = code == 0 ? 32 : code;
  return (step % 2 == 0 ? 10us : 15us) * (1 << step / 2);
}

class StallDetector {
 public:
  StallDetector(const Requests& requests, const Responses& responses, const StallContext& context)
      : requests_{requests}, responses_{responses}, context_{context} {}

  std::optional<Stall> refusal() const {
    const std::optional<Naks>& nak = responses_.refusal();
    if (!nak || is_after_disconnect(nak->first)) return std::nullopt;
    constexpr std::array answers{Answer::invalid_request, Answer::access_error,
                                 Answer::operational_error};
    return Stall{.answer = answers.at(nak->code - 1),
                 .is_final = true,
                 .request = requests_.steps().request_at(nak->psn),
                 .psn = nak->psn};
  }

  std::optional<Stall> not_ready() const {
    const std::optional<Naks>& naks = responses_.not_ready();
    if (!naks || is_after_disconnect(naks->first)) return std::nullopt;
    const Timestamp due = naks->last + 2 * rnr_delay(naks->code) + kTimerSlack;
    const std::optional<Retries>& retries = requests_.retries();
    if (!requests_.empty() && requests_.last_new_time() > due) return std::nullopt;
    const bool was_tried_again = retries && retries->latest[0] > naks->last;
    if (was_tried_again && (retries->latest[2] > naks->last || context_.capture_end > due)) {
      return std::nullopt;  // the answer has changed
    }
    return Stall{.answer = Answer::rnr_nak,
                 .is_final = !was_tried_again && used_up_rnr_retry(*naks, due),
                 .request = requests_.steps().request_at(naks->psn),
                 .psn = naks->psn,
                 .tries = naks->count,
                 .lasted = naks->last - naks->first};
  }

  std::optional<Stall> timeouts() const {
    const std::optional<Retries>& retries = requests_.retries();
    if (!retries || responses_.is_cut_off() || went_on_after(*retries) ||
        is_after_disconnect(retries->latest[2])) {
      return std::nullopt;
    }
    const std::optional<Answer> answer = answer_to(*retries);
    if (!answer) return std::nullopt;
    const std::optional<Naks>& nak = responses_.out_of_sequence();
    return Stall{.answer = *answer,
                 .is_final = answer != Answer::not_recorded && used_up_retry_cnt(*retries),
                 .request = request_of(*retries),
                 .psn = retries->psn,
                 .answered_psn = nak ? nak->psn : responses_.acknowledged(),
                 .tries = retries->tries,
                 .lasted = retries->latest[0] - retries->since,
                 .unproven_size = unproven_size(*retries, *answer)};
  }

 private:
  bool is_after_disconnect(Timestamp time) const {
    return context_.disconnected_at && time > *context_.disconnected_at;
  }

  bool used_up_rnr_retry(const Naks& naks, Timestamp due) const {
    if (naks.count > kRetryForEver || context_.rnr_retry == kRetryForEver) return false;
    if (context_.rnr_retry) return std::cmp_greater(naks.count, *context_.rnr_retry);
    if (context_.capture_end > due) return true;
    // A capture of one failure ends with it, whenever it was stopped.
    return context_.capture_end == responses_.last_time() && responses_.rnr_naks() == naks.count;
  }

  bool used_up_retry_cnt(const Retries& retries) const {
    if (retries.tries >= Stall::kTriesThatFail) return true;
    if (context_.capture_end <= retries.latest[0] + 2 * retries.interval() + kTimerSlack)
      return false;
    return context_.retry_cnt ? std::cmp_greater(retries.tries, *context_.retry_cnt)
                              : retries.tries == Stall::kTriesThatFail - 1;
  }

  // New requests show that it got through, unless they were being posted all along.
  bool went_on_after(const Retries& retries) const {
    const Timestamp last_try = retries.latest[0];
    return requests_.last_new_time() >
           (retries.had_new_packets_between ? last_try + 2 * retries.interval() : last_try);
  }

  // RNR NAKs that were not captured make a Send repeat as well: more often, and at an even pace.
  bool may_lack_the_answers(const Retries& retries) const {
    if (context_.peer_is_left_out) return true;
    return !context_.peer_is_heard && retries.request.operation == Operation::send &&
           retries.tries > kMostTimeouts && retries.interval() < 4 * retries.first_interval;
  }

  // Nothing if the last try got through.
  std::optional<Answer> answer_to(const Retries& retries) const {
    if (responses_.empty()) {
      return may_lack_the_answers(retries) ? Answer::not_recorded : Answer::none;
    }
    const PsnRange sent = requests_.psns();
    const bool still_answers = responses_.last_time() > retries.latest[1] && retries.tries > 2;
    if (const std::optional<Naks>& nak = responses_.out_of_sequence()) {
      if (psn_distance(nak->psn, retries.psn) < 0 && sent.has(nak->psn, 1)) return std::nullopt;
      // Where the packets that begin the message are missing, the NAK asks for those.
      return sent.has(nak->psn) || !retries.begins_message ? Answer::sequence_nak
                                                           : Answer::other_psn;
    }
    const std::uint32_t acknowledged = responses_.acknowledged();
    const bool is_stuck = still_answers && responses_.acknowledged_at() < retries.latest[1];
    const bool is_confirmed = psn_distance(retries.psn, acknowledged) >= 0;
    if (!is_stuck) return is_confirmed ? std::nullopt : std::optional{Answer::none};
    const bool is_read = retries.request.operation == Operation::read;
    if (!sent.has(acknowledged) && !(is_read && is_confirmed)) return Answer::other_psn;
    return is_confirmed ? Answer::ack : Answer::none;
  }

  WorkRequest request_of(const Retries& retries) const {
    if (retries.request.length) return retries.request;
    return requests_.steps().request_at(retries.psn).value_or(retries.request);
  }

  std::optional<std::uint32_t> unproven_size(const Retries& retries, Answer answer) const {
    if (retries.request.operation == Operation::read) {
      const std::uint64_t length = retries.request.length.value_or(0);
      const bool is_proven = answer != Answer::ack && responses_.had_as_large(length);
      if (length <= kSmallestMtu || is_proven) return std::nullopt;
      return static_cast<std::uint32_t>(length);
    }
    const bool is_proven =
        answer == Answer::ack ||
        (!responses_.empty() && requests_.had_as_large(retries.size, retries.psn));
    if (retries.size <= kSmallestMtu || is_proven) return std::nullopt;
    return retries.size;
  }

  const Requests& requests_;
  const Responses& responses_;
  const StallContext& context_;
};

}  // namespace

std::optional<Stall> find_stall(const Requests& requests, const Responses& responses,
                                const StallContext& context) {
  const StallDetector detector{requests, responses, context};
  if (auto stall = detector.refusal()) return stall;
  if (auto stall = detector.not_ready()) return stall;
  std::optional<Stall> stall = detector.timeouts();
  // The tries that RNR NAKs asked for are no timeouts.
  const std::optional<Naks>& naks = responses.not_ready();
  if (stall && naks && requests.retries()->latest[2] <= naks->last) return std::nullopt;
  return stall;
}

}  // namespace iwarp::tools::captures::ib
