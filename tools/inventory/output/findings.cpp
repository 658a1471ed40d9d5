#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/common/columns.hpp"
#include "tools/inventory/comparison/causes.hpp"
#include "tools/inventory/output/name_list.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/rates.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

struct Consequences {
  PerKind<std::size_t> counts;
  std::vector<std::string> nodes;

  void operator+=(const Consequences& more) {
    for (const Kind kind : kKinds) counts[kind] += more.counts[kind];
    nodes.insert(nodes.end(), more.nodes.begin(), more.nodes.end());
  }
};

struct Finding {
  Change change;
  std::string subject;
  NameList others;  // completes the subject, where the same happened to many
  std::string field;
  std::string values;
  Consequences consequences;
};

// What the differences on one line have in common.
struct LineKey {
  std::uint64_t source;
  Change change;
  const Field* field = nullptr;
  std::pair<std::uint64_t, std::uint64_t> values;

  auto operator<=>(const LineKey&) const = default;
};

Cell verb_for(Change change) {
  switch (change) {
    case Change::removed: return {"missing", Style::bad};
    case Change::added: return {"new", Style::good};
    case Change::changed: break;
  }
  return {"changed", Style::bold};
}

std::string details_of(const Identity& node) {
  std::vector<std::string> details;
  if (node.type) details.push_back(decoded(node_field("node_type"), *node.type));
  if (node.lid && !node.name.empty() && !node.name_is_shared) {
    details.push_back(fmt::format("LID {}", *node.lid));
  }
  if (node.guid()) details.push_back("GUID " + in_hex(*node.guid(), 64));
  return details.empty() ? "" : fmt::format(" ({})", fmt::join(details, ", "));
}

// Which bits came and went, since nobody reads that off two masks.
std::string bit_changes(const Decoder& decoder, std::uint64_t before, std::uint64_t after) {
  std::string text;
  if (const std::uint64_t lost = before & ~after) text += ", lost " + flag_words(decoder, lost);
  if (const std::uint64_t won = after & ~before) text += ", gained " + flag_words(decoder, won);
  return text;
}

std::string growth_text(const Growth& growth) {
  return fmt::format(", {}grew by {}{}", growth.was_reset ? "was reset and then " : "",
                     growth.at_least, growth.is_saturated ? " or more" : "");
}

class Findings {
 public:
  explicit Findings(const Comparison& comparison)
      : comparison_{comparison}, matching_{comparison.matching()} {
    const std::deque<Difference>& differences = comparison.differences();
    const std::vector<Index> causes = find_causes(comparison);
    std::map<Index, Consequences> folded;
    for (Index place = 0; place < causes.size(); ++place) {
      if (causes[place] == place) continue;
      const Difference& difference = differences[place];
      Consequences& consequences = folded[causes[place]];
      ++consequences.counts[difference.kind];
      if (difference.kind == Kind::node) {
        consequences.nodes.push_back(comparison.owner_of(difference).title());
      }
    }
    for (Index place = 0; place < causes.size(); ++place) {
      if (causes[place] != place) continue;
      const std::size_t last = add(differences[place]);
      const auto consequences = folded.find(place);
      if (consequences == folded.end()) continue;
      if (differences[place].kind == Kind::link) {
        findings_[last].subject += ", and back";
      } else {
        findings_[last].consequences += consequences->second;
      }
    }
  }

  std::string text() const {
    std::vector<Row> rows;
    for (const Finding& finding : findings_) {
      Row row{verb_for(finding.change), {finding.subject + finding.others.text()}};
      if (!finding.field.empty()) {
        row.push_back({finding.field});
        row.push_back({finding.values, Style::bold});
      }
      rows.push_back(std::move(row));
      const auto& [counts, nodes] = finding.consequences;
      if (const std::string folded = tally(counts); !folded.empty()) {
        rows.push_back({{}, {"  and with it " + folded}});
      }
      if (!nodes.empty())
        rows.push_back({{}, {fmt::format("  nodes: {}", fmt::join(nodes, ", "))}});
    }
    return in_columns(rows);
  }

 private:
  // Returns the place of the last finding that tells of it.
  std::size_t add(const Difference& difference) {
    if (difference.change() != Change::changed) {
      const std::size_t place = add_line(difference, nullptr);
      if (difference.kind == Kind::node) add_uplink(findings_[place], difference);
      return place;
    }
    if (difference.kind == Kind::link && add_recabling(difference)) return findings_.size() - 1;

    // The state first, as it explains the rest.
    constexpr const Field& state = port_field("port_state");
    std::size_t last = difference.in(state) ? add_line(difference, &state) : 0;
    for (const Field& field : kFieldsOf[difference.kind]) {
      if (difference.in(field) && &field != &state) last = add_line(difference, &field);
    }
    return last;
  }

  // `field` is null unless the record has changed.
  std::size_t add_line(const Difference& difference, const Field* field) {
    if (difference.kind == Kind::path || (field != nullptr && field->is(kSubnetWide))) {
      return add_to_shared_line(difference, field);
    }
    begin_line(difference, field, subject_of(difference));
    return findings_.size() - 1;
  }

  // Paths from one node with the same change share a line, as do ports with the same new setting.
  std::size_t add_to_shared_line(const Difference& difference, const Field* field) {
    const Record& record = comparison_.record(difference);
    const bool is_path = difference.kind == Kind::path;
    LineKey key{.source = is_path ? record[path_field("slid")] : 0, .change = difference.change()};
    if (field != nullptr) {
      key.field = field;
      key.values = {record[*field], comparison_.record(Side::actual, difference)[*field]};
    }
    const auto [shared, is_first] = shared_.try_emplace(key, findings_.size());
    if (is_first) {
      begin_line(difference, field,
                 is_path ? "path from " + comparison_.owner_of(difference).title() + " to " : "");
    }
    findings_[shared->second].others.add([&] {
      if (!is_path) return title_of(difference.side(), port_address_of(Kind::port, record));
      const auto destination = static_cast<Lid>(record[path_field("dlid")]);
      return matching_.identify(difference.side(), destination).title();
    });
    return shared->second;
  }

  void begin_line(const Difference& difference, const Field* field, std::string subject) {
    Finding& finding = findings_.emplace_back(Finding{difference.change(), std::move(subject)});
    if (field == nullptr) return;
    finding.field = field->name;
    finding.values = values_of(difference, *field);
  }

  void add_uplink(Finding& finding, const Difference& node) const {
    if (const auto uplink = matching_.directory(node.side()).uplink_of(node.index())) {
      const char* verb = node.change() == Change::removed ? "was" : "now";
      finding.subject += fmt::format(", {} on {}", verb, title_of(node.side(), *uplink));
    }
  }

  bool add_recabling(const Difference& link) {
    const auto before = far_port_address_of(comparison_.record(Side::expected, link));
    const auto after = far_port_address_of(comparison_.record(Side::actual, link));
    if (!before || !after) return false;
    findings_.push_back(
        {.change = Change::changed,
         .subject = title_of(Side::expected, port_address_of(Kind::link, comparison_.record(link))),
         .field = "cabled to",
         .values = title_of(Side::expected, *before) + " -> " + title_of(Side::actual, *after)});
    return true;
  }

  std::string title_of(Side side, PortAddress address) const {
    return matching_.identify(side, address.lid).title(address.port);
  }

  // Of a node, a port or a link.
  std::string subject_of(const Difference& difference) const {
    const Identity owner = comparison_.owner_of(difference);
    if (difference.kind == Kind::node) {
      return owner.title() + (difference.change() == Change::changed ? "" : details_of(owner));
    }
    const Side side = difference.side();
    const std::string here =
        owner.title(port_address_of(difference.kind, comparison_.record(difference)).port);
    if (difference.kind == Kind::link) {
      const std::optional<PortAddress> far = far_port_address_of(comparison_.record(difference));
      return "link from " + here + (far ? " to " + title_of(side, *far) : "");
    }
    const std::string peer = peer_of_port(side, difference);
    const bool may_be_new = peer.empty() && difference.change() == Change::changed;
    return here + (may_be_new ? peer_of_port(Side::actual, difference) : peer);
  }

  std::string peer_of_port(Side side, const Difference& port) const {
    const auto peer = matching_.directory(side).peer_of(
        port_address_of(Kind::port, comparison_.record(side, port)));
    return peer ? fmt::format(" (to {})", matching_.identify(side, peer->lid).title()) : "";
  }

  std::string value_of(Side side, const Difference& difference, const Field& field) const {
    std::string text = escaped(comparison_.value(side, difference, field));
    if (&field != &port_field("link_speed_ext")) return text;
    const Record& port = comparison_.record(side, difference);
    const std::uint64_t speed = active_speed(port);
    return port[field] == 0 && speed != 0 ? fmt::format("{} ({})", text, speed_name(speed)) : text;
  }

  std::string values_of(const Difference& difference, const Field& field) const {
    std::string text = value_of(Side::expected, difference, field) + " -> " +
                       value_of(Side::actual, difference, field);
    if (field.is(kCounter)) text += growth_text(comparison_.growth(difference, field));
    if (field.decoder.notation == Notation::mask) {
      text += bit_changes(field.decoder, comparison_.record(Side::expected, difference)[field],
                          comparison_.record(Side::actual, difference)[field]);
    }
    return text;
  }

  const Comparison& comparison_;
  const Matching& matching_;
  std::vector<Finding> findings_;
  std::map<LineKey, std::size_t> shared_;
};

}  // namespace

std::string as_findings(const Comparison& comparison) { return Findings{comparison}.text(); }

}  // namespace iwarp::tools::inventory
