#include "tools/explain/output/json_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace iwarp::tools {
namespace {

bool stands_for_itself(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  after_value_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  separate();
  after_value_ = true;
  if (std::ranges::all_of(text, stands_for_itself)) {
    text_ += '"';
    text_ += text;
    text_ += '"';
    return;
  }
  const std::string encoded = nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                                        nlohmann::json::error_handler_t::replace);
  for (const char& byte : encoded) text_ += byte == '<' ? "\\u003c" : std::string_view{&byte, 1};
}

void JsonWriter::break_line() {
  separate();
  text_ += '\n';
}

void JsonWriter::separate() {
  if (std::exchange(after_value_, false)) text_ += ',';
}

void JsonWriter::literal(std::string_view text) {
  separate();
  text_ += text;
  after_value_ = true;
}

}  // namespace iwarp::tools
