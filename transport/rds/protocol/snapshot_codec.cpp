#include "transport/rds/protocol/snapshot_codec.hpp"

#include <type_traits>

namespace iwarp::rds {
namespace {

constexpr std::uint64_t kSnapshotFormat = 1;

// Each record's fields, once for both directions.
void fields(auto& each, Address& it) { each(it.family, it.ip, it.port, it.scope); }
void fields(auto& each, Snapshot::Counter& it) { each(it.name, it.value); }
void fields(auto& each, Snapshot::Port& it) {
  each(it.port, it.send_buffer, it.receive_buffer, it.send_queued, it.receive_queued, it.congested);
}
void fields(auto& each, Snapshot::Connection& it) {
  each(it.peer, it.state, it.initiator, it.sending, it.next_tx, it.next_rx, it.reconnects);
}
void fields(auto& each, Snapshot::Message& it) {
  each(it.peer, it.local_port, it.remote_port, it.sequence, it.size);
}
void fields(auto& each, Snapshot& it) {
  each(it.node, it.device, it.counters, it.ports, it.connections, it.send_queue,
       it.retransmit_queue, it.receive_queue);
}

template <typename Value>
concept Resizable = requires(Value value) { value.resize(0); };

// Scalars are big-endian and as wide as their types. A list has its length in front.
class SnapshotWriter {
 public:
  void operator()(auto&... values) { (write(values), ...); }

  std::vector<std::byte> bytes;

 private:
  template <typename Value>
  void write(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      for (std::size_t index = sizeof value; index-- != 0;) {
        bytes.push_back(static_cast<std::byte>(static_cast<std::uint64_t>(value) >> 8 * index));
      }
    } else if constexpr (std::ranges::range<Value>) {
      std::uint64_t size = value.size();
      if (Resizable<Value>) write(size);
      for (auto& element : value) write(element);
    } else {
      fields(*this, value);
    }
  }
};

class SnapshotReader {
 public:
  void operator()(auto&... values) { (read(values), ...); }

  Bytes rest;
  bool is_cut_short = false;

 private:
  template <typename Value>
  void read(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      value = static_cast<Value>(take(sizeof value));
    } else if constexpr (Resizable<Value>) {
      for (std::uint64_t size = take(8); size != 0 && !is_cut_short; --size) {
        value.push_back({});
        read(value.back());
      }
    } else if constexpr (std::ranges::range<Value>) {
      for (auto& element : value) read(element);
    } else {
      fields(*this, value);
    }
  }

  std::uint64_t take(std::size_t size) {
    is_cut_short |= rest.size() < size;
    if (is_cut_short) return 0;
    std::uint64_t number = 0;
    for (const std::byte byte : rest.first(size))
      number = number << 8 | std::to_integer<unsigned>(byte);
    rest = rest.subspan(size);
    return number;
  }
};

}  // namespace

std::vector<std::byte> encode_snapshot(Snapshot snapshot) {
  SnapshotWriter writer;
  writer(kSnapshotFormat, snapshot);
  return std::move(writer.bytes);
}

std::optional<Snapshot> decode_snapshot(Bytes bytes) {
  SnapshotReader reader{bytes};
  std::uint64_t format = 0;
  reader(format);
  if (format != kSnapshotFormat) return std::nullopt;
  Snapshot snapshot;
  reader(snapshot);
  return reader.is_cut_short ? std::nullopt : std::optional{std::move(snapshot)};
}

}  // namespace iwarp::rds
