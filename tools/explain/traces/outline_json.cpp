#include <nlohmann/json.hpp>

#include "tools/explain/traces/outline.hpp"

namespace iwarp::tools {
namespace {

// Null if `object` is none, or lacks the key.
const nlohmann::json& property(const nlohmann::json& object, const char* key) {
  static const nlohmann::json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string text_property(const nlohmann::json& object, const char* key) {
  const nlohmann::json& value = property(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

std::string byte_list(const nlohmann::json& bytes) {
  std::string list;
  for (const nlohmann::json& byte : bytes) {
    if (!byte.is_number_unsigned()) return {};
    list += std::to_string(byte.get<std::uint64_t>()) + ' ';
  }
  return list;
}

std::vector<std::string> member_names(const nlohmann::json& structure) {
  std::vector<std::string> names;
  for (const nlohmann::json& member : property(structure, "member-classes"))
    names.push_back(text_property(member, "name"));
  return names;
}

}  // namespace

Outline outline_of_json(std::string_view text) {
  Outline outline;
  // A trace and a stream are declared before their first event.
  while (!text.empty() && !outline.declares_events) {
    text.remove_prefix(1);
    const std::string_view source = text.substr(0, text.find(kFragmentSeparator));
    text.remove_prefix(source.size());
    const auto fragment = nlohmann::json::parse(source, nullptr, /*allow_exceptions=*/false);
    const std::string type = text_property(fragment, "type");
    if (type == "preamble") {
      // Not the trace's `uid`, which a copy in another layout has too.
      outline.uuid = byte_list(property(fragment, "uuid"));
    } else if (type == "trace-class") {
      outline.domain = text_property(property(fragment, "environment"), "domain");
      outline.tracer = text_property(property(fragment, "environment"), "tracer_name");
      outline.packet_header = member_names(property(fragment, "packet-header-field-class"));
    } else if (type == "data-stream-class") {
      outline.packet_context = member_names(property(fragment, "packet-context-field-class"));
    }
    outline.declares_events = type == "event-record-class";
  }
  return outline;
}

std::size_t whole_length_of_json(std::string_view text) {
  const std::size_t last = text.rfind(kFragmentSeparator);
  if (last == std::string_view::npos) return 0;
  return nlohmann::json::accept(text.substr(last + 1)) ? text.size() : last;
}

}  // namespace iwarp::tools
