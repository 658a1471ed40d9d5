// A local port's error counters. Verbs has no call for them, so they come from sysfs.
#include <fstream>

#include "tools/inventory/survey/module.hpp"

namespace iwarp::tools::inventory {
namespace {

// An Ethernet port's link is its interface's, which keeps these.
constexpr std::pair<const Field*, const char*> kInterfaceCounters[]{
    {&port_field("link_downed"), "carrier_down_count"},
    {&port_field("port_rcv_errors"), "statistics/rx_errors"},
    {&port_field("port_xmit_discards"), "statistics/tx_dropped"}};

// A driver that lacks a counter has no file for it, or one that holds "N/A".
void read_counter(Record& counters, const Field& field, const std::filesystem::path& file) {
  if (std::uint64_t value = 0; std::ifstream{file} >> value) {
    counters.set(field, std::min(value, field.largest()));
  }
}

}  // namespace

Record infiniband_counters(const std::filesystem::path& port) {
  Record counters;
  for (const Field& field : kFieldsOf[Kind::port]) {
    if (field.is(kCounter)) read_counter(counters, field, port / "counters" / field.name);
  }
  return counters;
}

Record ethernet_counters(const std::filesystem::path& port,
                         const std::filesystem::path& interfaces) {
  Record counters;
  if (std::string name; std::ifstream{port / "gid_attrs/ndevs/0"} >> name) {
    for (const auto& [field, file] : kInterfaceCounters) {
      read_counter(counters, *field, interfaces / name / file);
    }
  }
  return counters;
}

}  // namespace iwarp::tools::inventory
