#include "tools/common/json_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace iwarp::tools {
namespace {

bool needs_no_escapes(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
  });
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  text_.push_back('"');
  text_.append(name);
  text_.push_back('"');
  text_.push_back(':');
  return *this;
}

JsonWriter& JsonWriter::escaped_key(std::string_view name) {
  value(name);
  text_.push_back(':');
  after_value_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  separate();
  after_value_ = true;
  if (needs_no_escapes(text)) {
    text_.push_back('"');
    text_.append(text);
    text_.push_back('"');
    return;
  }
  const std::string encoded = nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                                        nlohmann::json::error_handler_t::replace);
  for (const char& byte : encoded) {
    text_.append(byte == '<' ? "\\u003c" : std::string_view{&byte, 1});
  }
}

void JsonWriter::break_line() {
  separate();
  text_.push_back('\n');
}

std::string JsonWriter::take() {
  std::string text = fmt::to_string(text_);
  text_.clear();
  return text;
}

void JsonWriter::separate() {
  if (std::exchange(after_value_, false)) text_.push_back(',');
}

void JsonWriter::literal(std::string_view text) {
  separate();
  text_.append(text);
  after_value_ = true;
}

}  // namespace iwarp::tools
