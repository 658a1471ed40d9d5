#include "tools/explain/traces/outline.hpp"

namespace iwarp::tools {
namespace {

// Empty if there is no `opening`.
std::string_view text_after(std::string_view text, std::string_view opening) {
  const std::size_t at = text.find(opening);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + opening.size());
}

std::string text_attribute(std::string_view text, std::string_view block, const std::string& name) {
  const std::string_view body = text_after(text, block);
  const std::string_view value = text_after(body.substr(0, body.find("\n};")), name + " = \"");
  return std::string{value.substr(0, value.find('"'))};
}

// A leading underscore is not part of the name.
std::string declared_name(std::string_view declaration) {
  declaration.remove_prefix(declaration.find_last_of(" \t\n}") + 1);
  if (declaration.starts_with('_')) declaration.remove_prefix(1);
  return std::string{declaration.substr(0, declaration.find('['))};
}

// `body` begins behind a structure's opening brace.
std::vector<std::string> declared_names(std::string_view body) {
  std::vector<std::string> names;
  int depth = 0;
  for (std::size_t at = 0, start = 0; at < body.size() && depth >= 0; ++at) {
    if (body[at] == '{') ++depth;
    if (body[at] == '}') --depth;
    if (body[at] != ';' || depth != 0) continue;
    names.push_back(declared_name(body.substr(start, at - start)));
    start = at + 1;
  }
  return names;
}

}  // namespace

Outline outline_of_tsdl(std::string_view text) {
  // Up to LTTng 2.13, the structure is declared apart from the stream.
  std::string_view context = text_after(text, "struct packet_context {");
  if (context.empty()) context = text_after(text, "packet.context := struct {");
  return {.uuid = text_attribute(text, "\ntrace {", "uuid"),
          .domain = text_attribute(text, "\nenv {", "domain"),
          .tracer = text_attribute(text, "\nenv {", "tracer_name"),
          .packet_header = declared_names(text_after(text, "packet.header := struct {")),
          .packet_context = declared_names(context),
          .declares_events = text.find("event {") != std::string_view::npos};
}

// LTTng closes each declaration at the start of a line.
std::size_t whole_length_of_tsdl(std::string_view text) {
  constexpr std::string_view close = "\n};\n";
  const std::size_t last = text.rfind(close);
  return last == std::string_view::npos ? 0 : last + close.size();
}

}  // namespace iwarp::tools
