#include "tools/common/json_writer.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr int kSchema = 1;

void drain(JsonWriter& json, std::FILE* out, std::size_t from_size = 0) {
  if (json.size() < from_size) return;
  const std::string text = json.take();
  std::fwrite(text.data(), 1, text.size(), out);
}

// Each on a line of its own.
void write_element(JsonWriter& json, std::FILE* out, std::invocable auto fill) {
  json.break_line();
  json.object(fill);
  drain(json, out, std::size_t{1} << 16);
}

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

void write_guid(JsonWriter& json, std::optional<std::uint64_t> guid) {
  guid ? json.value(in_hex(*guid, 64)) : json.value(nullptr);
}

void write_place(JsonWriter& json, const Identity& node, std::optional<std::uint64_t> port) {
  json.key("name").value(unless_empty(node.name));
  write_guid(json.key("guid"), node.guid());
  write_guid(json.key("node_guid"), node.node_guid);
  json.key("lid").value(node.lid);
  json.key("port").value(port);
}

// Where a record is, and where it leads if it is a link or a path.
void write_places(JsonWriter& json, Kind kind, const Record& record, const Identity& owner,
                  std::invocable<Lid> auto identify) {
  const bool has_port = kind == Kind::port || kind == Kind::link;
  write_place(json, owner, has_port ? std::optional{record[address_of(kind).rest]} : std::nullopt);
  if (kind != Kind::path && kind != Kind::link) return;

  const auto lid = record.find(kind == Kind::path ? path_field("dlid") : link_field("to_lid"));
  json.key("to").object([&] {
    write_place(json, lid ? identify(static_cast<Lid>(*lid)) : Identity{},
                kind == Kind::link ? record.find(link_field("to_port_num")) : std::nullopt);
  });
}

std::string_view word_for(Change change) {
  switch (change) {
    case Change::added: return "added";
    case Change::removed: return "removed";
    case Change::changed: break;
  }
  return "changed";
}

// `field` is null unless the record has changed.
void write_difference(JsonWriter& json, const Comparison& comparison, const Difference& difference,
                      const Field* field) {
  json.key("kind").value(word_for(difference.change()));
  json.key("record").value(name_of(difference.kind));
  write_places(json, difference.kind, comparison.record(difference),
               comparison.owner_of(difference),
               [&](Lid lid) { return comparison.matching().identify(difference.side(), lid); });
  if (field == nullptr) {
    for (const char* key : {"field", "part", "expected", "actual"}) json.key(key).value(nullptr);
    return;
  }
  json.key("field").value(field->key);
  json.key("part").value(unless_empty(field->part()));
  json.key("expected").value(comparison.value(Side::expected, difference, *field));
  json.key("actual").value(comparison.value(Side::actual, difference, *field));
  if (!field->is(kCounter)) return;
  const Growth growth = comparison.growth(difference, *field);
  json.key("grew_by").value(growth.at_least);
  json.key("reset").value(growth.was_reset);
  json.key("saturated").value(growth.is_saturated);
}

void write_unknown_counters(JsonWriter& json, const Comparison& comparison, std::FILE* out) {
  for (const Difference& port : comparison.unknown_counters()) {
    for (const Field& field : kFieldsOf[Kind::port]) {
      if (!port.in(field)) continue;
      write_element(json, out, [&] { write_difference(json, comparison, port, &field); });
    }
  }
}

void write_slow_link(JsonWriter& json, const Directory& directory, const SlowLink& link) {
  const auto write_end = [&](PortAddress end) {
    write_place(json, directory.identify(end.lid), end.port);
  };
  const auto write_rate = [&](std::string_view key, const std::optional<Rate>& rate) {
    rate ? json.key(key).value(rate->text()) : json.key(key).value(nullptr);
  };
  json.key("kind").value(link.is_only_limited() ? "limited" : "slow");
  write_end(link.cable.one);
  json.key("to").object([&] { write_end(link.cable.other); });
  write_rate("active", link.active);
  write_rate("supported", link.supported);
  write_rate("enabled", link.enabled);
  write_rate("usual", link.usual);
}

void write_slow_links(JsonWriter& json, const Directory& directory, const LinkCheck& check,
                      std::FILE* out) {
  json.key("slow_links").array([&] {
    for (const SlowLink& link : check.slow) {
      write_element(json, out, [&] { write_slow_link(json, directory, link); });
    }
  });
}

void write_differences(JsonWriter& json, const Comparison& comparison, std::FILE* out) {
  for (const Difference& difference : comparison.differences()) {
    const auto write = [&](const Field* field) {
      write_element(json, out, [&] { write_difference(json, comparison, difference, field); });
    };
    if (difference.change() != Change::changed) write(nullptr);
    for (const Field& field : kFieldsOf[difference.kind]) {
      if (difference.in(field)) write(&field);
    }
  }
}

void write_entry(JsonWriter& json, const Directory& directory, Kind kind, Index index) {
  const Record& record = directory.inventory().records[kind][index];
  const auto identify = [&](Lid lid) { return directory.identify(lid); };
  write_places(json, kind, record,
               kind == Kind::node ? directory.identify_node(index)
                                  : identify(static_cast<Lid>(record[address_of(kind).lid])),
               identify);
  if (kind == Kind::link) return;
  json.key("fields").object([&] {
    for (const Field& field : kFieldsOf[kind]) {
      const bool is_written = field.is(kIdentity) || &field == &node_field("lid") ||
                              field.decoder.notation == Notation::text;
      if (record.has(field) && !is_written)
        json.key(field.name).value(decoded(field, record[field]));
    }
  });
}

void print_document(std::FILE* out, std::invocable<JsonWriter&> auto fill) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(kSchema);
    fill(json);
  });
  drain(json, out);
  std::fputc('\n', out);
}

}  // namespace

void print_json(const Inventory& inventory, std::FILE* out) {
  const Directory directory{inventory};
  print_document(out, [&](JsonWriter& json) {
    for (const Kind kind : kKinds) {
      json.key(fmt::format("{}s", name_of(kind))).array([&] {
        for (Index index = 0; index < inventory.records[kind].size(); ++index) {
          write_element(json, out, [&] { write_entry(json, directory, kind, index); });
        }
      });
    }
    write_slow_links(json, directory, check_links(directory), out);
  });
}

void print_json(const Directory& directory, const LinkCheck& check,
                const std::vector<std::string>& gaps, std::FILE* out) {
  print_document(out, [&](JsonWriter& json) {
    json.key("gaps").value(gaps);
    json.key("cables").value(check.checked);
    write_slow_links(json, directory, check, out);
  });
}

void print_json(const Comparison& comparison, const std::vector<std::string>& gaps,
                std::FILE* out) {
  print_document(out, [&](JsonWriter& json) {
    json.key("not_checked").array([&] {
      for (const Kind kind : kKinds) {
        if (!comparison.coverage(kind).is_checked) json.value(name_of(kind));
      }
    });
    json.key("gaps").value(gaps);
    json.key("differences").array([&] { write_differences(json, comparison, out); });
    json.key("unknown_counters").array([&] { write_unknown_counters(json, comparison, out); });
  });
}

}  // namespace iwarp::tools::inventory
