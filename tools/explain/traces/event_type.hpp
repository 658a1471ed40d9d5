// What all events of one class in one trace share, looked up once.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct bt_event;
struct bt_stream_class;

namespace iwarp::tools {

struct EventType {
  struct Field {
    enum class Kind : std::uint8_t { other, text, signed_integer, unsigned_integer };

    std::string_view name;
    std::uint64_t index = 0;
    Kind kind = Kind::other;
  };

  // It must not outlive the event's stream.
  explicit EventType(const bt_event* event);

  // Of kind `other` if there is none.
  Field payload_field(std::string_view field_name) const;

  std::string_view name;
  bool is_per_message = false;
  std::string trace_id;
  std::string clock;
  const bt_stream_class* stream_class;
  std::vector<Field> payload;
  // Of the context.
  Field process_id;
  Field thread_id;
  Field process_name;
  std::array<Field, 2> process_name_halves;
};

}  // namespace iwarp::tools
