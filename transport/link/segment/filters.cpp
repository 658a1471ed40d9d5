#include "transport/link/segment/filters.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace iwarp::link {
namespace {

constexpr std::uint32_t kFlagsOffset = 13;
constexpr std::uint32_t kGoldenRatio = 0x9E3779B1;  // Fibonacci hashing

constexpr sock_filter instruction(unsigned code, std::uint32_t operand = 0) {
  return {static_cast<std::uint16_t>(code), 0, 0, operand};
}

// Skips `count` instructions unless the test holds.
constexpr sock_filter skip_unless(unsigned test, std::uint32_t operand, std::uint8_t count) {
  return {static_cast<std::uint16_t>(BPF_JMP | test), 0, count, operand};
}

constexpr sock_filter kPass = instruction(BPF_RET, ~0U);
constexpr sock_filter kDrop = instruction(BPF_RET, 0);

}  // namespace

int attach_filter(int fd, Filter filter) {
  const sock_fprog program{static_cast<std::uint16_t>(filter.size()), filter.data()};
  return ::setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0 ? 0 : errno;
}

void detach_filter(int fd) {
  const int unused = 0;
  ::setsockopt(fd, SOL_SOCKET, SO_DETACH_FILTER, &unused, sizeof unused);
}

Filter drop_everything() { return {kDrop}; }

Filter drop_syns() {
  return {instruction(BPF_LD | BPF_B | BPF_ABS, kFlagsOffset), skip_unless(BPF_JSET, TH_SYN, 1),
          kDrop, kPass};
}

std::uint32_t WantedSegments::bucket_of(PortPair ports) {
  return ports * kGoldenRatio >> (32 - kBucketBits);
}

bool WantedSegments::add(PortPair ports) {
  const std::uint32_t bucket = bucket_of(ports);
  occupied_.at(bucket / 32) |= 1U << bucket % 32;
  return counts_.at(bucket)++ == 0;
}

bool WantedSegments::remove(PortPair ports) {
  const std::uint32_t bucket = bucket_of(ports);
  if (--counts_.at(bucket) != 0) return false;
  occupied_.at(bucket / 32) &= ~(1U << bucket % 32);
  return true;
}

Filter WantedSegments::filter(Address::Family family) const {
  // X = where TCP's header starts. Only IPv4's raw sockets are shown the IP header.
  Filter program{
      instruction(family == Address::Family::ipv4 ? BPF_LDX | BPF_B | BPF_MSH : BPF_LDX)};
  const auto append = [&](std::initializer_list<sock_filter> more) {
    program.insert(program.end(), more);
  };
  if (listeners_ != 0) {
    append({instruction(BPF_LD | BPF_B | BPF_IND, kFlagsOffset),
            instruction(BPF_ALU | BPF_AND, TH_SYN | TH_ACK), skip_unless(BPF_JEQ, TH_SYN, 1),
            kPass});
  }
  // M[0] = the bucket.
  append({instruction(BPF_LD | BPF_W | BPF_IND), instruction(BPF_ALU | BPF_MUL, kGoldenRatio),
          instruction(BPF_ALU | BPF_RSH, 32 - kBucketBits), instruction(BPF_ST)});
  // X = its bit, and A = its word.
  append({instruction(BPF_ALU | BPF_AND, 31), instruction(BPF_MISC | BPF_TAX),
          instruction(BPF_LD | BPF_IMM, 1), instruction(BPF_ALU | BPF_LSH | BPF_X),
          instruction(BPF_MISC | BPF_TAX), instruction(BPF_LD | BPF_MEM),
          instruction(BPF_ALU | BPF_RSH, 5)});
  for (std::uint32_t word = 0; word < occupied_.size(); ++word) {
    if (occupied_.at(word) == 0) continue;
    append({skip_unless(BPF_JEQ, word, 4), instruction(BPF_MISC | BPF_TXA),
            skip_unless(BPF_JSET, occupied_.at(word), 1), kPass, kDrop});
  }
  append({kDrop});
  return program;
}

}  // namespace iwarp::link
