#include "tools/inventory/file/writer.hpp"

#include <fmt/format.h>

#include "tools/inventory/file/format.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr PerKind<std::string_view> kHeading{{"Node", "PortInfo", "Path", "Link"}};

void write_line(std::string& out, std::string_view key, std::string_view value) {
  fmt::format_to(std::back_inserter(out), "{:<23} {}\n", key, value);
}

// In the form that osmtest expects.
std::string whole_value(std::span<const Field> parts, const Record& record) {
  const Field& first = parts[0];
  if (&first == &port_field("port_state")) return decoded(first, record[first]);
  if (&first == &node_field("node_type")) {
    return fmt::format("{} # ({})", in_hex(record[first], first.bits),
                       decoded(first, record[first]));
  }
  if (first.bits == 64) {
    std::string text = in_hex(record[first], 64);
    for (const Field& part : parts.subspan(1)) text += ' ' + in_hex(record[part], 64);
    return text;
  }
  std::uint64_t packed = 0;
  for (const Field& part : parts) packed = packed << part.bits | record[part];
  return in_hex(packed, first.bits);
}

void write_key(std::string& out, std::span<const Field> parts, const Record& record) {
  const auto is_given = [&](const Field& part) { return record.has(part); };
  if (!parts[0].is(kOurs) && std::ranges::all_of(parts, is_given)) {
    write_line(out, parts[0].key, whole_value(parts, record));
    return;
  }
  for (const Field& part : parts) {
    if (!is_given(part) || part.decoder.notation == Notation::text) continue;
    const bool is_decoded = part.decoder.notation == Notation::word || part.is(kCounter);
    write_line(out, fmt::format("{} {}", kExtensionPrefix, part.name),
               is_decoded ? decoded(part, record[part]) : in_hex(record[part], part.bits));
  }
}

// A node chooses its own name, which must not be able to begin a line.
void write_name(std::string& out, const Record& node, std::string name) {
  constexpr const Field& field = node_field("node_desc");
  if (name.empty() && !node.has(field)) return;
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, ' ');
  write_line(out, fmt::format("{} {}", node.has(field) ? kExtensionPrefix : "#", field.key), name);
}

void write_record(std::string& out, const Inventory& inventory, Kind kind, std::size_t index) {
  const Record& record = inventory.records[kind][index];
  out.append(kOpening[kind]) += '\n';
  for (std::span<const Field> rest = kFieldsOf[kind]; !rest.empty();) {
    const std::span<const Field> parts = first_key(rest);
    write_key(out, parts, record);
    rest = rest.subspan(parts.size());
  }
  if (kind == Kind::node) write_name(out, record, inventory.names[index]);
  out.append(kClosing) += "\n\n";
}

bool has_labels(const Inventory& inventory) {
  return std::ranges::any_of(inventory.records[Kind::node],
                             [](const Record& node) { return is_label(node[node_field("lid")]); });
}

}  // namespace

std::string as_file(const Inventory& inventory) {
  std::string out = fmt::format(
      "# An inventory for `iwarp inventory validate`, in osmtest's format.\n"
      "# Delete a line, or put # before it, to stop checking that field.\n"
      "# Lines that begin with \"{}\" are checked too, but not by osmtest.\n",
      kExtensionPrefix);
  if (has_labels(inventory)) {
    out += "# A lid from 0xC000 up is no address: it only ties a port to its node.\n";
  }
  if (inventory.is_listing) out += fmt::format("{} {}\n", kExtensionPrefix, kFromListing);
  out += '\n';
  for (const Kind kind : kKinds) {
    const std::size_t count = inventory.records[kind].size();
    if (count > 0) out += fmt::format("#\n# {} Records\n#\n", kHeading[kind]);
    for (std::size_t index = 0; index < count; ++index) write_record(out, inventory, kind, index);
  }
  return out;
}

}  // namespace iwarp::tools::inventory
