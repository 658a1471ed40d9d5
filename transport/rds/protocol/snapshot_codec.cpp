#include "transport/rds/protocol/snapshot_codec.hpp"

#include "transport/system/record_codec.hpp"

namespace iwarp::rds {
namespace {

struct SnapshotSchema {
  static constexpr std::uint64_t kFormat = 1;

  static void fields(auto& each, Address& it) { each(it.family, it.ip, it.port, it.scope); }
  static void fields(auto& each, Snapshot::Counter& it) { each(it.name, it.value); }
  static void fields(auto& each, Snapshot::Port& it) {
    each(it.port, it.send_buffer, it.receive_buffer, it.send_queued, it.receive_queued,
         it.congested);
  }
  static void fields(auto& each, Snapshot::Connection& it) {
    each(it.peer, it.state, it.initiator, it.sending, it.next_tx, it.next_rx, it.reconnects);
  }
  static void fields(auto& each, Snapshot::Message& it) {
    each(it.peer, it.local_port, it.remote_port, it.sequence, it.size);
  }
  static void fields(auto& each, Snapshot& it) {
    each(it.node, it.device, it.counters, it.ports, it.connections, it.send_queue,
         it.retransmit_queue, it.receive_queue);
  }
};

}  // namespace

std::vector<std::byte> encode_snapshot(Snapshot snapshot) {
  return record_codec::encode<SnapshotSchema>(std::move(snapshot));
}

std::optional<Snapshot> decode_snapshot(Bytes bytes) {
  return record_codec::decode<SnapshotSchema, Snapshot>(bytes);
}

}  // namespace iwarp::rds
