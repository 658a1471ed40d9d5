// iwarp-bench-peer and iwarp-bench-rds, WORK server|client PORT COUNT: one end of a measurement on
// loopback.
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cm/parse_number.hpp"
#include "tools/bench/peer/works.hpp"
#include "tools/common/errors.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr const char* kMisuse = "this is a helper of `iwarp bench`";

template <typename Number>
Number positive(std::string_view text) {
  const Number value = parse_number<Number>(text).value_or(0);
  if (value <= 0) throw std::invalid_argument{kMisuse};
  return value;
}

void play(int argc, char** argv) {
  for (const Work& work : works()) {
    if (argc != 5 || work.name != argv[1]) continue;
    work.play({.is_server = std::string_view{argv[2]} == "server",
               .address = {.sin_family = AF_INET,
                           .sin_port = htons(positive<in_port_t>(argv[3])),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}},
               .count = positive<int>(argv[4])});
    return;
  }
  throw std::invalid_argument{kMisuse};
}

}  // namespace
}  // namespace iwarp::tools::bench

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    bench::play(argc, argv);
    return kExitOk;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
