#include "tools/rds/stress/payload.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace iwarp::tools::rds {
namespace {

// A message is a row of big-endian words, of which the last may be cut short. The first is its
// label: twice its number, plus one for an answer.
using Word = std::uint64_t;
static_assert(sizeof(Word) == kSmallestPayload);

constexpr Word kGoldenRatio = 0x9e3779b97f4a7c15;

// SplitMix64's output function. The standard engines are too slow to seed for each message.
Word scrambled(Word word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

Purpose purpose_in(Word label) { return label % 2 == 0 ? Purpose::request : Purpose::answer; }

// All that follows from a label.
class Pattern {
 public:
  Pattern(const Flow& flow, Word label)
      : sizes_{purpose_in(label) == Purpose::request ? flow.plan->request_sizes
                                                     : flow.plan->answer_sizes},
        seed_{scrambled(scrambled(flow.id + kGoldenRatio) + label)} {}

  // The lower of two draws picks the order of magnitude, so that large messages are there but do
  // not take all the time.
  std::size_t size() const {
    const Word spread = sizes_.most - sizes_.least;
    const Word orders = std::bit_width(spread) + 1;
    const Word order = std::min((seed_ & 0xffff) % orders, (seed_ >> 16 & 0xffff) % orders);
    return sizes_.least + (seed_ >> 32) % std::min(Word{2} << order, spread + 1);
  }

  void fill(MutableBytes message) const {
    std::size_t at = sizeof(Word);
    for (; at + sizeof(Word) <= message.size(); at += sizeof(Word)) {
      store_be<Word>(message, at, word_at(at));
    }
    for (; at < message.size(); ++at) message[at] = byte_at(at);
  }

  bool fills(Bytes message) const {
    Word differences = 0;
    std::size_t at = sizeof(Word);
    for (; at + sizeof(Word) <= message.size(); at += sizeof(Word)) {
      differences |= load_be<Word>(message, at) ^ word_at(at);
    }
    for (; at < message.size(); ++at) differences |= Word{message[at] != byte_at(at)};
    return differences == 0;
  }

 private:
  // No two words of a message are alike, so fragments that change places show.
  Word word_at(std::size_t offset) const { return seed_ + offset * kGoldenRatio; }
  std::byte byte_at(std::size_t offset) const {
    return static_cast<std::byte>(word_at(offset) >> 56);
  }

  Sizes sizes_;
  Word seed_;
};

bool is_intact(const Flow& flow, Bytes message) {
  if (message.size() < sizeof(Word)) return false;
  const Pattern pattern{flow, load_be<Word>(message, 0)};
  return message.size() == pattern.size() && (!flow.plan->verify || pattern.fills(message));
}

}  // namespace

Bytes Flow::compose(std::uint64_t number, Purpose purpose, MutableBytes room) const {
  const Word label = 2 * number + Word{purpose == Purpose::answer};
  const Pattern pattern{*this, label};
  const MutableBytes message = room.first(pattern.size());
  store_be<Word>(message, 0, label);
  if (plan->verify) pattern.fill(message);
  return message;
}

std::optional<Purpose> Checker::check(Bytes message, Tally& tally) {
  ++tally.received;
  tally.bytes_received += message.size();
  if (!is_intact(flow_, message)) {
    ++tally.altered;
    return std::nullopt;
  }
  const auto label = load_be<Word>(message, 0);
  const std::uint64_t number = label / 2;
  if (number >= next_) {
    if (number > next_) gaps_.emplace(next_, number);
    next_ = number + 1;
  } else if (fill_gap(number)) {
    ++tally.reordered;
  } else {
    ++tally.duplicated;
    return std::nullopt;
  }
  return purpose_in(label);
}

bool Checker::fill_gap(std::uint64_t number) {
  const auto after = gaps_.upper_bound(number);
  if (after == gaps_.begin() || std::prev(after)->second <= number) return false;
  const auto [first, end] = *std::prev(after);
  gaps_.erase(first);
  if (first < number) gaps_.emplace(first, number);
  if (number + 1 < end) gaps_.emplace(number + 1, end);
  return true;
}

}  // namespace iwarp::tools::rds
