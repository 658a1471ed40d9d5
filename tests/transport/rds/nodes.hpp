// What the tests of real nodes share.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/support/wait.hpp"
#include "tests/transport/rds/numbered.hpp"

namespace iwarp::test {

using namespace std::chrono_literals;

inline Address on_loopback(std::uint16_t port = 0) {
  return Address::parse("127.0.0.1:" + std::to_string(port));
}

inline std::error_code send_text(rds::Socket& socket, const rds::Endpoint& to,
                                 std::string_view text, rds::Timeout timeout = kPatience) {
  return socket.send(to, std::as_bytes(std::span{text}), timeout);
}

inline std::string receive_text(rds::Socket& socket, rds::Timeout timeout = kPatience) {
  std::array<char, 256> text{};
  const auto received = socket.receive(std::as_writable_bytes(std::span{text}), timeout);
  return received ? std::string{text.data(), received->size} : "(nothing)";
}

// Nothing if none comes, or it is damaged.
inline std::optional<std::uint64_t> receive_number(rds::Socket& socket) {
  static thread_local std::vector<std::byte> buffer(rds::kMaxMessageSize);
  const auto received = socket.receive(buffer, kPatience);
  return received ? number_of(Bytes{buffer}.first(received->size)) : std::nullopt;
}

inline std::uint64_t counter(const rds::Node& node, std::string_view name) {
  return counter(node.snapshot(), name);
}

[[nodiscard]] inline bool reaches(const rds::Node& node, std::string_view name,
                                  std::uint64_t value) {
  return wait_until([&] { return counter(node, name) >= value; });
}

inline const std::error_code kNoError;

inline std::error_code error_thrown_by(const auto& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    return error.code();
  }
  return {};
}

}  // namespace iwarp::test
