// Splits bytes into lines, however they were saved and however they arrive.
#pragma once

#include <iconv.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "transport/system/owned.hpp"

namespace iwarp::tools::inventory {

// What is wrong with a line, by default the current one. Whoever knows the file's name adds that
// and the number.
class BadLine : public std::runtime_error {
 public:
  explicit BadLine(const std::string& cause, std::optional<std::uint32_t> line = std::nullopt)
      : runtime_error{cause}, line_{line} {}

  std::optional<std::uint32_t> line() const { return line_; }

 private:
  std::optional<std::uint32_t> line_;
};

// Takes LF, CRLF and CR, and UTF-8 or, after its byte-order mark, UTF-16. Throws BadLine.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(std::string_view)> take) : take_{std::move(take)} {}

  // The first piece must hold the whole of a byte-order mark.
  void feed(std::string_view bytes);
  void finish();

  // Of the line that is being cut or taken, from 1.
  std::uint32_t number() const { return number_; }

 private:
  void convert(std::string_view bytes);
  void cut(std::string_view text);
  void deliver(std::string_view line);

  std::function<void(std::string_view)> take_;
  Owned<void, iconv_close> from_utf16_;
  std::string unconverted_;  // half a character
  std::string begun_;        // a line that the last piece left open
  bool after_return_ = false;
  std::uint64_t size_ = 0;
  std::uint32_t number_ = 1;
};

}  // namespace iwarp::tools::inventory
