// One event of a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/explain/evidence/process.hpp"

struct bt_message;
struct bt_event;

namespace iwarp::tools {

// A view: neither it nor its strings outlive the call it is passed to.
class Event {
 public:
  explicit Event(const bt_message* message);

  // Such as "iwarp_cm:transition".
  std::string_view name() const;
  Timestamp time() const;
  // The bytes of the trace's UUID, which all chunks of one trace share.
  std::string_view trace_id() const;
  // Whether its session had that event switched on.
  bool session_records(std::string_view event_name) const;

  // A field that is missing or of another type reads as empty or 0.
  std::string_view text(const char* field) const;
  std::int64_t number(const char* field) const;
  bool flag(const char* field) const { return number(field) != 0; }

  // These are there only if the session added the vpid and procname contexts.
  std::optional<std::int64_t> process_id() const;
  std::optional<std::int64_t> thread_id() const;
  // Empty, too, in a thread other than the first: the trace has the thread's name.
  std::string_view process_name() const;

 private:
  const bt_message* message_;
  const bt_event* event_;
};

}  // namespace iwarp::tools
