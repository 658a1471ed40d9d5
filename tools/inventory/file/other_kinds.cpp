#include "tools/inventory/file/other_kinds.hpp"

#include "tools/inventory/file/values.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr std::pair<std::string_view, std::string_view> kMagics[]{
    {kCacheMagic, "a cache of ibnetdiscover, which can be read only from a regular file"},
    {"\x1F\x8B", "compressed with gzip"},
    {"\xFD\x37zXZ", "compressed with xz"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd"},
    {"PK\x03\x04", "a zip archive"},
    {"\xD4\xC3\xB2\xA1", "a packet capture, for `iwarp explain`"},
    {"\x4D\x3C\xB2\xA1", "a packet capture, for `iwarp explain`"},
    {"{\"", "JSON"}};

// How a line begins, with any blanks between the parts.
struct Signature {
  std::array<std::string_view, 3> parts;
  std::string_view kind;
};

constexpr std::string_view kNodeList = "a list of nodes without cables, as from ibnodes";
constexpr std::string_view kSubnetList = "a .lst file of OpenSM or ibdiagnet";

constexpr Signature kSignatures[]{{{"CA '"}, "the output of ibstat"},
                                  {{"Switch '"}, "the output of ibstat"},
                                  {{"Infiniband device '"}, "the output of ibstatus"},
                                  {{"hca_id:"}, "the output of ibv_devinfo"},
                                  {{"device", "node GUID"}, "the output of ibv_devices"},
                                  {{"Ca", ":", "0x"}, kNodeList},
                                  {{"Switch\t", ":", "0x"}, kNodeList},
                                  {{"Switch ", ":", "0x"}, kNodeList},
                                  {{"CA:"}, "the output of iblinkinfo"},
                                  {{"Switch", "0x"}, "the output of iblinkinfo"},
                                  {{"Switch:", "0x"}, "the output of iblinkinfo"},
                                  {{"# Port counters:"}, "the output of perfquery"},
                                  {{"# Port extended counters:"}, "the output of perfquery"},
                                  {{"# Port info:"}, "the output of smpquery"},
                                  {{"# Node info:"}, "the output of smpquery"},
                                  {{"NodeRecord dump"}, "the output of saquery"},
                                  {{"PortInfoRecord dump"}, "the output of saquery"},
                                  {{"LinkRecord dump"}, "the output of saquery"},
                                  {{"Errors for "}, "the output of ibqueryerrors"},
                                  {{"## Summary:"}, "the output of ibqueryerrors"},
                                  {{"Unicast lids ["}, "the output of ibroute"},
                                  {{"<", "vendid="}, "the output of ibnetdiscover --diff"},
                                  {{">", "vendid="}, "the output of ibnetdiscover --diff"},
                                  {{"{", "CA", "Ports:"}, kSubnetList},
                                  {{"{", "CA-SM", "Ports:"}, kSubnetList},
                                  {{"{", "SW", "Ports:"}, kSubnetList},
                                  {{"START_NODES"}, "a .db_csv file of ibdiagnet"}};

}  // namespace

std::string_view other_kind_of(std::string_view line, bool is_first) {
  for (const auto& [magic, kind] : kMagics) {
    if (is_first && line.starts_with(magic)) return kind;
  }
  for (const Signature& signature : kSignatures) {
    Words words{line};
    const auto comes_next = [&](std::string_view part) { return words.accept(part); };
    if (std::ranges::all_of(signature.parts, comes_next)) return signature.kind;
  }
  // With -l, each of its lines begins with a GUID.
  return line.find(" ==( ") != std::string_view::npos ? "the output of iblinkinfo" : "";
}

}  // namespace iwarp::tools::inventory
