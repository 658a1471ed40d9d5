// The lines that ibnetdiscover prints, one at a time.
#pragma once

#include "tools/inventory/file/topology.hpp"

namespace iwarp::tools::inventory {

enum class LineKind {
  attribute,  // vendid=0x2c9
  node,       // Switch 36 "S-e41d2d030003e470" # "leaf" base port 0 lid 6 lmc 0
  port,       // [1] "H-0002c9030004e938"[1](2c9030004e939) # "alpha" lid 27 4xQDR
  report,  // of -p: SW 6 1 0xe41d2d030003e470 4x QDR - CA 27 1 0x2c9030004e939 ( 'leaf' - 'alpha' )
  heading,  // of -g: Chassis 1
  other,
};

// By little of it, so that a damaged line is refused and not passed over.
LineKind kind_of_line(std::string_view line);

struct PortLine {
  CableEnd near;
  std::optional<CableEnd> far;
};

// Each throws BadLine. `number` is the line's.
void read_attribute(std::string_view line, Record& node);
CableEnd read_node_line(std::string_view line, std::uint32_t number, const Record& attributes);
PortLine read_port_line(std::string_view line, std::uint32_t number, const CableEnd& node);
PortLine read_report_line(std::string_view line, std::uint32_t number);

}  // namespace iwarp::tools::inventory
