#include "transport/faults/words.hpp"

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <utility>

#include "cm/parse_number.hpp"

namespace iwarp::faults {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr Duration kLongestTime = std::chrono::hours{24};

// People write SYN-ACK and bad_crc too.
bool is_same_word(std::string_view one, std::string_view other) {
  const auto plain = [](unsigned char letter) {
    return letter == '-' ? '_' : std::tolower(letter);
  };
  return std::ranges::equal(one, other, {}, plain, plain);
}

}  // namespace

void Words::find_word(std::size_t from) {
  const std::size_t begin = std::min(spec_.find_first_not_of(kBlanks, from), spec_.size());
  word_ = spec_.substr(begin, spec_.find_first_of(kBlanks, begin) - begin);
}

std::string_view Words::take() {
  last_ = word_;
  find_word(word_.data() + word_.size() - spec_.data());
  return last_;
}

bool Words::take_if(std::string_view expected) {
  if (!is_same_word(word_, expected)) return false;
  take();
  return true;
}

std::size_t Words::one_of(std::span<const std::string_view> names, const char* what) {
  std::string listed;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (take_if(names[index])) return index;
    listed.append(index == 0 ? "" : index + 1 < names.size() ? ", " : " or ").append(names[index]);
  }
  refuse_next(std::string{"expected "} + what + ": " + listed);
}

std::uint64_t Words::number(std::uint64_t least) {
  const auto value = parse_number<std::uint64_t>(take());
  if (value >= least) return *value;
  refuse_last("expected a whole number from " + std::to_string(least) + " up");
}

double Words::fraction() {
  std::string_view rest = take();
  double value = take_number<double>(rest).value_or(-1);
  if (rest == "%") value /= 100;
  if ((rest.empty() || rest == "%") && value >= 0 && value <= 1) return value;
  refuse_last("expected a probability from 0 to 1, such as 0.25 or 25%");
}

Duration Words::duration() {
  constexpr std::pair<std::string_view, double> units[] = {{"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  std::string_view given = take();
  const double value = take_number<double>(given).value_or(-1);
  for (const auto& [unit, microseconds] : units) {
    const double total = value * microseconds;
    if (is_same_word(given, unit) && total >= 0 && total <= double{kLongestTime.count()}) {
      return Duration{static_cast<Duration::rep>(total)};
    }
  }
  refuse_last("expected a time of up to a day, such as 250us, 20ms or 1.5s");
}

void Words::refuse(std::string_view word, const std::string& why) const {
  std::string shown{spec_};
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, ' ');
  const std::size_t column = word.data() - spec_.data() + (word.empty() ? 1 : 0);
  throw std::invalid_argument{why + "\n  " + shown + "\n  " + std::string(column, ' ') +
                              std::string(std::max<std::size_t>(word.size(), 1), '^')};
}

}  // namespace iwarp::faults
