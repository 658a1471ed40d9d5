// Files as programs write them, and as people save and type them.
#include "tools/inventory/file/reader.hpp"

#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/writer.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::test {
namespace {

using namespace tools::inventory;
using testing::ElementsAre;

// Everything that the reader took from it.
std::string rewritten(const std::string& text) { return as_file(parse_inventory(text, "x.dat")); }

std::string in_utf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char letter : ascii) {
    bytes += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  }
  return bytes;
}

Arguments without_comments(const std::string& text) {
  Arguments lines;
  for (const std::string& line : lines_of(text)) {
    const std::string item = line.substr(0, line.find('#'));
    if (!item.empty()) lines.push_back(item);
  }
  return lines;
}

TEST(InventoryReader, TakesEveryRecordOfOsmtest) {
  const Inventory small = parse_inventory(sample(), "x.dat");
  EXPECT_EQ(tally(small), "4 nodes, 10 ports, 6 links, 16 paths");
  EXPECT_THAT(small.names, ElementsAre("alpha", "leaf", "bravo", "carol"));
}

TEST(InventoryWriter, WritesEachKeyAsOsmtestDoes) {
  EXPECT_EQ(without_comments(rewritten(sample())), without_comments(sample()));
}

TEST(InventoryWriter, KeepsANameOnItsLine) {
  Inventory inventory = parse_inventory(record("NODE", "lid 1"), "x.dat");
  inventory.names[0] = "two\nEND\rlines";
  EXPECT_THAT(parse_inventory(as_file(inventory), "x.dat").names, ElementsAre("two END lines"));
}

TEST(InventoryReader, OpensWhatRelease01Wrote) {
  EXPECT_THAT(differences(sample("0.1/fabric.dat"), sample()), ElementsAre());
  EXPECT_EQ(differences(sample("0.1/fabric.dat"), sample("osmtest/small-changed.dat")),
            known_changes());
  const std::string local = sample("0.1/iwarp0.dat");
  EXPECT_THAT(differences(local, replaced(local, "LINK_UP", "DISABLED")),
              ElementsAre("changed port null/1 state_info2.phys_state LINK_UP>DISABLED"));
}

TEST(InventoryReader, MindsNotHowAFileWasSaved) {
  const std::string clean = sample();
  const std::string crlf = replaced(clean, "\n", "\r\n");
  const std::map<std::string, std::string> variants{
      {"CRLF", crlf},
      {"CR", replaced(clean, "\n", "\r")},
      {"byte-order mark", "\xEF\xBB\xBF" + clean.substr(clean.find("DEFINE"))},
      {"joined files", replaced(clean, "\nDEFINE_LINK",
                                "\n\xEF\xBB\xBF"
                                "DEFINE_LINK")},
      {"UTF-16LE", in_utf16(crlf, false)},
      {"UTF-16BE", in_utf16(clean, true)},
      {"tabs", replaced(clean, "  ", "\t")},
      {"indented and padded", replaced(clean, "\n", " \t\n\t ")},
      {"no final newline", clean.substr(0, clean.rfind("END") + 3)},
      {"long comments", replaced(clean, "END\n", "#" + std::string(5000, 'x') + " lid 9\nEND\n")},
      {"remarks", replaced(replaced(clean, "ACTIVE", "ACTIVE since May"), "0x52", "0x52#up")},
      {"decimal", replaced(replaced(clean, "0xFF9", "4089"), "0x0000000000100003", "1048579")},
      {"octal", replaced(clean, "0xFF9", "07771")},
  };
  for (const auto& [name, text] : variants) EXPECT_EQ(rewritten(text), rewritten(clean)) << name;
}

TEST(InventoryReader, TakesAnyLetterCase) {
  for (const auto convert : {::toupper, ::tolower}) {
    std::string text = sample();
    std::ranges::transform(text, text.begin(), convert);
    EXPECT_TRUE(same_word(rewritten(text), rewritten(sample())));
  }
}

TEST(InventoryReader, TakesValuesAsTheyAreShown) {
  EXPECT_EQ(
      rewritten(record("PORT",
                       "lid 1;link_width_active 4x;mtu_cap.mtu 2048;"
                       "port_state No State Change (NOP)")),
      rewritten(record("PORT", "lid 1;link_width_active 2;#iwarp: mtu_cap.mtu 4;port_state 0")));
}

TEST(InventoryReader, LetsTheLastOfARepeatedKeyCount) {
  EXPECT_EQ(rewritten(record("PORT", "lid 1;lmc 7;lmc 2")),
            rewritten(record("PORT", "lid 1;lmc 2")));
}

TEST(InventoryReader, NamesTheFileTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {record("PORT", "lid 1;link_widht_active 2"),
       R"(x.dat:3: unknown key "link_widht_active" in a port; the nearest is link_width_active)"},
      {record("PORT", "lid 1;#iwarp: phys_state 5"),
       R"(x.dat:3: unknown key "phys_state" in a port; the nearest is state_info2.phys_state)"},
      {record("PORT", "lid 1;\x1b[2J 2"), R"(x.dat:3: unknown key "\x1b[2J")"},
      {record("PORT", "lid"), "x.dat:2: lid has no value"},
      {record("PORT", "lid -1"), R"(x.dat:2: lid takes a number, not "-1")"},
      {record("PORT", "lid 0x"), R"(x.dat:2: lid takes a number, not "0x")"},
      {record("PORT", "lid 1.5"), R"(x.dat:2: lid takes a number, not "1.5")"},
      {record("PORT", "lid 09"),
       R"(x.dat:2: lid takes a number, not "09" (a leading 0 means octal))"},
      {record("PORT", "lid 1;port_state UP"),
       "x.dat:3: port_state takes DOWN, INIT, ARMED, ACTIVE,"},
      {record("PORT", "lid 65536"), R"(x.dat:2: "65536" is too large for lid, which has 16 bits)"},
      {record("NODE", "port_guid 0x10000000000000000"), "x.dat:2: \"0x10000000000000000\" is too"},
      {record("PATH", "slid 1;dlid 1;dgid 0xfe80"), "x.dat:4: dgid.guid has no value"},
      {record("PORT", "lid 1 port_num 2"), R"(x.dat:2: "port_num" needs a line of its own)"},
      {record("PATH", "slid 1"), "x.dat:1: this path has no dlid"},
      {record("LINK", "from_lid 1"), "x.dat:1: this link has no from_port_num"},
      {"\nDEFINE_PORT\nlid 1\n", "x.dat:2: this port is unfinished: the file ends before its END"},
      {"DEFINE_PORT\nlid 1\n" + record("NODE", "lid 1"),
       "x.dat:1: this port is unfinished: it has no END before the DEFINE_NODE on line 3"},
      {"\r\n\r\nEND", R"(x.dat:3: "END" is outside any record)"},
      {"\n#" + std::string(kLongestLine, 'x'),
       "x.dat:2: the line is longer than the limit of 1 MiB"},
      {in_utf16("\n#", false) + 'x', "x.dat:2: the file ends within a UTF-16 character"},
      {"# nothing\n", "x.dat has no records"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal_of(text), testing::StartsWith(message));
  }
}

TEST(InventoryLines, AreTheSameWhereverThePiecesEnd) {
  const std::string text = "one\r\n\r\ntwo\rthree\n\nfour";
  for (const std::string& bytes : {text, in_utf16(text, false)}) {
    for (std::size_t cut = 2; cut < bytes.size(); ++cut) {
      Arguments lines;
      LineSplitter splitter{[&](std::string_view line) { lines.emplace_back(line); }};
      splitter.feed(bytes.substr(0, cut));
      splitter.feed(bytes.substr(cut));
      splitter.finish();
      EXPECT_THAT(lines, ElementsAre("one", "", "two", "three", "", "four")) << cut;
    }
  }
}

TEST(InventoryFields, DoNotOverlap) {
  for (const Field& field : kFields) {
    Record filled;
    filled.set(field, field.largest());
    filled.given = ~FieldSet{0};
    for (const Field& other : kFieldsOf[field.kind]) {
      EXPECT_EQ(filled[other], &other == &field ? field.largest() : 0) << field.name;
    }
  }
}

}  // namespace
}  // namespace iwarp::test
