// Listings of real fabrics, where they are at hand: being other people's, they are not in this
// tree. The *.topo are from the tests of ibtopotool, and the *.out from infiniband_exporter's.
#include <fmt/format.h>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"

namespace iwarp::test {
namespace {

struct PublicFabric {
  const char* file;
  const char* hardware;
  const char* guid_to_narrow;  // of a host's port, as the file has it
  const char* guid_to_remove;
  Arguments differences;
};

std::filesystem::path listings_directory() {
  const char* given = std::getenv("IWARP_PUBLIC_LISTINGS");
  return given != nullptr ? given : source_directory() / "../shared/inventory/public";
}

// Each is LID/port.
Arguments narrowed(const char* one, const char* other) {
  return {fmt::format("changed port {} link_width_active 4X>1X", one),
          fmt::format("changed port {} link_width_active 4X>1X", other)};
}

Arguments removed(const std::string& host, const char* uplink) {
  return {"removed node " + host.substr(0, host.find('/')), "removed port " + host,
          fmt::format("removed link {}-{}", host, uplink),
          fmt::format("removed link {}-{}", uplink, host)};
}

std::vector<PublicFabric> public_fabrics() {
  if (!std::filesystem::is_directory(listings_directory())) return {};
  return {{"ibtopotool-1.topo", "2 switches, 4 adapters, 7 cables", "8f10403960985",
           "5442b100004901", narrowed("3/6", "16/1") + removed("12/1", "3/4")},
          {"ibtopotool-2.topo", "1 switch, 2 adapters, 2 cables", "2c902002789ad", "2c9030002847e",
           narrowed("3/1", "1/1") + removed("2/2", "3/2")},
          {"ibtopotool-3.topo", "2 switches, 6 adapters, 10 cables", "2c903003421b2",
           "2c9030006ba5b", narrowed("268/35", "3/2") + removed("30/1", "174/3")},
          {"ibtopotool-4.topo", "1 switch, 1 adapter, 1 cable", "3ba000100e38a", "no other host",
           narrowed("15/23", "14/2")},
          {"exporter-test.out", "4 switches, 3 adapter ports, 4 cables", "7cfe9003003b4bde",
           "7cfe9003003b4b96", narrowed("1719/10", "134/1") + removed("133/1", "1719/11")},
          {"exporter-test2.out", "5 switches, 3 adapter ports, 3 cables", "946dae030053ec1a",
           "b83fd20300da1138", narrowed("9/81", "60/1") + removed("88/1", "51/79")}};
}

// The host's own lines go, from its vendid on, and so does its switch's line for it.
std::string changed_copy(const std::string& text, const PublicFabric& fabric) {
  std::string copy;
  for (const std::string& line : lines_of(text)) {
    if (line.find(fabric.guid_to_remove) == std::string::npos) {
      const bool is_narrowed = line.find(fabric.guid_to_narrow) != std::string::npos;
      copy += (is_narrowed ? replaced(line, " 4x", " 1x") : line) + '\n';
    } else if (line.find("lmc") != std::string::npos) {
      copy.erase(copy.rfind("vendid"));
    }
  }
  return copy;
}

class PublicListing : public testing::TestWithParam<PublicFabric> {};

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(PublicListing);

TEST_P(PublicListing, OpensAndDiffersFromAChangedCopyOnlyInTheChanges) {
  const PublicFabric& fabric = GetParam();
  const std::string text = read_file(listings_directory() / fabric.file);
  const Result shown = run_iwarp({"inventory", "show", listings_directory() / fabric.file});
  EXPECT_TRUE(shown.succeeded()) << shown;
  EXPECT_THAT(lines_of(shown.out), testing::Contains(fabric.hardware));

  const auto saved = [](const std::string& clean) {
    return std::array{clean, replaced(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean,
                      replaced(clean, "\n", "\n\n")};
  };
  for (const std::string& copy : saved(text)) {
    EXPECT_THAT(differences(text, copy), testing::IsEmpty());
  }
  for (const std::string& copy : saved(changed_copy(text, fabric))) {
    EXPECT_THAT(differences(text, copy), testing::UnorderedElementsAreArray(fabric.differences));
  }
}

INSTANTIATE_TEST_SUITE_P(, PublicListing, testing::ValuesIn(public_fabrics()));

}  // namespace
}  // namespace iwarp::test
