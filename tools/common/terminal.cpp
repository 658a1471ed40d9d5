#include "tools/common/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "tools/common/environment.hpp"

namespace iwarp::tools {
namespace {

bool wants_colour() {
  return isatty(STDOUT_FILENO) != 0 && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

const char* code_of(Style style) {
  switch (style) {
    case Style::plain: break;
    case Style::bold: return "1";
    case Style::faint: return "2";
    case Style::good: return "32";
    case Style::bad: return "31";
  }
  return "0";
}

}  // namespace

std::string styled(Style style, std::string_view text) {
  static const bool colour = wants_colour();
  if (!colour || style == Style::plain) return std::string{text};
  return fmt::format("\x1b[{}m{}\x1b[0m", code_of(style), text);
}

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

}  // namespace iwarp::tools
