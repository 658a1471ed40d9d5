// The speeds from FDR up, which PortInfo spreads over two sets of fields. The second set, for XDR,
// is newer than the libibmad of Debian 12.
#include "tools/inventory/survey/module.hpp"

namespace iwarp::tools::inventory {

void set_extended_speeds(Record& port, PortInfo own, PortInfo managed) {
  constexpr unsigned second_mask = 1U << 15;
  constexpr unsigned has_second_set = 1U << 11;  // in the second mask
  constexpr unsigned all_disabled = 30;
  const unsigned capabilities = managed[22] << 8 | managed[23];
  const unsigned more_capabilities =
      (capabilities & second_mask) != 0 ? managed[60] << 8 | managed[61] : 0;
  if ((capabilities & kHasExtendedSpeeds) == 0) {
    port.set(port_field("link_speed_ext"), 0);
    return;
  }

  const auto xdr_at = [&](unsigned bit) -> std::uint64_t {
    return (more_capabilities & has_second_set) != 0 && (own[56] >> bit & 1) != 0 ? kXdr : 0;
  };
  const unsigned enabled = own[63] & 0x1F;
  port.set(port_field("link_speed_ext"), xdr_at(5) != 0 ? kXdr : own[62] >> 4);
  port.set(port_field("link_speed_ext_supported"), xdr_at(3) | (own[62] & 0xF));
  port.set(port_field("link_speed_ext_enabled"),
           xdr_at(0) | (enabled == all_disabled ? 0 : enabled & 0xF));
}

}  // namespace iwarp::tools::inventory
