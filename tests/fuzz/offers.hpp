// What one side may want of a connection, within the device's limits.
#pragma once

#include "cm/mpa_negotiation.hpp"
#include "tests/cm/hex.hpp"
#include "tests/fuzz/choices.hpp"

namespace iwarp::fuzz {

inline cm::MpaPolicy choose_policy(Choices& choices) {
  return {.revision = choices.among<std::uint8_t>({2, 2, 2, 1}),
          .crc = choices.flag(),
          .markers = choices.flag(),
          .rtr = {.send = choices.flag(), .write = choices.flag(), .read = choices.flag()}};
}

inline cm::ConnParam choose_offer(Choices& choices) {
  return {.private_data = test::pattern(choices.among<std::size_t>({0, 1, 56, 508})),
          .ird = choices.among<std::uint16_t>({4, 0, 1, 128}),
          .ord = choices.among<std::uint16_t>({4, 0, 1, 128})};
}

}  // namespace iwarp::fuzz
