#include "tools/inventory/file/records_parser.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <utility>

#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

std::optional<Kind> kind_opened_by(std::string_view word) {
  for (const Kind kind : kKinds) {
    if (same_word(word, kOpening[kind])) return kind;
  }
  return std::nullopt;
}

// Empty if the record says which one it is.
std::string lack_of_identity(Kind kind, const Record& record) {
  if (kind == Kind::node) {
    constexpr FieldSet any =
        node_field("lid").flag | node_field("port_guid").flag | node_field("node_guid").flag;
    return (record.given & any) != 0 ? "" : "port_guid, node_guid or lid";
  }
  const Address address = address_of(kind);
  if (!record.has(address.lid)) return std::string{address.lid.name};
  // A port without a number is port 0.
  return record.has(address.rest) || kind == Kind::port ? "" : std::string{address.rest.name};
}

[[noreturn]] void refuse_duplicate(Kind kind, std::string_view identity, const Record& first,
                                   const Record& second) {
  throw BadLine{fmt::format("duplicate {}: the one on line {} has the same {}", name_of(kind),
                            first.line, identity),
                second.line};
}

}  // namespace

bool begins_records(std::string_view line) {
  Words words{line};
  return words.accept(kExtensionPrefix) || kind_opened_by(words.peek());
}

void RecordsParser::finish() const {
  if (open_) {
    throw BadLine{
        fmt::format("this {} is unfinished: the file ends before its END", name_of(*open_)),
        record_.line};
  }
  refuse_duplicates();
}

void RecordsParser::take_line(std::string_view line, std::uint32_t number) {
  line_ = number;
  Words words{line};
  if (!words.accept(kExtensionPrefix) && words.accept("#")) {
    if (open_ == Kind::node && words.accept_whole(node_field("node_desc").key)) take_name(words);
    return;
  }
  const std::string_view word = words.next();
  if (word.empty()) return;

  if (!open_ && same_word(word, kFromListing)) {
    inventory_.is_listing = true;
  } else if (!open_) {
    begin_record(word);
  } else if (same_word(word, kClosing)) {
    end_record();
  } else {
    take_key(word, words);
  }
  refuse_second_item(words.peek());
}

void RecordsParser::begin_record(std::string_view word) {
  open_ = kind_opened_by(word);
  if (!open_) {
    throw BadLine{fmt::format("{} is outside any record; expected {}", cited(word), kAnyOpening)};
  }
  if (++count_ > kMostRecords) {
    throw BadLine{fmt::format("the file has more than the limit of {} records", kMostRecords)};
  }
  record_ = {.line = line_};
  name_.clear();
}

void RecordsParser::end_record() {
  const Kind kind = *std::exchange(open_, std::nullopt);
  if (const std::string lack = lack_of_identity(kind, record_); !lack.empty()) {
    throw BadLine{fmt::format("this {} has no {}", name_of(kind), lack), record_.line};
  }
  inventory_.covers[kind] = true;
  if (kind == Kind::node) {
    inventory_.add_node(record_, name_);
  } else {
    inventory_.records[kind].push_back(record_);
  }
}

void RecordsParser::take_key(std::string_view key, Words& words) {
  const std::span<const Field> fields = find_fields(*open_, key);
  if (fields.empty()) refuse_key(key);
  if (fields[0].decoder.notation == Notation::text) {
    record_.given |= fields[0].flag;
    take_name(words);
  } else {
    read_value(words, fields, record_);
  }
}

void RecordsParser::take_name(Words& words) {
  name_ = words.rest().substr(0, kLongestName);
  words = Words{""};
}

void RecordsParser::refuse_key(std::string_view key) const {
  if (kind_opened_by(key)) {
    throw BadLine{fmt::format("this {} is unfinished: it has no END before the {} on line {}",
                              name_of(*open_), key, line_),
                  record_.line};
  }
  throw BadLine{fmt::format("unknown key {} in a {}; the nearest is {}", cited(key),
                            name_of(*open_), nearest_name(kFieldsOf[*open_], key))};
}

// Text after an item is a remark, as for osmtest. But a key there would be a check that vanishes.
void RecordsParser::refuse_second_item(std::string_view word) const {
  if (word.empty()) return;
  if (kind_opened_by(word) || (open_ && !find_fields(*open_, word).empty())) {
    throw BadLine{fmt::format("{} needs a line of its own, or a # before it", cited(word))};
  }
}

void RecordsParser::refuse_duplicates() const {
  const Records& nodes = inventory_.records[Kind::node];
  for (const Field* field : {&node_field("port_guid"), &node_field("lid")}) {
    // A listing may have ports that share a GUID.
    if (inventory_.is_listing && field == &node_field("port_guid")) continue;
    refuse_equal(Kind::node, field->name,
                 ordered(nodes, [&](const Record& node) { return node.find(*field); }));
  }
  refuse_equal_adapters();
  for (const Kind kind : {Kind::port, Kind::path, Kind::link}) {
    const Address address = address_of(kind);
    refuse_equal(kind, fmt::format("{} and {}", address.lid.name, address.rest.name),
                 ordered_by_address(inventory_, kind, std::identity{}));
  }
}

// An adapter's records share its node_guid, so that counts only where there is nothing better.
void RecordsParser::refuse_equal_adapters() const {
  std::map<std::pair<std::uint64_t, std::uint64_t>, const Record*> seen;
  for (const Record& node : inventory_.records[Kind::node]) {
    if (node.has(node_field("port_guid")) || node.has(node_field("lid"))) continue;
    const auto [first, is_new] =
        seen.insert({{node[node_field("node_guid")], node[node_field("port_num")]}, &node});
    if (!is_new) refuse_duplicate(Kind::node, "node_guid and port_num", *first->second, node);
  }
}

void RecordsParser::refuse_equal(Kind kind, std::string_view identity,
                                 const std::vector<Keyed>& keyed) const {
  const auto first = std::ranges::adjacent_find(keyed, {}, &Keyed::key);
  if (first == keyed.end()) return;
  const Records& records = inventory_.records[kind];
  refuse_duplicate(kind, identity, records[first[0].index], records[first[1].index]);
}

}  // namespace iwarp::tools::inventory
