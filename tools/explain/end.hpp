// What is known about one end of a connection, whatever kind of input it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cm/states.hpp"
#include "tools/explain/event.hpp"

namespace iwarp::tools {

using cm::Role;

// A line of the timeline.
struct Moment {
  enum class Kind { state, detail, trouble };

  TraceTime time{};
  Kind kind = Kind::detail;
  std::string text;
  std::string aside;         // shown after the text, less prominently
  bool echoes_peer = false;  // the other end's timeline has the same, if it was recorded
};

// Names stay text, so that a trace from another release is shown as it was written.
struct Fate {
  TraceTime time{};
  std::string outcome;
  std::string reason;
};

struct MpaFrame {
  int revision = 0;
  std::string private_data;  // in hex
};

struct MpaTerms {
  int revision = 0;
  bool crc = false;
  bool markers = false;  // in either direction
  std::string rtr;
};

// In both directions.
struct MessageCounts {
  std::uint64_t send = 0;
  std::uint64_t write = 0;
  std::uint64_t read_request = 0;
  std::uint64_t read_response = 0;
};

struct Terminate {
  bool sent = false;
  int layer = 0;
  int type = 0;
  int code = 0;
  std::string meaning;
};

struct End {
  std::optional<Role> role;
  std::optional<std::string> local;
  std::optional<std::string> remote;
  std::string process;  // such as "rping[4242]", or empty

  std::vector<std::string> states;
  std::vector<Moment> timeline;
  // Of the last TCP connection: falling back to MPA revision 1 makes a second one.
  std::optional<TraceTime> connected_at;
  std::optional<MpaFrame> request;
  std::optional<MpaFrame> reply;

  std::optional<MpaTerms> terms;
  std::optional<MessageCounts> messages;
  std::optional<Terminate> terminate;
  std::optional<Fate> fate;
  std::vector<std::string> notes;

  // False if all that is known is what the program did and was told, as from the pass-through
  // tracer.
  bool shows_protocol() const { return !states.empty() || fate; }
};

}  // namespace iwarp::tools
