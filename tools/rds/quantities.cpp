#include "tools/rds/quantities.hpp"

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "cm/parse_number.hpp"

namespace iwarp::tools::rds {
namespace {

constexpr std::chrono::hours kLongestTime{24 * 365};

template <typename Number>
struct Unit {
  std::string_view name;
  Number worth;
};

// The number, at most `most`, times the worth of the unit that follows it.
template <typename Number>
std::optional<Number> read_quantity(std::string_view text, Number most,
                                    std::initializer_list<Unit<Number>> units) {
  if (text.starts_with('-')) return std::nullopt;
  const std::optional<Number> number = take_number<Number>(text);
  for (const auto& [name, worth] : units) {
    if (number && name == text && *number <= most / worth) return *number * worth;
  }
  return std::nullopt;
}

std::uint64_t read_size(std::string_view text) {
  return read_quantity<std::uint64_t>(text, kLargestPayload,
                                      {{"", 1}, {"K", 1 << 10}, {"k", 1 << 10}, {"M", 1 << 20}})
      .value_or(0);
}

}  // namespace

std::uint64_t read_count(std::string_view text, std::uint64_t most) {
  const std::uint64_t count = read_quantity<std::uint64_t>(text, most, {{"", 1}}).value_or(0);
  if (count == 0)
    throw std::invalid_argument{"expected a number from 1 to " + std::to_string(most)};
  return count;
}

std::chrono::nanoseconds read_time(std::string_view text) {
  using Seconds = std::chrono::duration<double>;
  const std::optional<double> seconds = read_quantity<double>(
      text, Seconds{kLongestTime}.count(),
      {{"", 1}, {"s", 1}, {"sec", 1}, {"ms", 1e-3}, {"msec", 1e-3}, {"us", 1e-6}, {"usec", 1e-6}});
  if (!seconds) throw std::invalid_argument{"expected a time up to a year, such as 1.5 or 20msec"};
  return std::chrono::round<std::chrono::nanoseconds>(Seconds{*seconds});
}

Sizes read_sizes(std::string_view text) {
  const std::size_t dash = text.find('-');
  const Sizes sizes{read_size(text.substr(0, dash)),
                    read_size(dash == std::string_view::npos ? text : text.substr(dash + 1))};
  if (!sizes.is_valid()) {
    throw std::invalid_argument{"expected a size from 8 to 1M, or a range such as 8-64K"};
  }
  return sizes;
}

}  // namespace iwarp::tools::rds
