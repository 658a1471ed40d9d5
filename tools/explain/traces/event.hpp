// One event of a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/explain/evidence/process.hpp"
#include "tools/explain/traces/event_type.hpp"

namespace iwarp::tools {

// A view: neither it nor its strings outlive the call it is passed to.
class Event {
 public:
  Event(const bt_event* event, const EventType& type, Timestamp time)
      : event_{event}, type_{type}, time_{time} {}

  // Such as "iwarp_cm:transition".
  std::string_view name() const { return type_.name; }
  bool is_per_message() const { return type_.is_per_message; }
  Timestamp time() const { return time_; }
  // The trace's UUID, which all chunks of one trace share.
  std::string_view trace_id() const { return type_.trace_id; }
  // Equal in all traces of one machine and boot.
  std::string_view clock() const { return type_.clock; }
  // Whether its session had that event switched on.
  bool session_records(std::string_view event_name) const;

  // A field that is missing or of another type reads as empty or 0.
  std::string_view text(std::string_view field) const;
  std::int64_t number(std::string_view field) const;
  // Empty also for "none", which stands for empty text.
  std::string_view text_if_any(std::string_view field) const;
  std::optional<std::int64_t> number_if_any(std::string_view field) const;
  bool flag(std::string_view field) const { return number(field) != 0; }

  // These are there only if the session added the vpid, vtid and procname contexts.
  std::optional<std::int64_t> process_id() const;
  std::optional<std::int64_t> thread_id() const;
  std::string thread_name() const;
  // True if the trace does not show the thread.
  bool is_of_first_thread() const;

 private:
  const bt_event* event_;
  const EventType& type_;
  Timestamp time_;
};

}  // namespace iwarp::tools
