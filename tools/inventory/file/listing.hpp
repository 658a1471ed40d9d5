// Reads what ibnetdiscover prints: its topology, grouped by chassis or not, or its ports with -p.
// libibnetdisc reads neither.
#pragma once

#include "tools/inventory/file/listing_lines.hpp"

namespace iwarp::tools::inventory {

// Whether a listing can begin with this line.
bool begins_listing(std::string_view line);
// Whether it is one of the messages of ibnetdiscover and its libraries.
bool is_diagnostic(std::string_view line);

// Throws BadLine.
class ListingParser {
 public:
  // Any line but a blank one. Other text may follow the listing, but not interrupt it.
  void take_line(std::string_view line, std::uint32_t number);
  void finish(Inventory& inventory);

 private:
  void begin_item(LineKind kind);
  void end_node();
  void take_port(std::string_view line, std::uint32_t number);
  void take_report(std::string_view line, std::uint32_t number);

  Topology topology_;
  std::optional<bool> is_report_;
  // The first line that is no part of the listing, and its number.
  std::optional<std::pair<std::string, std::uint32_t>> stray_;
  Record attributes_;  // for the next node
  std::optional<CableEnd> node_;
  bool has_ports_ = false;
};

}  // namespace iwarp::tools::inventory
