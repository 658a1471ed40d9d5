#include "tests/tools/inventory/samples.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tools/inventory/file/reader.hpp"
#include "tools/inventory/output/output.hpp"

namespace iwarp::test {

namespace inventory = tools::inventory;

std::string sample_path(const std::string& name) {
  return source_directory() / "tests/tools/inventory/samples" / name;
}

std::string sample(const std::string& name) { return read_file(sample_path(name)); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::logic_error{"there is no " + from};
  for (; at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string record(const std::string& kind, std::string lines) {
  std::ranges::replace(lines, ';', '\n');
  return "DEFINE_" + kind + "\n" + lines + "\nEND\n";
}

std::string with_port(std::string text, int lid, int port, const std::string& lines) {
  const std::string head =
      fmt::format("PORT\n{:24}0x{:X}\n{:24}0x{:X}\n", "lid", lid, "port_num", port);
  return text.insert(text.find("END\n", text.find(head)), replaced(lines + ';', ";", "\n"));
}

std::string without_records(const std::string& text, const std::string& kind,
                            const std::string& containing) {
  std::string kept;
  std::string block;
  for (const std::string& line : lines_of(text)) {
    block += line + '\n';
    if (line != "END") continue;
    if (block.find("DEFINE_" + kind) == std::string::npos ||
        block.find(containing) == std::string::npos) {
      kept += block;
    }
    block.clear();
  }
  return kept;
}

std::string with_lids_swapped(const std::string& text, int one, int other) {
  std::string result;
  for (std::string line : lines_of(text)) {
    if (const std::string key = line.substr(0, line.find(' ')); key.ends_with("lid")) {
      const int lid = std::stoi(line.substr(key.size()), nullptr, 0);
      line = fmt::format("{:24}0x{:X}", key, lid == one ? other : lid == other ? one : lid);
    }
    result += line + '\n';
  }
  return result;
}

std::string refusal_of(const std::string& text) {
  try {
    inventory::parse_inventory(text, "x.dat");
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

Arguments differences_in(const std::string& json) {
  Arguments lines;
  const nlohmann::json document = nlohmann::json::parse(json);
  EXPECT_EQ(document.at("schema"), 1);
  for (const nlohmann::json& entry : document.at("differences")) {
    const auto text = [&](const char* key) { return entry.at(key).get<std::string>(); };
    const auto place = [](const nlohmann::json& end) {
      return end.at("lid").dump() + (end.at("port").is_null() ? "" : '/' + end.at("port").dump());
    };
    std::string line = text("kind") + ' ' + text("record") + ' ' + place(entry);
    if (entry.contains("to")) line += '-' + place(entry.at("to"));
    if (!entry.at("field").is_null()) {
      line += ' ' + text("field") + (entry.at("part").is_null() ? "" : '.' + text("part"));
      line += ' ' + text("expected") + '>' + text("actual");
    }
    lines.push_back(line);
  }
  return lines;
}

Arguments differences(const std::string& expected, const std::string& actual,
                      const inventory::Scope& scope) {
  const inventory::Inventory before = inventory::parse_inventory(expected, "old.dat");
  const inventory::Inventory after = inventory::parse_inventory(actual, "new.dat");
  const inventory::Comparison comparison{before, after, scope};
  testing::internal::CaptureStdout();
  inventory::print_json(comparison, {}, stdout);
  return differences_in(testing::internal::GetCapturedStdout());
}

std::string report_on(const std::string& expected, const std::string& actual,
                      const inventory::Scope& scope) {
  const inventory::Inventory before = inventory::parse_inventory(expected, "old.dat");
  const inventory::Inventory after = inventory::parse_inventory(actual, "new.dat");
  const inventory::Comparison comparison{before, after, scope};
  // While it is captured, standard output is no terminal, so there is no colour.
  testing::internal::CaptureStdout();
  std::fputs((as_findings(comparison) + as_summary(comparison, true)).c_str(), stdout);
  return testing::internal::GetCapturedStdout();
}

Arguments known_changes() {
  return {"removed node 4",
          "changed port 2/2 link_width_enabled 1X|4X>1X",
          "changed port 2/2 link_width_active 4X>1X",
          "changed port 2/3 port_state ACTIVE>DOWN",
          "changed port 2/3 state_info2.phys_state LINK_UP>POLLING",
          "changed port 3/1 link_width_enabled 1X|4X>1X",
          "changed port 3/1 link_width_active 4X>1X",
          "removed port 4/1",
          "removed link 2/3-4/1",
          "removed link 4/1-2/3",
          "removed path 1-4",
          "removed path 2-4",
          "removed path 3-4",
          "removed path 4-1",
          "removed path 4-2",
          "removed path 4-3",
          "removed path 4-4"};
}

}  // namespace iwarp::test
