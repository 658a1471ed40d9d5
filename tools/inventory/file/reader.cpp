#include "tools/inventory/file/reader.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <functional>
#include <map>

#include "tools/common/terminal.hpp"
#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/values.hpp"
#include "tools/inventory/records/ordering.hpp"
#include "tools/inventory/records/spelling.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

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

class Parser {
 public:
  explicit Parser(const std::string& source) : inventory_{.source = escaped(source)} {}

  // `next` gives the next piece of the file, and an empty one at its end.
  Inventory parse(const std::function<std::string_view()>& next) && {
    try {
      for (std::string_view piece = next(); !piece.empty(); piece = next()) lines_.feed(piece);
      lines_.finish();
    } catch (const BadLine& error) {
      fail(lines_.number(), error.what());
    }
    if (open_) {
      fail(record_.line,
           fmt::format("this {} is unfinished: the file ends before its END", name_of(*open_)));
    }
    if (count_ == 0) throw std::runtime_error{inventory_.source + " has no records"};
    refuse_duplicates();
    return std::move(inventory_);
  }

 private:
  [[noreturn]] void fail(std::uint32_t line, const std::string& cause) const {
    throw std::runtime_error{fmt::format("{}:{}: {}", inventory_.source, line, cause)};
  }

  void take_line(std::string_view line) {
    Words words{line};
    if (!words.accept(kOurMark) && words.accept("#")) {
      if (open_ == Kind::node && words.accept_whole(node_field("node_desc").key)) take_name(words);
      return;
    }
    const std::string_view word = words.next();
    if (word.empty()) return;

    if (!open_) {
      begin_record(word);
    } else if (same_word(word, kClosing)) {
      end_record();
    } else {
      take_key(word, words);
    }
    refuse_second_item(words.peek());
  }

  void begin_record(std::string_view word) {
    open_ = kind_opened_by(word);
    if (!open_) {
      throw BadLine{fmt::format(
          "{} is outside any record; expected DEFINE_NODE, DEFINE_PORT, DEFINE_PATH or DEFINE_LINK",
          cited(word))};
    }
    if (++count_ > kMostRecords) {
      throw BadLine{fmt::format("the file has more than the limit of {} records", kMostRecords)};
    }
    record_ = {.line = lines_.number()};
    name_.clear();
  }

  void end_record() {
    const Kind kind = *std::exchange(open_, std::nullopt);
    if (const std::string lack = lack_of_identity(kind, record_); !lack.empty()) {
      fail(record_.line, fmt::format("this {} has no {}", name_of(kind), lack));
    }
    inventory_.covers[kind] = true;
    if (kind == Kind::node) {
      inventory_.add_node(record_, name_);
    } else {
      inventory_.records[kind].push_back(record_);
    }
  }

  void take_key(std::string_view key, Words& words) {
    const std::span<const Field> fields = find_fields(*open_, key);
    if (fields.empty()) refuse_key(key);
    if (fields[0].decoder.notation == Notation::text) {
      record_.given |= fields[0].flag;
      take_name(words);
    } else {
      read_value(words, fields, record_);
    }
  }

  void take_name(Words& words) {
    name_ = words.rest().substr(0, kLongestName);
    words = Words{""};
  }

  [[noreturn]] void refuse_key(std::string_view key) const {
    if (kind_opened_by(key)) {
      fail(record_.line,
           fmt::format("this {} is unfinished: it has no END before the {} on line {}",
                       name_of(*open_), key, lines_.number()));
    }
    throw BadLine{fmt::format("unknown key {} in a {}; the nearest is {}", cited(key),
                              name_of(*open_), nearest_name(kFieldsOf[*open_], key))};
  }

  // Text after an item is a remark, as for osmtest. But a key there would be a check that vanishes.
  void refuse_second_item(std::string_view word) const {
    if (word.empty()) return;
    if (kind_opened_by(word) || (open_ && !find_fields(*open_, word).empty())) {
      throw BadLine{fmt::format("{} needs a line of its own, or a # before it", cited(word))};
    }
  }

  void refuse_duplicates() const {
    const Records& nodes = inventory_.records[Kind::node];
    for (const Field* field : {&node_field("port_guid"), &node_field("lid")}) {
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
  void refuse_equal_adapters() const {
    std::map<std::pair<std::uint64_t, std::uint64_t>, const Record*> seen;
    for (const Record& node : inventory_.records[Kind::node]) {
      if (node.has(node_field("port_guid")) || node.has(node_field("lid"))) continue;
      const auto [first, is_new] =
          seen.insert({{node[node_field("node_guid")], node[node_field("port_num")]}, &node});
      if (!is_new) refuse_duplicate(Kind::node, "node_guid and port_num", *first->second, node);
    }
  }

  void refuse_equal(Kind kind, std::string_view identity, const std::vector<Keyed>& keyed) const {
    const auto first = std::ranges::adjacent_find(keyed, {}, &Keyed::key);
    if (first == keyed.end()) return;
    const Records& records = inventory_.records[kind];
    refuse_duplicate(kind, identity, records[first[0].index], records[first[1].index]);
  }

  [[noreturn]] void refuse_duplicate(Kind kind, std::string_view identity, const Record& first,
                                     const Record& second) const {
    fail(second.line, fmt::format("duplicate {}: the one on line {} has the same {}", name_of(kind),
                                  first.line, identity));
  }

  Inventory inventory_;
  LineCutter lines_{[this](std::string_view line) { take_line(line); }};
  std::size_t count_ = 0;
  // The record that is being read.
  std::optional<Kind> open_;
  Record record_;
  std::string name_;
};

}  // namespace

Inventory read_inventory(const std::filesystem::path& path) {
  const std::string failure = "cannot read " + escaped(path.string());
  const Owned<std::FILE, std::fclose> file{std::fopen(path.c_str(), "rbe")};
  if (!file) throw_error(errno, failure);
  std::string buffer(std::size_t{1} << 16, '\0');
  return Parser{path}.parse([&] {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) throw_error(errno, failure);
    return std::string_view{buffer.data(), size};
  });
}

Inventory parse_inventory(std::string_view bytes, const std::string& source) {
  return Parser{source}.parse([&] { return std::exchange(bytes, {}); });
}

}  // namespace iwarp::tools::inventory
