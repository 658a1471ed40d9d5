#include "tools/explain/traces/dispatcher.hpp"

namespace iwarp::tools {
namespace {

const bt_clock_snapshot* clock_snapshot_of(const bt_message* message) {
  switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
      if (bt_message_event_borrow_stream_class_default_clock_class_const(message) == nullptr) break;
      return bt_message_event_borrow_default_clock_snapshot_const(message);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING: {
      const bt_stream* stream =
          bt_packet_borrow_stream_const(bt_message_packet_beginning_borrow_packet_const(message));
      const bt_stream_class* channel = bt_stream_borrow_class_const(stream);
      if (bt_stream_class_packets_have_beginning_default_clock_snapshot(channel) == 0) break;
      return bt_message_packet_beginning_borrow_default_clock_snapshot_const(message);
    }
    case BT_MESSAGE_TYPE_PACKET_END: {
      const bt_stream* stream =
          bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(message));
      const bt_stream_class* channel = bt_stream_borrow_class_const(stream);
      if (bt_stream_class_packets_have_end_default_clock_snapshot(channel) == 0) break;
      return bt_message_packet_end_borrow_default_clock_snapshot_const(message);
    }
    case BT_MESSAGE_TYPE_MESSAGE_ITERATOR_INACTIVITY:
      return bt_message_message_iterator_inactivity_borrow_clock_snapshot_const(message);
    default: break;
  }
  return nullptr;
}

}  // namespace

std::optional<Timestamp> time_of(const bt_message* message) {
  const bt_clock_snapshot* snapshot = clock_snapshot_of(message);
  if (snapshot == nullptr) return std::nullopt;
  std::int64_t nanoseconds = 0;
  if (bt_clock_snapshot_get_ns_from_origin(snapshot, &nanoseconds) !=
      BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
    bt_current_thread_clear_error();
    return std::nullopt;
  }
  return Timestamp{nanoseconds};
}

void Dispatcher::take(const bt_message* message, Timestamp time) {
  std::uint64_t count = 0;
  // One at least, where the trace does not say how many.
  const auto lost = [&](bt_property_availability known) { return known != 0 ? count : 1; };
  switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT: {
      const bt_event* event = bt_message_event_borrow_event_const(message);
      const EventType& type =
          types_.try_emplace(bt_event_borrow_class_const(event), event).first->second;
      if (type.name.starts_with("iwarp_")) handle_(Event{event, type, time});
      break;
    }
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
      gaps_.lost_events += lost(bt_message_discarded_events_get_count(message, &count));
      break;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
      gaps_.lost_packets += lost(bt_message_discarded_packets_get_count(message, &count));
      break;
    // Its classes may be freed now, and others made at their addresses.
    case BT_MESSAGE_TYPE_STREAM_END: types_.clear(); break;
    default: break;
  }
}

}  // namespace iwarp::tools
