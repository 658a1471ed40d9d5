#include "transport/status/messages.hpp"

#include "transport/system/record_codec.hpp"

namespace iwarp::status {
namespace {

struct Schema {
  static constexpr std::uint64_t kFormat = 1;

  static void fields(auto& each, Address& it) { each(it.family, it.ip, it.port, it.scope); }
  static void fields(auto& each, Listener& it) { each(it.local, it.is_by_hand, it.requests); }
  static void fields(auto& each, Connection& it) {
    each(it.number, it.state, it.in_state, it.local, it.remote, it.is_by_hand,
         it.uses_shared_memory, it.is_muted);
  }
  static void fields(auto& each, QueuePair& it) {
    each(it.number, it.type, it.state, it.failure, it.has_overrun);
    each(it.connection, it.is_connected, it.peer, it.peer_number, it.cm_local, it.cm_remote);
    each(it.sends, it.receives, it.shares_receives, it.unpolled);
    each(it.wait, it.waited, it.oldest_operation, it.oldest_id, it.lacks_receive, it.lacked);
  }
  static void fields(auto& each, BlockedCall& it) { each(it.name, it.waits_for, it.id, it.waited); }
  static void fields(auto& each, HeldEvent& it) { each(it.type, it.id, it.held); }
  static void fields(auto& each, Snapshot& it) {
    each(it.device, it.listeners, it.connections, it.queue_pairs, it.calls, it.events);
  }
  static void fields(auto& each, Request& it) { each(it.faults); }
  static void fields(auto& each, Reply& it) { each(it.refusal, it.snapshot, it.reached); }
};

}  // namespace

std::vector<std::byte> encode(Request request) {
  return record_codec::encode<Schema>(std::move(request));
}

std::vector<std::byte> encode(Reply reply) {
  return record_codec::encode<Schema>(std::move(reply));
}

std::optional<Request> decode_request(Bytes bytes) {
  return record_codec::decode<Schema, Request>(bytes);
}

std::optional<Reply> decode_reply(Bytes bytes) {
  return record_codec::decode<Schema, Reply>(bytes);
}

}  // namespace iwarp::status
