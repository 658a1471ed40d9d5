// What `iwarp status` and `iwarp fault` ask a device, and what it answers. Pure.
#pragma once

#include <optional>

#include "cm/bytes.hpp"
#include "transport/status/snapshot.hpp"

namespace iwarp::status {

// A device's user socket has this service's prefix, then the process id, a slash and a random
// number. So nobody can take the name first.
inline constexpr const char* kService = "iwarp-status";

inline constexpr std::size_t kLongestSpecs = 16384;

struct Request {
  std::string faults;  // to inject; if there are none, it asks for a snapshot
};

struct Reply {
  std::string refusal;  // why nothing was done
  Snapshot snapshot;
  std::vector<std::uint64_t> reached;  // for each fault, how many of the connections there took it
};

std::vector<std::byte> encode(Request request);
std::vector<std::byte> encode(Reply reply);
// These two are empty if the bytes are cut short, or another release's.
std::optional<Request> decode_request(Bytes bytes);
std::optional<Reply> decode_reply(Bytes bytes);

}  // namespace iwarp::status
