#include "tools/bench/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "cm/parse_number.hpp"

namespace iwarp::tools::bench {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& line) {
  std::istringstream stream{line};
  return {std::istream_iterator<std::string>{stream}, {}};
}

std::optional<double> number_in(std::string_view word) {
  const std::optional<double> value = parse_number<double>(word);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

// From the first line below `heading` that starts with a digit. Columns count from 0.
double cell(const std::string& output, std::string_view heading, std::size_t column) {
  std::istringstream lines{output.substr(std::min(output.find(heading), output.size()))};
  std::string line;
  std::getline(lines, line);
  while (std::getline(lines, line)) {
    const Words words = words_of(line);
    if (words.empty() || words[0][0] < '0' || words[0][0] > '9') continue;
    const std::optional<double> value = column < words.size() ? number_in(words[column]) : 0;
    if (value > 0) return *value;
    break;
  }
  throw std::runtime_error{fmt::format("no figure under \"{}\" in:\n{}", heading, output)};
}

std::uint64_t count_before(const std::string& output, std::string_view label) {
  const std::size_t at = output.rfind(label);
  const Words words = words_of(at == std::string::npos ? "" : output.substr(0, at));
  const std::optional<double> count = words.empty() ? std::nullopt : number_in(words.back());
  if (!count) throw std::runtime_error{fmt::format("no count of \"{}\" in:\n{}", label, output)};
  return static_cast<std::uint64_t>(*count);
}

}  // namespace

Readings read_perftest_latency(const std::string& output) {
  return {{"median", cell(output, "t_typical[usec]", 4)}, {"mean", cell(output, "t_avg[usec]", 5)}};
}

// The MB of perftest and of UCX are MiB.
Readings read_perftest_bandwidth(const std::string& output) {
  return {{"bandwidth", cell(output, "BW average[M", 3)},
          {"rate", cell(output, "MsgRate[Mpps]", 4) * 1e6}};
}

Readings read_ucx_perftest(const std::string& output) {
  return {{"median", cell(output, "50.0%ile", 1)},
          {"bandwidth", cell(output, "bandwidth (MB/s)", 5)},
          {"rate", cell(output, "message rate (msg/s)", 7)}};
}

Readings read_fi_pingpong(const std::string& output) {
  return {{"mean", cell(output, "usec/xfer", 6)}};
}

Readings read_peer(const std::string& output) {
  Readings readings;
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    const Words words = words_of(line);
    const std::optional<double> value = words.size() == 2 ? number_in(words[1]) : std::nullopt;
    if (value) readings[words[0]] = std::max(readings[words[0]], *value);
  }
  if (readings.empty()) throw std::runtime_error{"no readings in:\n" + output};
  return readings;
}

TraceCounts read_trace_counts(const std::string& output) {
  return {.events = count_before(output, "Event message"),
          .losses = count_before(output, "Discarded event message") +
                    count_before(output, "Discarded packet message")};
}

}  // namespace iwarp::tools::bench
