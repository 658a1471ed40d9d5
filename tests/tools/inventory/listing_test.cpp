// What ibnetdiscover prints, as people save it.
#include <fmt/format.h>

#include <atomic>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tools/inventory/cache.hpp"
#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/reader.hpp"
#include "tools/inventory/file/writer.hpp"
#include "tools/inventory/output/output.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using tools::inventory::parse_inventory;

std::string listing(const std::string& name) { return sample("ibnetdiscover/" + name); }

std::string as_records(const std::string& text) { return as_file(parse_inventory(text, "x.dat")); }

std::string table_of(const std::string& text) { return as_table(parse_inventory(text, "x.dat")); }

Result on_listings(const Arguments& arguments) {
  return run({.arguments = Arguments{iwarp_command(), "inventory"} + arguments,
              .directory = sample_path("ibnetdiscover")});
}

// Of -p, from a switch to a host.
std::string report_line(const std::string& rate, const std::string& names = "'leaf' - 'alpha'") {
  return "SW 2 1 0x20 " + rate + " - CA 1 1 0x11 ( " + names + " )\n";
}

TEST(Listing, HasEveryNodeAndCableInEachForm) {
  EXPECT_THAT(table_of(listing("site.topo")),
              EndsWith("3 switches, 5 adapters, 8 cables\n9 nodes, 16 ports, 16 links\n"));
  EXPECT_THAT(table_of(listing("site.ports")),
              EndsWith("3 switches, 6 adapter ports, 8 cables\n9 nodes, 20 ports, 16 links\n"));
  EXPECT_EQ(as_records(listing("site-grouped.topo")), as_records(listing("site.topo")));
  for (const char* name : {"site.topo", "site.ports"}) {
    EXPECT_THAT(table_of(listing(name)),
                testing::ContainsRegex("\nrack 7's leaf +switch +0x0002c90300002000 +2 +5 [- ]+4X "
                                       "+QDR [- ]+old storage port 1\n"));
  }
}

TEST(Listing, DiffersFromAnyOtherFormOnlyInWhatChanged) {
  for (const char* before : {"ibnetdiscover/site.topo", "ibnetdiscover/site.ports",
                             "with-counters/site.dat", "with-counters/from-listing.dat"}) {
    for (const char* same : {"site.topo", "site-grouped.topo", "site.ports"}) {
      EXPECT_THAT(differences(sample(before), listing(same)), ElementsAre()) << before << same;
      EXPECT_THAT(differences(listing(same), sample(before)), ElementsAre()) << before << same;
    }
    for (const char* after : {"site-changed.topo", "site-changed.ports"}) {
      EXPECT_THAT(differences(sample(before), listing(after)),
                  ElementsAre("removed node 6", "changed port 2/3 link_width_active 4X>1X",
                              "changed port 5/1 link_width_active 4X>1X", "removed port 6/1",
                              "removed link 2/4-6/1", "removed link 6/1-2/4"))
          << before << after;
    }
  }
}

TEST(Listing, IsComparedByTheCommand) {
  const Result result = on_listings({"diff", "site.topo", "site-changed.topo"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(
      result.out,
      R"(missing  dave HCA-1 (adapter, LID 6, GUID 0x0002c90300006001), was on rack 7's leaf port 4
           and with it 1 port, 2 links
changed  rack 7's leaf port 3 (to carol HCA-1)  link_width_active  4X -> 1X
changed  carol HCA-1 port 1 (to rack 7's leaf)  link_width_active  4X -> 1X

6 differences between site.topo and site-changed.topo
Checked: 9 nodes, 15 ports, 16 links
Not checked: paths (none in site.topo)
Not checked: 1 port (not listed in site-changed.topo)
)");
}

TEST(Listing, BecomesAnInventoryThatSaysTheSame) {
  const TemporaryDirectory directory;
  ASSERT_TRUE(on_listings({"create", "--from", "site.topo", directory / "x.dat"}).succeeded());
  EXPECT_EQ(table_of(read_file(directory / "x.dat")), table_of(listing("site.topo")));
  EXPECT_THAT(differences(read_file(directory / "x.dat"), sample("with-counters/site.dat")),
              ElementsAre());
}

TEST(Listing, IsTheSameHoweverItWasSaved) {
  for (const char* name : {"site.topo", "site-grouped.topo", "site.ports"}) {
    const std::string clean = listing(name);
    const std::map<std::string, std::string> variants{
        {"CRLF", replaced(clean, "\n", "\r\n")},
        {"byte-order mark", "\xEF\xBB\xBF" + clean},
        {"blank lines", replaced(clean, "\n", "\n\n \t\n")},
        {"indented and padded", replaced(clean, "\n", "  \n    ")},
        {"comments", fmt::format("# {0}{1}# {0}", report_line("4x EDR"), clean)},
        {"no final newline", clean.substr(0, clean.size() - 1)},
        {"a terminal's text",
         fmt::format("{0} ibstat\nCA 'mlx5_0'\n{0} ibnetdiscover\n{1}{0} exit\n", "[root@alpha ~]#",
                     clean)},
        {"warnings", replaced(clean, "\n", "\nibwarn: [7] mad_rpc: _do_madrpc failed\n")}};
    for (const auto& [how, text] : variants) {
      EXPECT_EQ(as_records(text), as_records(clean)) << name << ", " << how;
    }
  }
}

TEST(Listing, TakesWhatOptionsAndChassisAdd) {
  const std::string clean = listing("site.topo");
  const std::size_t first = clean.find("vendid");
  const std::string a_switch = clean.substr(first, clean.find("\n\n", first) - first);
  for (const std::string& text :
       {replaced(clean, "EDR\n", "EDR s=4 w=2 v=4\n"), replaced(clean, "\t", "    "),
        replaced(replaced(clean, "[3]\t", "[3][ext 12]\t"), "\"[2](", "\"[2][ext 1] ("),
        fmt::format("{}\n# Line Nodes\n{}", clean, a_switch)}) {
    EXPECT_EQ(as_records(text), as_records(clean));
  }
}

TEST(Listing, KeepsQuotesInNames) {
  const std::string name = R"(the "old" #1 lid 9)";
  EXPECT_THAT(parse_inventory(replaced(listing("site.topo"), "old storage", name), "x").names,
              testing::Contains(name));
  EXPECT_THAT(parse_inventory(report_line("4x EDR", "' a - 'b' ' - 'c (d)'"), "x").names,
              ElementsAre("c (d)", "a - 'b'"));
}

TEST(Listing, KnowsEverySpeedAndWidth) {
  for (const char* speed : {"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"}) {
    for (const int lanes : {1, 2, 4, 8, 12}) {
      EXPECT_THAT(table_of(as_records(report_line(fmt::format("{}x {}", lanes, speed)))),
                  testing::ContainsRegex(fmt::format(" {}X +{} ", lanes, speed)));
    }
  }
  const auto fall = [](const char* from, const char* to) {
    return report_on(report_line(from), report_line(to));
  };
  EXPECT_THAT(fall("4x XDR", "4x NDR"), HasSubstr("link_speed_ext  XDR -> NDR\n"));
  EXPECT_THAT(fall("4x EDR", "4x SDR"), HasSubstr("link_speed_ext  EDR -> none (SDR)\n"));
  EXPECT_THAT(fall("4x FDR10", "4x QDR"), HasSubstr("link_speed_fdr10  yes -> no\n"));
  EXPECT_THAT(fall("4x NDR", "4x ???"),
              AllOf(StartsWith("No differences"), HasSubstr("Not checked: link_speed_ext")));
}

TEST(Listing, OfAFabricWithoutAManagerKeepsItsNodesApart) {
  const std::string text =
      "SW 0 1 0x20 4x EDR - CA 0 1 0x11 ( 'leaf' - 'alpha' )\n"
      "SW 0 2 0x20 4x EDR - RT 0 1 0x12 ( 'leaf' - 'bravo' )\n";
  EXPECT_THAT(table_of(text), HasSubstr("1 switch, 1 adapter port, 1 router port, 2 cables"));
  EXPECT_THAT(differences(text, report_line("4x EDR")), testing::SizeIs(4));
}

TEST(Listing, SaysWhatIsDoubtful) {
  const auto warnings = [](const std::string& text) { return parse_inventory(text, "x").warnings; };
  EXPECT_THAT(warnings(listing("site.topo")), ElementsAre());
  EXPECT_THAT(warnings("src/query_smp.c:195; umad bad status 110\n" + listing("site.topo")),
              ElementsAre(AllOf(StartsWith("x:1: the listing may lack nodes"), EndsWith("110"))));

  const std::string twin = "SW 2 2 0x20 4x EDR - CA 3 1 0x11 ( 'leaf' - 'twin' )\n";
  const std::string both = report_line("4x EDR") + twin;
  EXPECT_THAT(warnings(both), ElementsAre(StartsWith("x:2: another port on line 1 also has")));
  EXPECT_THAT(differences(as_records(both), twin),
              ElementsAre("removed node 1", "removed port 1/1", "removed link 1/1-2/1",
                          "removed link 2/1-1/1"));
}

TEST(Listing, IsRefusedWithTheLineAndTheCause) {
  const std::string plain = listing("site.topo");
  const std::string line = report_line("4x EDR");
  const std::vector<std::pair<std::string, std::string>> cases{
      {plain.substr(0, plain.rfind("vendid")), "leads to a port that the listing lacks"},
      {plain.substr(0, plain.rfind("caguid")), "the listing ends within this node"},
      {plain.substr(0, plain.size() - 2), R"(a speed from SDR to XDR here, not "ED")"},
      {plain + plain, "a second listing begins here"},
      {plain + line, "mixes ibnetdiscover with and without -p"},
      {replaced(plain, "\" lid 3 4x", "\"\nlid 3 4x"), R"(ends where ibnetdiscover gives "lid")"},
      {replaced(plain, "\nCa\t2", "\na\t2"), "is not a line of ibnetdiscover"},
      {"vendid=0x2c9\n[1] \"S-20\"[1]", "x.dat:2: this port has no line with Switch, Ca or Rt"},
      {"Switch 6 \"leaf\"\n", "x.dat:1: ibnetdiscover gives a node's type and GUID"},
      {"alpha: " + line, "x.dat:1: ibnetdiscover gives CA, SW or RT here"},
      {line + line, "x.dat:2: this port is already on line 1"},
      {line + replaced(line, "SW 2 1", "SW 2 2"),
       R"(x.dat:2: port 1 of "alpha" has another cable on line 1)"},
      {replaced(line, "SW 2", "SW 65536"), "x.dat:1: ibnetdiscover gives a lid of 16 bits here"},
      {report_line("3x EDR"), "x.dat:1: ibnetdiscover gives a width"},
      {"ibwarn: [7] mad_rpc_open_port: can't open UMAD port\n", "x.dat:1: there is no listing"},
      {replaced(std::string(tools::inventory::kMostLinesAboveListing + 1, '\n'), "\n", "x\n") +
           line,
       R"(x.dat:1: "x" is outside any record)"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal_of(text), AllOf(StartsWith("x.dat:"), HasSubstr(cause)));
  }
}

TEST(ListingCache, IsReadWholeByLibibnetdisc) {
  const Result result = on_listings({"diff", "--json", "site.cache", "site-changed.ports"});
  EXPECT_THAT(differences_in(result.out), testing::SizeIs(6)) << result;
  EXPECT_THAT(on_listings({"show", "site.cache"}).out, EndsWith("9 nodes, 23 ports, 16 links\n"));
}

TEST(ListingCache, IsRefusedIfItIsDamaged) {
  const TemporaryDirectory directory;
  write_file(directory / "x", listing("site.cache").substr(0, 1000));
  EXPECT_THAT(on_listings({"show", directory / "x"}),
              is_complaint_about("is a cache of ibnetdiscover, but it is damaged"));
}

TEST(ListingCache, IsRefusedIfTheLibraryNeverReturns) {
  const tools::inventory::Surveyor stuck{
      .cache = [](const std::filesystem::path&) -> std::optional<tools::inventory::Survey> {
        for (std::atomic<unsigned> turns = 0;;) ++turns;
      }};
  EXPECT_THAT([&] { read_cache(stuck, sample_path("ibnetdiscover/site.cache")); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace iwarp::test
