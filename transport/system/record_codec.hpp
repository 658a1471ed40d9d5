// Records as bytes, for the answers on a user socket. Scalars are big-endian and as wide as their
// types. A list has its length in front. `Schema::fields(each, record)` passes a record's fields to
// `each`, once for both directions, and `Schema::kFormat` leads the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace iwarp::record_codec {

template <typename Value>
concept Resizable = requires(Value value) { value.resize(0); };

template <typename Schema>
class Writer {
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
      Schema::fields(*this, value);
    }
  }
};

template <typename Schema>
class Reader {
 public:
  void operator()(auto&... values) { (read(values), ...); }

  std::span<const std::byte> rest;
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
      Schema::fields(*this, value);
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

template <typename Schema, typename Record>
std::vector<std::byte> encode(Record record) {
  Writer<Schema> writer;
  writer(Schema::kFormat, record);
  return std::move(writer.bytes);
}

// Empty if the bytes are cut short, or of another format.
template <typename Schema, typename Record>
std::optional<Record> decode(std::span<const std::byte> bytes) {
  Reader<Schema> reader{bytes};
  std::uint64_t format = 0;
  reader(format);
  if (format != Schema::kFormat) return std::nullopt;
  Record record;
  reader(record);
  return reader.is_cut_short ? std::nullopt : std::optional{std::move(record)};
}

}  // namespace iwarp::record_codec
