#include "tools/inventory/file/listing_lines.hpp"

#include <fmt/format.h>

#include "cm/parse_number.hpp"
#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/values.hpp"
#include "tools/inventory/records/rates.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr Word kHeaderTypes[]{{kSwitch, "Switch"}, {kAdapter, "Ca"}, {kRouter, "Rt"}};
constexpr Word kIdTypes[]{{kSwitch, "\"S-"}, {kAdapter, "\"H-"}, {kRouter, "\"R-"}};
constexpr Word kReportTypes[]{{kSwitch, "SW"}, {kAdapter, "CA"}, {kRouter, "RT"}};

constexpr std::pair<std::string_view, const Field*> kAttributes[]{
    {"vendid=", &node_field("vendor_id")},    {"devid=", &node_field("device_id")},
    {"sysimgguid=", &node_field("sys_guid")}, {"switchguid=", &node_field("node_guid")},
    {"caguid=", &node_field("node_guid")},    {"rtguid=", &node_field("node_guid")}};

// As a survey and a file give it.
std::string node_name(std::string_view text) {
  return std::string{Words{Words{text}.rest().substr(0, kLongestName)}.rest()};
}

class Scanner : public Words {
 public:
  using Words::Words;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw BadLine{rest().empty()
                      ? fmt::format("the line ends where ibnetdiscover gives {}", wanted)
                      : fmt::format("ibnetdiscover gives {} here, not {}", wanted, cited(rest()))};
  }

  void expect(std::string_view text) {
    if (!accept(text)) refuse(cited(text));
  }

  std::optional<std::uint64_t> accept_one_of(std::span<const Word> words) {
    for (const Word& word : words) {
      if (accept(word.text)) return word.value;
    }
    return std::nullopt;
  }

  bool accept_digits() {
    const std::string_view digits = rest().substr(0, rest().find_first_not_of("0123456789"));
    return !digits.empty() && accept(digits);
  }

  void read(Record& record, const Field& field) {
    const bool is_hex = field.decoder.notation == Notation::hex;
    if (is_hex) accept("0x");
    std::string_view after = rest();
    const auto value = take_number<std::uint64_t>(after, is_hex ? 16 : 10);
    if (!value || *value > field.largest()) {
      refuse(fmt::format("a {} of {} bits", field.name, field.bits));
    }
    accept(rest().substr(0, rest().size() - after.size()));
    record.set(field, *value);
  }

  // "S-0008f10400410015"
  void read_node_id(Record& node) {
    const auto type = accept_one_of(kIdTypes);
    if (!type) refuse("a node's type and GUID, as in \"S-0008f10400410015\",");
    node.set(node_field("node_type"), *type);
    read(node, node_field("node_guid"));
    expect("\"");
  }

  // [3], which -g may follow with the number on the chassis, and an adapter with the port's GUID.
  void read_port(CableEnd& end) {
    expect("[");
    read(end.port, port_field("port_num"));
    expect("]");
    if (accept("[ext")) {
      accept_digits();
      expect("]");
    }
    read_port_guid(end.node);
    number_node(end);
  }

  void read_port_guid(Record& node) {
    if (!accept("(")) return;
    read(node, node_field("port_guid"));
    expect(")");
  }

  // CA 134 1 0x7cfe9003003b4bde
  CableEnd read_report_end(std::uint32_t line) {
    CableEnd end{.node = {.line = line}, .port = {.line = line}};
    const auto type = accept_one_of(kReportTypes);
    if (!type) refuse("CA, SW or RT");
    end.node.set(node_field("node_type"), *type);
    read(end.node, node_field("lid"));
    read(end.port, port_field("port_num"));
    read(end.node, node_field("port_guid"));
    number_node(end);
    return end;
  }

  // Up to the line's last quote, since a name may have quotes of its own.
  std::string_view read_quoted(char quote) {
    const std::string_view text = rest();
    const std::size_t last = text.rfind(quote);
    if (!text.starts_with(quote) || last == 0) refuse("a name in quotes");
    accept(text.substr(0, last + 1));
    return text.substr(1, last - 1);
  }

  // 4xQDR. A release has question marks for what is newer than itself.
  Record read_rate() {
    Record port;
    if (const auto width = accept_one_of(kWidthWords)) {
      port.set(port_field("link_width_active"), *width);
    } else if (!accept("??")) {
      refuse("a width, such as 4x,");
    }
    if (accept("???")) return port;
    const auto speed = speed_named(peek());
    if (!speed) refuse("a speed from SDR to XDR");
    next();
    set_active_speed(port, *speed);
    return port;
  }

 private:
  // An adapter has a node record for each port.
  static void number_node(CableEnd& end) {
    const bool is_switch = end.node[node_field("node_type")] == kSwitch;
    end.node.set(node_field("port_num"), is_switch ? 0 : end.port[port_field("port_num")]);
  }
};

void give_rate(PortLine& line, const Record& rate) {
  line.near.port.fill_gaps(Kind::port, rate);
  line.far->port.fill_gaps(Kind::port, rate);
}

}  // namespace

LineKind kind_of_line(std::string_view line) {
  if (Words{line}.accept("#")) return LineKind::other;
  for (const auto& [key, field] : kAttributes) {
    if (Words{line}.accept(key)) return LineKind::attribute;
  }
  if (Scanner in{line}; in.accept("[") && in.accept_digits()) return LineKind::port;
  if (Scanner in{line}; in.accept_one_of(kHeaderTypes) && in.accept_digits() && in.accept("\"")) {
    return LineKind::node;
  }
  if (Scanner in{line}; in.accept_one_of(kReportTypes) && in.accept_digits()) {
    return LineKind::report;
  }
  // A line of -p with something before it, such as a colour code or a host's name.
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (has(" 0x") && (has(" ( '") || has("  '"))) return LineKind::report;
  for (const char* heading : {"Chassis", "Non-Chassis", "Hostname:"}) {
    if (Words{line}.accept_whole(heading)) return LineKind::heading;
  }
  return LineKind::other;
}

void read_attribute(std::string_view line, Record& node) {
  Scanner in{line};
  for (const auto& [key, field] : kAttributes) {
    if (!in.accept(key)) continue;
    if (node.has(*field)) throw BadLine{fmt::format("{} is given twice for one node", key)};
    in.read(node, *field);
    in.read_port_guid(node);
    if (!in.peek().empty()) in.refuse("the end of the line");
  }
}

CableEnd read_node_line(std::string_view line, std::uint32_t number, const Record& attributes) {
  Scanner in{line};
  CableEnd end{.node = attributes};
  end.node.line = number;
  in.accept_one_of(kHeaderTypes);
  in.read(end.node, node_field("num_ports"));
  in.read_node_id(end.node);
  in.expect("#");
  end.name = node_name(in.read_quoted('"'));
  if (end.node[node_field("node_type")] != kSwitch) return end;

  if (!in.accept("enhanced")) in.expect("base");
  for (const char* word : {"port", "0", "lid"}) in.expect(word);
  in.read(end.node, node_field("lid"));
  in.expect("lmc");
  end.node.set(node_field("port_num"), 0);
  return end;
}

PortLine read_port_line(std::string_view line, std::uint32_t number, const CableEnd& node) {
  Scanner in{line};
  PortLine ends{node, CableEnd{.node = {.line = number}, .port = {.line = number}}};
  CableEnd& near = ends.near;
  CableEnd& far = *ends.far;
  near.port.line = number;
  in.read_port(near);
  in.read_node_id(far.node);
  in.read_port(far);
  in.expect("#");
  if (near.node[node_field("node_type")] != kSwitch) {
    in.expect("lid");
    in.read(near.node, node_field("lid"));
    in.expect("lmc");
    in.read(near.port, port_field("lmc"));
  }
  far.name = node_name(in.read_quoted('"'));
  in.expect("lid");
  in.read(far.node, node_field("lid"));
  give_rate(ends, in.read_rate());
  return ends;
}

PortLine read_report_line(std::string_view line, std::uint32_t number) {
  Scanner in{line};
  PortLine ends{in.read_report_end(number)};
  const Record rate = in.read_rate();
  // Without a cable, the width and the speed are whatever the port last had.
  if (!in.accept("-")) {
    ends.near.name = node_name(in.read_quoted('\''));
    return ends;
  }

  ends.far = in.read_report_end(number);
  give_rate(ends, rate);
  in.expect("(");
  const std::string_view names = in.read_quoted('\'');
  in.expect(")");
  constexpr std::string_view between = "' - '";
  const std::size_t middle = names.find(between);
  if (middle == std::string_view::npos) throw BadLine{"ibnetdiscover names both ends of a cable"};
  ends.near.name = node_name(names.substr(0, middle));
  ends.far->name = node_name(names.substr(middle + between.size()));
  return ends;
}

}  // namespace iwarp::tools::inventory
