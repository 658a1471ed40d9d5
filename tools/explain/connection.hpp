// A connection as its one or two recorded ends saw it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/explain/end.hpp"

namespace iwarp::tools {

// The outcome of a connection of which neither end shows the protocol.
inline constexpr std::string_view kUnknownOutcome = "unknown";

const char* name_of(Role role);
bool is_failure(std::string_view outcome);

// At least one end is there. Whatever neither end shows is empty.
struct Connection {
  std::optional<End> initiator;
  std::optional<End> responder;

  std::vector<const End*> ends() const;
  TraceTime start() const;
  std::optional<std::string> address_of(Role role) const;

  std::string outcome() const;
  std::string summary() const;

  std::optional<MessageCounts> messages() const;
  std::optional<Role> terminated_by() const;
  std::vector<std::string> notes() const;

  // From the first end that has it: `connection.find(&End::terms)`.
  template <typename Fact>
  std::optional<Fact> find(std::optional<Fact> End::* fact) const {
    for (const End* end : ends()) {
      if (end->*fact) return end->*fact;
    }
    return std::nullopt;
  }
};

}  // namespace iwarp::tools
