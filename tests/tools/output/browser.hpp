// Headless Chromium, driven through ChromeDriver with real clicks and keys.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {

// Whatever goes wrong is thrown. Elements are named by CSS selectors.
class Browser {
 public:
  static constexpr const char* kEnter = "\ue007";
  static constexpr const char* kEscape = "\ue00c";
  static constexpr const char* kEnd = "\ue010";
  static constexpr const char* kArrowDown = "\ue015";

  Browser();
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  void open(const std::string& url);
  void go_back();
  void click(const std::string& selector);
  void type(const std::string& selector, const std::string& keys);
  // One key, wherever the focus is.
  void press(const std::string& key);
  // Of a function's body.
  nlohmann::json result_of(const std::string& script, const Arguments& arguments = {});
  // Of every element that matches.
  Arguments texts(const std::string& selector);
  // Errors and warnings since the last call.
  nlohmann::json complaints();
  void emulate_window(int width, int height);
  void emulate_colour_scheme(const std::string& scheme);

 private:
  nlohmann::json request(const char* method, const std::string& path, const nlohmann::json& body);
  std::string element(const std::string& selector);

  TemporaryDirectory profile_;
  std::uint16_t port_;
  Process driver_;
  std::string session_ = "/session";
};

}  // namespace iwarp::test
