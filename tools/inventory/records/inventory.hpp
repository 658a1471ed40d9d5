// What a file says, or what a survey found.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/inventory/records/fields.hpp"

namespace iwarp::tools::inventory {

using Lid = std::uint16_t;
inline constexpr std::size_t kLidCount = 1U << 16;

// Records refer to their node by LID. A node that has none gets a number from the multicast range,
// which no port can have. Such a label is never compared or shown.
inline constexpr Lid kFirstLabel = 0xC000;
constexpr bool is_label(std::uint64_t lid) { return lid >= kFirstLabel; }

// A record's place among those of its kind.
using Index = std::uint32_t;
inline constexpr Index kNoRecord = ~Index{0};

struct Record {
  FieldSet given = 0;      // the others are "don't care"
  std::uint32_t line = 0;  // where it begins, if it is from a file
  std::array<std::uint8_t, kInfoOffset + 64> bytes{};

  bool has(const Field& field) const { return (given & field.flag) != 0; }

  // Zero if it is not given.
  std::uint64_t operator[](const Field& field) const {
    return has(field) ? window(field) >> shift(field) & field.largest() : 0;
  }
  std::optional<std::uint64_t> find(const Field& field) const {
    return has(field) ? std::optional{(*this)[field]} : std::nullopt;
  }

  // Drops the bits that do not fit.
  void set(const Field& field, std::uint64_t value) {
    const std::uint64_t mask = field.largest() << shift(field);
    std::uint64_t merged = (window(field) & ~mask) | (value << shift(field) & mask);
    for (unsigned i = end(field); i-- > field.offset / 8; merged >>= 8) {
      bytes[i] = static_cast<std::uint8_t>(merged);
    }
    given |= field.flag;
  }

  void fill_gaps(Kind kind, const Record& more) {
    for (const Field& field : kFieldsOf[kind]) {
      if (more.has(field) && !has(field)) set(field, more[field]);
    }
  }

 private:
  static unsigned end(const Field& field) { return (field.offset + field.bits + 7) / 8; }
  static unsigned shift(const Field& field) { return 8 * end(field) - field.offset - field.bits; }
  // The bytes that the field touches.
  std::uint64_t window(const Field& field) const {
    std::uint64_t value = 0;
    for (unsigned i = field.offset / 8; i < end(field); ++i) value = value << 8 | bytes[i];
    return value;
  }
};

// Unlike a vector, it never needs twice its size to grow.
using Records = std::deque<Record>;

struct Inventory {
  std::string source;  // for messages: the file's name, or "the fabric"
  // An adapter has a node record for each port; a switch has one for all.
  PerKind<Records> records;
  std::vector<std::string> names;  // of each node; empty if unknown
  // Whether it speaks of a kind at all. A file without paths does not claim that there are none.
  PerKind<bool> covers;
  // It is from ibnetdiscover, which may leave out the ports that have no cable.
  bool is_listing = false;
  std::vector<std::string> warnings;  // on what is doubtful in its file

  void add_node(const Record& node, std::string name) {
    records[Kind::node].push_back(node);
    names.push_back(std::move(name));
  }

  void add_link(Lid from, std::uint64_t from_port, Lid to, std::uint64_t to_port) {
    Record& link = records[Kind::link].emplace_back();
    link.set(link_field("from_lid"), from);
    link.set(link_field("from_port_num"), from_port);
    link.set(link_field("to_port_num"), to_port);
    link.set(link_field("to_lid"), to);
  }
};

// Where a port, a path or a link starts, and the second half of its identity.
struct Address {
  const Field& lid;
  const Field& rest;
};

constexpr Address address_of(Kind kind) {
  if (kind == Kind::path) return {path_field("slid"), path_field("dlid")};
  if (kind == Kind::link) return {link_field("from_lid"), link_field("from_port_num")};
  return {port_field("lid"), port_field("port_num")};
}

}  // namespace iwarp::tools::inventory
