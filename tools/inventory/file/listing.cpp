#include "tools/inventory/file/listing.hpp"

#include <fmt/format.h>

#include <utility>

#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/values.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr const char* kOneListing = "give each listing a file of its own";

}  // namespace

bool begins_listing(std::string_view line) {
  const LineKind kind = kind_of_line(line);
  return kind == LineKind::attribute || kind == LineKind::node || kind == LineKind::report;
}

// The libraries begin theirs with the place in their source: "src/query_smp.c:195; ".
bool is_diagnostic(std::string_view line) {
  Words words{line};
  const std::string_view first = words.next();
  return first == "ibwarn:" || first == "ibpanic:" || words.next() == "iberror:" ||
         (first.ends_with(';') && first.find(".c:") != std::string_view::npos);
}

void ListingParser::take_line(std::string_view line, std::uint32_t number) {
  if (Words words{line}; words.accept("#")) {
    if (!words.accept("Topology file:")) return;
    throw BadLine{fmt::format("a second listing begins here; {}", kOneListing)};
  }
  const LineKind kind = kind_of_line(line);
  if (kind == LineKind::heading) return;
  if (kind == LineKind::other) {
    if (!stray_) stray_ = {cited(Words{line}.rest()), number};
    return;
  }

  begin_item(kind);
  if (kind == LineKind::attribute) {
    end_node();
    read_attribute(line, attributes_);
    attributes_.line = number;
  } else if (kind == LineKind::node) {
    end_node();
    node_ = read_node_line(line, number, std::exchange(attributes_, {}));
  } else {
    kind == LineKind::port ? take_port(line, number) : take_report(line, number);
  }
}

void ListingParser::begin_item(LineKind kind) {
  if (stray_) {
    throw BadLine{fmt::format("{} is not a line of ibnetdiscover, but the listing goes on after it",
                              stray_->first),
                  stray_->second};
  }
  const bool is_report = kind == LineKind::report;
  if (std::exchange(is_report_, is_report) == !is_report) {
    throw BadLine{fmt::format("this mixes ibnetdiscover with and without -p; {}", kOneListing)};
  }
}

// An adapter is listed without ports if it is where the walk began, and has no cable.
void ListingParser::end_node() {
  if (node_ && !has_ports_) topology_.add_node(node_->node, node_->name);
  node_.reset();
  has_ports_ = false;
}

// With -g a switch may be listed twice, so a line may repeat another.
void ListingParser::take_port(std::string_view line, std::uint32_t number) {
  if (!node_) throw BadLine{"this port has no line with Switch, Ca or Rt above it"};
  const PortLine ends = read_port_line(line, number, *node_);
  topology_.add_cable(ends.near, *ends.far);
  has_ports_ = true;
}

void ListingParser::take_report(std::string_view line, std::uint32_t number) {
  const PortLine ends = read_report_line(line, number);
  if (const std::uint32_t first = topology_.line_of(ends.near); first != 0) {
    throw BadLine{fmt::format("this port is already on line {}; {}", first, kOneListing)};
  }
  ends.far ? topology_.add_cable(ends.near, *ends.far) : topology_.add_port(ends.near);
}

// Lines of -p stand alone, and people keep those that they need. The other form does not.
void ListingParser::finish(Inventory& inventory) {
  end_node();
  if (attributes_.given != 0) {
    throw BadLine{"the listing ends within this node; is it cut short?", attributes_.line};
  }
  const std::uint32_t line = is_report_ == true ? 0 : topology_.first_dangling_line();
  if (line != 0) {
    throw BadLine{"this cable leads to a port that the listing lacks; is it cut short?", line};
  }
  topology_.fill(inventory);
}

}  // namespace iwarp::tools::inventory
