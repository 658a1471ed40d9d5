#include "cm/parse_number.hpp"

#include <gtest/gtest.h>

#include <cstdint>

namespace iwarp {
namespace {

TEST(ParseNumber, TakesOnlyAWholeTextThatFits) {
  EXPECT_EQ(parse_number<std::uint16_t>("65535"), 65535);
  EXPECT_EQ(parse_number<std::uint8_t>("fF", 16), 255);
  EXPECT_EQ(parse_number<double>("-1.5"), -1.5);
  for (const char* text : {"", "65536", "-1", "+1", " 1", "1 ", "0x1", "1.0"}) {
    EXPECT_EQ(parse_number<std::uint16_t>(text), std::nullopt) << text;
  }
}

TEST(TakeNumber, LeavesWhatFollowsTheNumber) {
  std::string_view text = "1.5ms";
  EXPECT_EQ(take_number<double>(text), 1.5);
  EXPECT_EQ(text, "ms");
  text = "256/1";
  EXPECT_EQ(take_number<std::uint8_t>(text), std::nullopt);
  EXPECT_EQ(text, "256/1");
}

}  // namespace
}  // namespace iwarp
