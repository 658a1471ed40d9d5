// Each limit of docs/limits.md is reached, and a step beyond it is refused in words that name it.
#include <gmock/gmock.h>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

template <typename Attempt>
void expect_limit(std::uint32_t limit, Attempt attempt) {
  EXPECT_NO_THROW(attempt(limit));
  EXPECT_THAT([&] { attempt(limit + 1); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr(std::to_string(limit))));
}

TEST(Limit, OfEachQueueSize) {
  const Endpoint end;
  for (const auto& [field, limit] : {std::pair{&QueueSizes::sends, 32768U},
                                     {&QueueSizes::receives, 32768U},
                                     {&QueueSizes::send_slices, 16U},
                                     {&QueueSizes::receive_slices, 16U},
                                     {&QueueSizes::inline_bytes, 512U}}) {
    expect_limit(limit, [&](std::uint32_t size) {
      QueueSizes sizes;
      sizes.*field = size;
      const QueuePair made{end.domain, end.sends, end.receives, sizes};
    });
  }
  expect_limit(4194304, [&](std::uint32_t size) { const CompletionQueue made{end.device, size}; });
}

TEST(Limit, OfRegions) {
  const Device device;
  const ProtectionDomain domain{device};
  expect_limit(131072, [&](std::uint32_t count) {
    std::vector<MemoryRegion> regions;
    while (regions.size() < count) regions.emplace_back(domain, MutableBytes{}, Access{});
  });
}

TEST(Limit, OfWhatAnMpaFrameCarries) {
  const auto connect_with = [](const ConnectParameters& parameters) {
    Endpoint client;
    Listener listener{client.device, Address::parse(kIpv4)};
    auto connecting = start_connecting(client, listener.local(), parameters);
    // A request that is dropped is rejected.
    ASSERT_TRUE(wait_until([&] {
      return listener.next_request({}) ||
             connecting.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    }));
    EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::rejected);
  };
  expect_limit(508, [&](std::uint32_t size) { connect_with({.private_data = Buffer(size)}); });
  expect_limit(128, [&](auto depth) { connect_with({.ird = static_cast<std::uint16_t>(depth)}); });
  expect_limit(128, [&](auto depth) { connect_with({.ord = static_cast<std::uint16_t>(depth)}); });
}

}  // namespace
}  // namespace iwarp::test
