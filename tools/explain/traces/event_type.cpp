#include "tools/explain/traces/event_type.hpp"

#include <babeltrace2/babeltrace.h>

#include <span>

#include "tools/explain/traces/metadata.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using Field = EventType::Field;

Field::Kind kind_of(const bt_field_class* field) {
  const auto is = [&](bt_field_class_type type) {
    return bt_field_class_type_is(bt_field_class_get_type(field), type) != 0;
  };
  if (is(BT_FIELD_CLASS_TYPE_STRING)) return Field::Kind::text;
  if (is(BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) return Field::Kind::signed_integer;
  if (is(BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) return Field::Kind::unsigned_integer;
  return Field::Kind::other;
}

std::vector<Field> fields_of(const bt_field_class* structure) {
  std::vector<Field> fields;
  if (structure == nullptr) return fields;
  for (std::uint64_t at = 0; at < bt_field_class_structure_get_member_count(structure); ++at) {
    const auto* member = bt_field_class_structure_borrow_member_by_index_const(structure, at);
    fields.push_back({bt_field_class_structure_member_get_name(member), at,
                      kind_of(bt_field_class_structure_member_borrow_field_class_const(member))});
  }
  return fields;
}

Field field_named(const std::vector<Field>& fields, std::string_view name) {
  for (const Field& field : fields) {
    if (field.name.starts_with(name.front()) && field.name == name) return field;
  }
  return {};
}

#if IWARP_READS_CTF_2
std::string uid_text(const char* uid) { return uid == nullptr ? "" : uid; }
std::string identity_of(const bt_trace* trace) { return uid_text(bt_trace_get_uid(trace)); }
std::string identity_of(const bt_clock_class* clock) {
  return uid_text(bt_clock_class_get_uid(clock));
}
#else
std::string uuid_text(bt_uuid uuid) {
  constexpr std::size_t size = 16;
  return uuid == nullptr ? "" : trace::print_hex(std::as_bytes(std::span{uuid, size}));
}
std::string identity_of(const bt_trace* trace) { return uuid_text(bt_trace_get_uuid(trace)); }
std::string identity_of(const bt_clock_class* clock) {
  return uuid_text(bt_clock_class_get_uuid(clock));
}
#endif

// LTTng gives its clock the id of the boot. Containers share that, but not their loopback
// addresses, so the host's name counts too.
std::string clock_of(const bt_stream* stream) {
  const bt_value* host = bt_trace_borrow_environment_entry_value_by_name_const(
      bt_stream_borrow_trace_const(stream), "hostname");
  const bt_clock_class* clock =
      bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
  return std::string{host != nullptr && bt_value_is_string(host) != 0 ? bt_value_string_get(host)
                                                                      : ""} +
         ' ' + (clock != nullptr ? identity_of(clock) : "");
}

}  // namespace

EventType::EventType(const bt_event* event)
    : stream_class{bt_stream_borrow_class_const(bt_event_borrow_stream_const(event))} {
  const bt_event_class* event_class = bt_event_borrow_class_const(event);
  const bt_stream* stream = bt_event_borrow_stream_const(event);
  if (const char* known = bt_event_class_get_name(event_class)) name = known;
  bt_event_class_log_level level = BT_EVENT_CLASS_LOG_LEVEL_INFO;
  bt_event_class_get_log_level(event_class, &level);
  is_per_message = level == BT_EVENT_CLASS_LOG_LEVEL_DEBUG;
  trace_id = identity_of(bt_stream_borrow_trace_const(stream));
  clock = clock_of(stream);
  payload = fields_of(bt_event_class_borrow_payload_field_class_const(event_class));

  const std::vector<Field> context =
      fields_of(bt_stream_class_borrow_event_common_context_field_class_const(stream_class));
  process_id = field_named(context, "vpid");
  thread_id = field_named(context, "vtid");
  process_name = field_named(context, "procname");
  process_name_halves = {field_named(context, kProcnameHalves[0]),
                         field_named(context, kProcnameHalves[1])};
}

Field EventType::payload_field(std::string_view field_name) const {
  return field_named(payload, field_name);
}

}  // namespace iwarp::tools
