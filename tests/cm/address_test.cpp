#include "iwarp/address.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace iwarp {
namespace {

using namespace std::string_view_literals;

std::string complaint_about(std::string_view text) {
  try {
    return "none, read as " + Address::parse(text).to_string();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

TEST(Address, HoldsTheIpInNetworkOrderAndThePortInHostOrder) {
  EXPECT_EQ(Address::parse("192.0.2.1:7174"),
            (Address{.family = Address::Family::ipv4, .ip = {192, 0, 2, 1}, .port = 7174}));
  EXPECT_EQ(Address::parse("[fe80::102%3]:7174"),
            (Address{.family = Address::Family::ipv6,
                     .ip = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2},
                     .port = 7174,
                     .scope = 3}));
}

TEST(Address, PrintsWhatItRead) {
  for (const char* text : {"0.0.0.0:0", "255.255.255.255:65535", "[::]:0", "[2001:db8::1]:7174",
                           "[fe80::1%4294967295]:1", "[::ffff:192.0.2.1]:7174",
                           "[2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff]:65535"}) {
    EXPECT_EQ(Address::parse(text).to_string(), text);
  }
}

TEST(Address, PrintsIpv6InItsShortestForm) {
  EXPECT_EQ(Address::parse("[2001:0DB8:0:0:0:0:0:0001]:1").to_string(), "[2001:db8::1]:1");
}

TEST(Address, PrintsNoneUntilItIsKnown) { EXPECT_EQ(Address{}.to_string(), "none"); }

TEST(Address, NeedsAPort) {
  for (const std::string text : {"", "192.0.2.1", "192.0.2.1:", "192.0.2.1:65536", "192.0.2.1:-1",
                                 "192.0.2.1:80 ", "192.0.2.1:http", "[2001:db8::1]"}) {
    EXPECT_EQ(
        complaint_about(text),
        "'" + text + "' is not an address: it must end in a colon and a port from 0 to 65535");
  }
}

TEST(Address, NeedsANumericHostWithBracketsForIpv6Alone) {
  for (const std::string text : {":1", "localhost:1", "192.0.2:1", "192.0.2.256:1", "2001:db8::1:1",
                                 "[192.0.2.1]:1", "[]:1", "[:1", "[::1:1", "192.0.2.1%2:1"}) {
    EXPECT_EQ(
        complaint_about(text),
        "'" + text + "' is not an address: expected the form 192.0.2.1:7174 or [2001:db8::1]:7174");
  }
}

TEST(Address, NeedsANumericScope) {
  EXPECT_EQ(complaint_about("[fe80::1%eth0]:1"),
            "'[fe80::1%eth0]:1' is not an address: the scope must be an interface index");
}

TEST(Address, DoesNotStopReadingAtANul) {
  EXPECT_THROW(Address::parse("192.0.2.1\0junk:1"sv), std::invalid_argument);
}

}  // namespace
}  // namespace iwarp
