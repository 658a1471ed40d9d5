#include "tools/explain/traces/event.hpp"

#include <babeltrace2/babeltrace.h>

namespace iwarp::tools {
namespace {

constexpr std::size_t kUuidSize = 16;

const bt_field* member(const bt_field* structure, const char* name) {
  if (structure == nullptr) return nullptr;
  return bt_field_structure_borrow_member_field_by_name_const(structure, name);
}

bool has_type(const bt_field* field, bt_field_class_type type) {
  return field != nullptr && bt_field_class_type_is(bt_field_get_class_type(field), type) != 0;
}

std::string_view as_text(const bt_field* field) {
  if (!has_type(field, BT_FIELD_CLASS_TYPE_STRING) || bt_field_string_get_length(field) == 0) {
    return {};
  }
  return bt_field_string_get_value(field);
}

std::optional<std::int64_t> as_number(const bt_field* field) {
  if (has_type(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
    return bt_field_integer_signed_get_value(field);
  }
  if (has_type(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
    return static_cast<std::int64_t>(bt_field_integer_unsigned_get_value(field));
  }
  return std::nullopt;
}

}  // namespace

Event::Event(const bt_message* message)
    : message_{message}, event_{bt_message_event_borrow_event_const(message)} {}

std::string_view Event::name() const {
  const char* name = bt_event_class_get_name(bt_event_borrow_class_const(event_));
  return name != nullptr ? name : "";
}

Timestamp Event::time() const {
  std::int64_t nanoseconds = 0;
  if (bt_message_event_borrow_stream_class_default_clock_class_const(message_) != nullptr &&
      bt_clock_snapshot_get_ns_from_origin(
          bt_message_event_borrow_default_clock_snapshot_const(message_), &nanoseconds) !=
          BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
    bt_current_thread_clear_error();
  }
  return Timestamp{nanoseconds};
}

std::string_view Event::trace_id() const {
  bt_uuid uuid =
      bt_trace_get_uuid(bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event_)));
  if (uuid == nullptr) return {};
  return {reinterpret_cast<const char*>(uuid), kUuidSize};
}

std::string_view Event::text(const char* field) const {
  return as_text(member(bt_event_borrow_payload_field_const(event_), field));
}

std::int64_t Event::number(const char* field) const {
  return as_number(member(bt_event_borrow_payload_field_const(event_), field)).value_or(0);
}

std::optional<std::int64_t> Event::process_id() const {
  return as_number(member(bt_event_borrow_common_context_field_const(event_), "vpid"));
}

std::optional<std::int64_t> Event::thread_id() const {
  return as_number(member(bt_event_borrow_common_context_field_const(event_), "vtid"));
}

bool Event::session_records(std::string_view event_name) const {
  const bt_stream_class* stream =
      bt_event_class_borrow_stream_class_const(bt_event_borrow_class_const(event_));
  for (std::uint64_t index = 0; index < bt_stream_class_get_event_class_count(stream); ++index) {
    const char* name =
        bt_event_class_get_name(bt_stream_class_borrow_event_class_by_index_const(stream, index));
    if (name != nullptr && name == event_name) return true;
  }
  return false;
}

std::string_view Event::process_name() const {
  const bt_field* context = bt_event_borrow_common_context_field_const(event_);
  const auto thread_id = as_number(member(context, "vtid"));
  return !thread_id || thread_id == process_id() ? as_text(member(context, "procname")) : "";
}

}  // namespace iwarp::tools
