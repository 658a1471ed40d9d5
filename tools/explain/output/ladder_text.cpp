#include "tools/explain/output/ladder_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/common/terminal.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/ladder.hpp"
#include "tools/explain/output/prose.hpp"

namespace iwarp::tools {
namespace {

constexpr std::size_t kUsualWidth = 80;
constexpr std::size_t kNarrowestTime = 9;

enum class Place { left, centre, right };

std::string milliseconds_text(std::chrono::nanoseconds elapsed) {
  return fmt::format("{:.3f}", std::chrono::duration<double, std::milli>{elapsed}.count());
}

// Text stands between the two rails, so that it has the whole width whichever end it belongs to.
class LadderDrawing {
 public:
  LadderDrawing(std::size_t width, std::size_t time_width)
      : time_width_{time_width}, room_{width - time_width - std::string_view{"  |  |"}.size()} {}

  void add_heading(const std::string& left, const std::string& right) {
    const std::size_t span = room_ + 4;
    const auto add_line = [&](std::string_view time, const std::string& line) {
      text_ += fmt::format("{:>{}}  {}\n", time, time_width_, styled(Style::bold, line));
    };
    if (left.size() + right.size() < span) {
      return add_line("ms", fmt::format("{}{:>{}}", left, right, span - left.size()));
    }
    add_line("", left);
    add_line("ms", fmt::format("{:>{}}", right, span));
  }

  void add(const Rung& rung) {
    time_ = milliseconds_text(rung.elapsed);
    const std::string text = escaped(rung.text);
    const std::string aside = escaped(rung.aside);
    const Place side = rung.role == Role::initiator ? Place::left : Place::right;
    switch (rung.kind) {
      case Rung::Kind::state: return add_remark(side, Style::bold, text, aside);
      case Rung::Kind::detail: return add_remark(side, Style::plain, text, aside);
      case Rung::Kind::trouble: return add_remark(side, Style::bad, text, aside);
      case Rung::Kind::repeat: return add_block(Place::centre, Style::faint, text);
      case Rung::Kind::arrow:
        add_arrow(rung.role, text);
        return add_block(Place::centre, Style::faint, aside);
    }
  }

  const std::string& text() const { return text_; }

 private:
  void add_row(std::string_view between_rails) {
    text_ +=
        fmt::format("{}  |{}|\n", styled(Style::faint, fmt::format("{:>{}}", time_, time_width_)),
                    between_rails);
    time_.clear();
  }

  // `length` is that of the content without its colour codes.
  std::string padded(Place place, char fill, std::string_view content, std::size_t length) const {
    const std::size_t spare = room_ - length;
    std::size_t before = spare / 2;
    if (place != Place::centre) before = place == Place::left ? 0 : spare;
    return std::string(before, fill).append(content).append(spare - before, fill);
  }

  void add_block(Place place, Style style, std::string_view text) {
    if (text.empty()) return;
    for (const std::string_view line : wrapped(text, room_)) {
      add_row(fmt::format(" {} ", padded(place, ' ', styled(style, line), line.size())));
    }
  }

  void add_remark(Place place, Style style, std::string_view text, std::string_view aside) {
    const std::size_t length = text.size() + 1 + aside.size();
    if (aside.empty() || length > room_) {
      add_block(place, style, text);
      return add_block(place, Style::faint, aside);
    }
    const std::string both = styled(style, text) + ' ' + styled(Style::faint, aside);
    add_row(fmt::format(" {} ", padded(place, ' ', both, length)));
  }

  void add_arrow(Role sender, std::string_view text) {
    const bool fits = text.size() + 2 <= room_;
    const std::string label = fits ? fmt::format(" {} ", text) : "";
    const std::string shaft = padded(Place::centre, '-', label, label.size());
    add_row(sender == Role::initiator ? fmt::format("-{}>", shaft) : fmt::format("<{}-", shaft));
    if (!fits) add_block(Place::centre, Style::plain, text);
  }

  std::size_t time_width_;
  std::size_t room_;
  std::string time_;  // for the next row
  std::string text_;
};

std::string rail_name(const Connection& connection, Role role) {
  const std::string program =
      connection.end(role) != nullptr ? escaped(program_of(connection, role)) : "(not recorded)";
  return fmt::format("{}{}{}", name_of(role), program.empty() ? "" : " ", program);
}

}  // namespace

std::string ladder_as_text(const Connection& connection, std::size_t width) {
  const std::vector<Rung> rungs = ladder_of(connection);
  std::size_t time_width = kNarrowestTime;
  for (const Rung& rung : rungs) {
    time_width = std::max(time_width, milliseconds_text(rung.elapsed).size());
  }
  LadderDrawing drawing{width == kUnwrapped ? kUsualWidth : width, time_width};
  drawing.add_heading(rail_name(connection, Role::initiator),
                      rail_name(connection, Role::responder));
  for (const Rung& rung : rungs) drawing.add(rung);
  return drawing.text();
}

}  // namespace iwarp::tools
