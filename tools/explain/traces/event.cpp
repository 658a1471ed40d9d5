#include "tools/explain/traces/event.hpp"

#include <babeltrace2/babeltrace.h>

#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using FieldKind = EventType::Field::Kind;

std::string_view text_in(const bt_field* structure, const EventType::Field& member) {
  if (member.kind != FieldKind::text) return {};
  const bt_field* field =
      bt_field_structure_borrow_member_field_by_index_const(structure, member.index);
  const std::uint64_t length = bt_field_string_get_length(field);
  return length == 0 ? "" : std::string_view{bt_field_string_get_value(field), length};
}

std::optional<std::int64_t> number_in(const bt_field* structure, const EventType::Field& member) {
  const bool is_signed = member.kind == FieldKind::signed_integer;
  if (!is_signed && member.kind != FieldKind::unsigned_integer) return std::nullopt;
  const bt_field* field =
      bt_field_structure_borrow_member_field_by_index_const(structure, member.index);
  return is_signed ? bt_field_integer_signed_get_value(field)
                   : static_cast<std::int64_t>(bt_field_integer_unsigned_get_value(field));
}

}  // namespace

bool Event::session_records(std::string_view event_name) const {
  const bt_stream_class* channel = type_.stream_class;
  for (std::uint64_t at = 0; at < bt_stream_class_get_event_class_count(channel); ++at) {
    const char* name =
        bt_event_class_get_name(bt_stream_class_borrow_event_class_by_index_const(channel, at));
    if (name != nullptr && name == event_name) return true;
  }
  return false;
}

std::string_view Event::text(std::string_view field) const {
  return text_in(bt_event_borrow_payload_field_const(event_), type_.payload_field(field));
}

std::int64_t Event::number(std::string_view field) const {
  return number_if_any(field).value_or(0);
}

std::string_view Event::text_if_any(std::string_view field) const {
  const std::string_view value = text(field);
  return value == trace::kNone ? std::string_view{} : value;
}

std::optional<std::int64_t> Event::number_if_any(std::string_view field) const {
  return number_in(bt_event_borrow_payload_field_const(event_), type_.payload_field(field));
}

std::optional<std::int64_t> Event::process_id() const {
  return number_in(bt_event_borrow_common_context_field_const(event_), type_.process_id);
}

std::optional<std::int64_t> Event::thread_id() const {
  return number_in(bt_event_borrow_common_context_field_const(event_), type_.thread_id);
}

bool Event::is_of_first_thread() const {
  const auto thread = thread_id();
  return !thread || thread == process_id();
}

std::string Event::thread_name() const {
  const bt_field* context = bt_event_borrow_common_context_field_const(event_);
  std::string name{text_in(context, type_.process_name)};
  for (const EventType::Field& half : type_.process_name_halves) {
    auto letters = static_cast<std::uint64_t>(number_in(context, half).value_or(0));
    for (std::size_t count = 0; count < sizeof letters; ++count, letters >>= 8) {
      if ((letters & 0xff) == 0) return name;
      name += static_cast<char>(letters & 0xff);
    }
  }
  return name;
}

}  // namespace iwarp::tools
