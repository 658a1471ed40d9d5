// The one table of fields, which drives reading, writing, comparing and showing.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

#include "tools/inventory/records/decoders.hpp"

namespace iwarp::tools::inventory {

enum class Kind : std::uint8_t { node, port, path, link };
inline constexpr std::array kKinds{Kind::node, Kind::port, Kind::path, Kind::link};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::string_view names[]{"node", "port", "path", "link"};
  return names[static_cast<std::size_t>(kind)];
}

template <typename Value>
struct PerKind {
  std::array<Value, kKinds.size()> values{};

  constexpr Value& operator[](Kind kind) { return values[static_cast<std::size_t>(kind)]; }
  constexpr const Value& operator[](Kind kind) const {
    return values[static_cast<std::size_t>(kind)];
  }
};

// A field's traits.
inline constexpr unsigned kIdentity = 1U << 0;  // says which record this is, so cannot differ
inline constexpr unsigned kLid = 1U << 1;       // follows the node it names when that is renumbered
inline constexpr unsigned kVolatile = 1U << 2;  // changes on a healthy fabric
inline constexpr unsigned kNegotiated = 1U << 3;  // undefined while the port is down
inline constexpr unsigned kSubnetWide = 1U << 4;  // the manager sets it alike on every port
inline constexpr unsigned kOurs = 1U << 5;        // osmtest cannot read it
inline constexpr unsigned kCounter = 1U << 6;     // counts errors, and differs only if it has grown

// Some of one kind's fields, as the sum of their flags.
using FieldSet = std::uint64_t;

struct Field {
  Kind kind;
  // osmtest's key, or "key.part" where a key packs several fields. A key's parts are adjacent, and
  // the most significant comes first.
  std::string_view name;
  unsigned offset;  // in bits, into the record as the subnet administrator sends it
  unsigned bits;
  Decoder decoder;
  unsigned traits = 0;

  // Filled in by completed().
  std::string_view key = {};
  FieldSet flag = 0;

  constexpr bool is(unsigned trait) const { return (traits & trait) != 0; }
  constexpr std::string_view part() const {
    return name.substr(std::min(key.size() + 1, name.size()));
  }
  constexpr std::uint64_t largest() const { return bits == 64 ? ~0ULL : (1ULL << bits) - 1; }
};

// Where NodeInfo and PortInfo begin in their records.
inline constexpr unsigned kInfoOffset = 4;

// Bit 0 is the most significant.
constexpr unsigned at(unsigned byte, unsigned bit = 0) { return 8 * byte + bit; }
constexpr unsigned info(unsigned byte, unsigned bit = 0) { return at(kInfoOffset + byte, bit); }

template <std::size_t Size>
consteval std::array<Field, Size> completed(std::array<Field, Size> table) {
  PerKind<unsigned> seen;
  for (Field& field : table) {
    field.key = field.name.substr(0, field.name.find('.'));
    field.flag = FieldSet{1} << seen[field.kind]++;
  }
  return table;
}

// In the order in which osmtest writes them.
// clang-format off
inline constexpr auto kFields = completed(std::to_array<Field>({
    {Kind::node, "lid",                      at(0),       16, kDecimal},
    {Kind::node, "base_version",             info(0),      8, kDecimal},
    {Kind::node, "class_version",            info(1),      8, kDecimal},
    {Kind::node, "node_type",                info(2),      8, kNodeType},
    {Kind::node, "num_ports",                info(3),      8, kDecimal},
    {Kind::node, "sys_guid",                 info(4),     64, kHex},
    {Kind::node, "node_guid",                info(12),    64, kHex},
    {Kind::node, "port_guid",                info(20),    64, kHex},
    {Kind::node, "partition_cap",            info(28),    16, kDecimal},
    {Kind::node, "device_id",                info(30),    16, kHex},
    {Kind::node, "revision",                 info(32),    32, kHex},
    {Kind::node, "port_num",                 info(36),     8, kDecimal},
    {Kind::node, "vendor_id",                info(37),    24, kHex},
    {Kind::node, "node_desc",                at(0),        0, kText,      kOurs},

    {Kind::port, "lid",                      at(0),       16, kDecimal,   kIdentity},
    {Kind::port, "port_num",                 at(2),        8, kDecimal,   kIdentity},
    {Kind::port, "m_key",                    info(0),     64, kHex,       kSubnetWide},
    {Kind::port, "subnet_prefix",            info(8),     64, kHex,       kSubnetWide},
    {Kind::port, "base_lid",                 info(16),    16, kDecimal,   kLid},
    {Kind::port, "master_sm_base_lid",       info(18),    16, kDecimal,   kLid | kSubnetWide},
    {Kind::port, "capability_mask",          info(20),    32, kCapabilities},
    {Kind::port, "diag_code",                info(24),    16, kHex},
    {Kind::port, "m_key_lease_period",       info(26),    16, kDecimal,   kSubnetWide},
    {Kind::port, "local_port_num",           info(28),     8, kDecimal,   kVolatile},
    {Kind::port, "link_width_enabled",       info(29),     8, kWidths},
    {Kind::port, "link_width_supported",     info(30),     8, kWidths},
    {Kind::port, "link_width_active",        info(31),     8, kWidth,     kNegotiated},
    {Kind::port, "link_speed_supported",     info(32),     4, kSpeeds},
    {Kind::port, "port_state",               info(32, 4),  4, kState},
    {Kind::port, "state_info2.phys_state",   info(33),     4, kPhysical},
    {Kind::port, "state_info2.down_default", info(33, 4),  4, kPhysical},
    {Kind::port, "mpb",                      info(34),     2, kDecimal,   kSubnetWide},
    {Kind::port, "lmc",                      info(34, 5),  3, kDecimal,   kSubnetWide},
    {Kind::port, "link_speed.active",        info(35),     4, kSpeed,     kNegotiated},
    {Kind::port, "link_speed.enabled",       info(35, 4),  4, kSpeeds},
    {Kind::port, "mtu_smsl.mtu",             info(36),     4, kMtu,       kNegotiated},
    {Kind::port, "mtu_smsl.sm_sl",           info(36, 4),  4, kDecimal,   kSubnetWide},
    {Kind::port, "vl_cap.lanes",             info(37),     4, kLanes},
    {Kind::port, "vl_cap.init_type",         info(37, 4),  4, kHex},
    {Kind::port, "vl_high_limit",            info(38),     8, kDecimal},
    {Kind::port, "vl_arb_high_cap",          info(39),     8, kDecimal},
    {Kind::port, "vl_arb_low_cap",           info(40),     8, kDecimal},
    {Kind::port, "mtu_cap.init_type_reply",  info(41),     4, kHex},
    {Kind::port, "mtu_cap.mtu",              info(41, 4),  4, kMtu},
    {Kind::port, "vl_stall_life.stall_count",info(42),     3, kDecimal,   kVolatile},
    {Kind::port, "vl_stall_life.head_life",  info(42, 3),  5, kDecimal,   kVolatile},
    {Kind::port, "vl_enforce.lanes",         info(43),     4, kLanes,     kNegotiated},
    {Kind::port, "vl_enforce.checks",        info(43, 4),  4, kEnforcement},
    {Kind::port, "m_key_violations",         info(44),    16, kDecimal,   kVolatile},
    {Kind::port, "p_key_violations",         info(46),    16, kDecimal,   kVolatile},
    {Kind::port, "q_key_violations",         info(48),    16, kDecimal,   kVolatile},
    {Kind::port, "guid_cap",                 info(50),     8, kDecimal},
    {Kind::port, "subnet_timeout",           info(51, 3),  5, kDecimal,   kSubnetWide},
    {Kind::port, "resp_time_value",          info(52),     8, kDecimal},
    {Kind::port, "error_threshold.physical", info(53),     4, kDecimal},
    {Kind::port, "error_threshold.overrun",  info(53, 4),  4, kDecimal},
    // These are not where an attribute has them. They use the bytes that osmtest has no key for.
    {Kind::port, "link_speed_ext",           at(3),        6, kFastSpeed, kNegotiated | kOurs},
    {Kind::port, "link_speed_fdr10",         at(3, 6),     1, kTruth,     kNegotiated | kOurs},
    {Kind::port, "link_speed_ext_supported", info(54),     6, kFastSpeeds, kOurs},
    {Kind::port, "link_speed_ext_enabled",   info(55),     6, kFastSpeeds, kOurs},
    {Kind::port, "link_downed",              info(56),     8, kDecimal,   kCounter | kOurs},
    {Kind::port, "link_error_recovery",      info(57),     8, kDecimal,   kCounter | kOurs},
    {Kind::port, "symbol_error",             info(58),    16, kDecimal,   kCounter | kOurs},
    {Kind::port, "port_rcv_errors",          info(60),    16, kDecimal,   kCounter | kOurs},
    {Kind::port, "port_xmit_discards",       info(62),    16, kDecimal,   kCounter | kOurs},

    {Kind::path, "dgid.prefix",              at(8),       64, kHex},
    {Kind::path, "dgid.guid",                at(16),      64, kHex},
    {Kind::path, "sgid.prefix",              at(24),      64, kHex},
    {Kind::path, "sgid.guid",                at(32),      64, kHex},
    {Kind::path, "dlid",                     at(40),      16, kDecimal,   kIdentity},
    {Kind::path, "slid",                     at(42),      16, kDecimal,   kIdentity},
    {Kind::path, "hop_flow_raw",             at(44),      32, kHex,       kOurs},
    {Kind::path, "tclass",                   at(48),       8, kDecimal,   kOurs},
    {Kind::path, "num_path",                 at(49),       8, kHex,       kOurs},
    {Kind::path, "pkey",                     at(50),      16, kHex},
    {Kind::path, "sl",                       at(53, 4),    4, kDecimal,   kOurs},
    {Kind::path, "qos_class",                at(52),      12, kDecimal,   kOurs},
    {Kind::path, "mtu",                      at(54),       8, kPathMtu,   kOurs},
    {Kind::path, "rate",                     at(55),       8, kPathRate,  kOurs},
    {Kind::path, "pkt_life",                 at(56),       8, kHex,       kOurs},
    {Kind::path, "preference",               at(57),       8, kDecimal,   kOurs},

    {Kind::link, "from_lid",                 at(0),       16, kDecimal,   kIdentity},
    {Kind::link, "from_port_num",            at(2),        8, kDecimal,   kIdentity},
    {Kind::link, "to_port_num",              at(3),        8, kDecimal},
    {Kind::link, "to_lid",                   at(4),       16, kDecimal,   kLid},
}));
// clang-format on

consteval std::span<const Field> rows_of(Kind kind) {
  const auto rows = std::ranges::equal_range(kFields, kind, {}, &Field::kind);
  return {rows.begin(), rows.end()};
}
inline constexpr PerKind<std::span<const Field>> kFieldsOf{
    {rows_of(Kind::node), rows_of(Kind::port), rows_of(Kind::path), rows_of(Kind::link)}};

consteval const Field& named(Kind kind, std::string_view name) {
  for (const Field& field : kFieldsOf[kind]) {
    if (field.name == name) return field;
  }
  throw std::invalid_argument{"no such field"};
}
consteval const Field& node_field(std::string_view name) { return named(Kind::node, name); }
consteval const Field& port_field(std::string_view name) { return named(Kind::port, name); }
consteval const Field& path_field(std::string_view name) { return named(Kind::path, name); }
consteval const Field& link_field(std::string_view name) { return named(Kind::link, name); }

constexpr FieldSet fields_with(Kind kind, unsigned trait) {
  FieldSet set = 0;
  for (const Field& field : kFieldsOf[kind]) set |= field.is(trait) ? field.flag : 0;
  return set;
}

inline constexpr FieldSet kCounters = fields_with(Kind::port, kCounter);

// Those of `fields` that share the first one's key.
constexpr std::span<const Field> first_key(std::span<const Field> fields) {
  std::size_t count = 1;
  while (count < fields.size() && fields[count].key == fields[0].key) ++count;
  return fields.first(count);
}

}  // namespace iwarp::tools::inventory
