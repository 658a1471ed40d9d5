#include "tools/inventory/file/lines.hpp"

#include <algorithm>
#include <utility>

#include "tools/inventory/file/format.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::inventory {

void LineSplitter::feed(std::string_view bytes) {
  if (size_ == 0 && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == reinterpret_cast<iconv_t>(-1)) throw_error(errno, "cannot read UTF-16");
    from_utf16_.reset(converter);
  }
  size_ += bytes.size();
  if (size_ >= kLargestFile) throw BadLine{"the file has reached the limit of 4 GiB"};
  from_utf16_ ? convert(bytes) : cut(bytes);
}

void LineSplitter::finish() {
  if (!unconverted_.empty()) throw BadLine{"the file ends within a UTF-16 character"};
  if (!begun_.empty()) deliver(begun_);
}

void LineSplitter::convert(std::string_view bytes) {
  unconverted_ += bytes;
  std::string text(2 * unconverted_.size(), '\0');
  char* in = unconverted_.data();
  char* out = text.data();
  std::size_t left = unconverted_.size();
  std::size_t room = text.size();
  const bool is_broken =
      iconv(from_utf16_.get(), &in, &left, &out, &room) == SIZE_MAX && errno == EILSEQ;
  unconverted_.erase(0, unconverted_.size() - left);
  cut({text.data(), out});
  if (is_broken) throw BadLine{"the file begins as UTF-16, but this is not"};
}

void LineSplitter::cut(std::string_view text) {
  // A search for one character is far faster than one for either, so each is remembered.
  std::size_t next_feed = text.find('\n');
  std::size_t next_return = text.find('\r');
  for (std::size_t start = 0; start < text.size();) {
    if (std::exchange(after_return_, false) && text[start] == '\n') ++start;
    if (next_feed < start) next_feed = text.find('\n', start);
    if (next_return < start) next_return = text.find('\r', start);
    const std::size_t end = std::min({next_feed, next_return, text.size()});
    const std::string_view piece = text.substr(start, end - start);
    if (begun_.size() + piece.size() > kLongestLine) {
      throw BadLine{"the line is longer than the limit of 1 MiB"};
    }
    if (end == text.size()) {
      begun_ += piece;
      return;
    }
    deliver(begun_.empty() ? piece : std::string_view{begun_.append(piece)});
    begun_.clear();
    after_return_ = end == next_return;
    start = end + 1;
  }
}

// Files that were joined have a byte-order mark in the middle.
void LineSplitter::deliver(std::string_view line) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (line.starts_with(mark)) line.remove_prefix(mark.size());
  take_(line);
  ++number_;
}

}  // namespace iwarp::tools::inventory
