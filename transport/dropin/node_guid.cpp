// The device's GUID, which differs between hosts and stays the same on each.
#include <endian.h>
#include <sys/utsname.h>

#include <fstream>
#include <string>

#include "transport/dropin/entry_points.hpp"

namespace iwarp::dropin {
namespace {

// 02 says that it is locally administered, and "iw" follows. It is also the vendor id.
constexpr std::uint64_t kGuidPrefix = 0x026977;
constexpr unsigned kHostBits = 40;

// Containers and cloned machines may share a machine id or lack one, and names are not unique.
std::string describe_host() {
  const CancellationOff off;
  std::string machine_id;
  std::ifstream{"/etc/machine-id"} >> machine_id;
  utsname names{};
  ::uname(&names);
  return machine_id + ' ' + names.nodename;
}

// FNV-1a. Inventories record the result, so it must never change.
std::uint64_t hash_of_host(const std::string& description) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : description) hash = (hash ^ byte) * 0x100000001B3;
  return (hash ^ hash >> kHostBits) & ((std::uint64_t{1} << kHostBits) - 1);
}

}  // namespace

std::uint64_t device_guid() {
  static const std::uint64_t guid =
      htobe64(kGuidPrefix << kHostBits | hash_of_host(describe_host()));
  return guid;
}

}  // namespace iwarp::dropin
