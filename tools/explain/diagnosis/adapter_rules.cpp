// What the software device refused because an adapter would. Its note is the cause of what
// followed.
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {

Verdict adapter_rule(const Case& c) {
  const End* first = nullptr;
  const auto time_of = [&](const End& end) { return c.connection.aligned(end, end.refusal->time); };
  for (const End* end : c.connection.ends()) {
    if (!end->refusal) continue;
    if (first == nullptr || time_of(*end) < time_of(*first)) first = end;
  }
  if (first == nullptr) return std::nullopt;
  std::string_view text = first->refusal->text;
  if (text.ends_with('.')) text.remove_suffix(1);
  return Finding{fmt::format("{} failed as it would on an adapter. {}", c.who(*first), text), "",
                 is_failure(c.outcome) ? kAsSeen : Outcome::local_error};
}

}  // namespace iwarp::tools::rules
