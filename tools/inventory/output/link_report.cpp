#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/common/columns.hpp"
#include "tools/common/words.hpp"
#include "tools/inventory/output/output.hpp"

namespace iwarp::tools::inventory {
namespace {

std::string title_of(const Directory& directory, const Cable& cable) {
  return fmt::format("{} to {}", directory.identify(cable.one.lid).title(cable.one.port),
                     directory.identify(cable.other.lid).title(cable.other.port));
}

std::string reasons_for(const SlowLink& link) {
  std::vector<std::string> reasons;
  if (link.usual) reasons.push_back("similar links run at " + link.usual->text());
  if (link.supported) {
    std::string reason = "both ends support " + link.supported->text();
    if (link.enabled != link.supported) {
      reason += fmt::format(", but only {} is enabled", link.enabled.value_or(link.active).text());
    }
    reasons.push_back(reason);
  }
  return fmt::to_string(fmt::join(reasons, "; "));
}

Row row_for(Cell verb, std::string subject, const SlowLink& link) {
  return {std::move(verb),
          {std::move(subject)},
          {link.active.text(), Style::bold},
          {reasons_for(link)}};
}

}  // namespace

std::string as_slow_links(const Directory& directory, const LinkCheck& check) {
  std::vector<Row> rows;
  // A setting is usually the same all over a fabric, so the links that it limits share a line.
  std::map<std::pair<Rate, Rate>, std::vector<const SlowLink*>> limited;
  for (const SlowLink& link : check.slow) {
    if (link.is_only_limited()) {
      limited[{link.active, *link.supported}].push_back(&link);
    } else {
      rows.push_back(row_for({"slow", Style::bad}, title_of(directory, link.cable), link));
    }
  }
  for (const auto& [rates, links] : limited) {
    std::string subject = title_of(directory, links[0]->cable);
    if (links.size() > 1) subject += fmt::format(", and {} more", links.size() - 1);
    rows.push_back(row_for({"limited", Style::bold}, subject, *links[0]));
  }
  return in_columns(rows);
}

std::string as_summary(const Directory& directory, const LinkCheck& check, bool is_complete) {
  const std::string& source = directory.inventory().source;
  const std::string verdict = check.faults() > 0
                                  ? styled(Style::bad, counted(check.faults(), "slow link"))
                              : is_complete ? styled(Style::good, "No slow links")
                                            : styled(Style::bad, "Incomplete check");
  std::string text =
      fmt::format("{} in {}\nChecked: {}\n", verdict, source, counted(check.checked, "cable"));
  if (check.with_support < check.checked) {
    text += fmt::format("Not checked: what the ends of {} support (not given by {})\n",
                        counted(check.checked - check.with_support, "cable"), source);
  }
  return text;
}

}  // namespace iwarp::tools::inventory
