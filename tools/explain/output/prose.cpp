#include "tools/explain/output/prose.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cm/parse_number.hpp"
#include "tools/common/environment.hpp"
#include "tools/common/terminal.hpp"

namespace iwarp::tools {

std::size_t output_width() {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t widest = 100;
  std::size_t columns = parse_number<std::size_t>(environment_variable("COLUMNS")).value_or(0);
  if (winsize size{}; columns == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
    columns = size.ws_col;
  }
  return columns == 0 ? kUnwrapped : std::clamp(columns, narrowest, widest);
}

std::vector<std::string_view> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string_view> lines;
  while (text.size() > width) {
    const std::size_t space = text.rfind(' ', width);
    const bool between_words = space != std::string_view::npos && space > 0;
    lines.push_back(text.substr(0, between_words ? space : width));
    text.remove_prefix(between_words ? space + 1 : width);
  }
  lines.push_back(text);
  return lines;
}

std::string paragraph(std::string_view lead, std::string_view text, std::size_t width) {
  const std::string safe = escaped(text);
  const std::string indent(lead.size(), ' ');
  std::string lines;
  for (const std::string_view line : wrapped(safe, width - lead.size())) {
    lines.append(lines.empty() ? lead : indent).append(line) += '\n';
  }
  return lines;
}

std::string styled_paragraph(Style style, std::string_view text, std::size_t width) {
  const std::string safe = escaped(text);
  std::string lines;
  for (const std::string_view line : wrapped(safe, width)) lines += styled(style, line) + '\n';
  return lines;
}

}  // namespace iwarp::tools
