#include "tests/tools/output/browser.hpp"

#include <unistd.h>

#include <iostream>
#include <stdexcept>

#include "tests/support/ports.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;

json chromium_options(const std::filesystem::path& profile) {
  const Result found = run({{"sh", "-c", "command -v chromium"}});
  if (!found.succeeded()) throw std::runtime_error{"chromium is not on PATH"};
  Arguments flags{"--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--host-resolver-rules=MAP * ~NOTFOUND",
                  "--user-data-dir=" + profile.string()};
  // Its sandbox refuses root.
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  return {{"binary", found.out.substr(0, found.out.find('\n'))}, {"args", flags}};
}

}  // namespace

Browser::Browser()
    : port_{free_port()}, driver_{{{"chromedriver", "--port=" + std::to_string(port_)}}} {
  const auto is_ready = [this] {
    return driver_.out().find("started successfully") != std::string::npos;
  };
  if (!wait_until([&] { return is_ready() || !driver_.running(); }) || !is_ready()) {
    throw std::runtime_error{"chromedriver did not start: " + driver_.out() + driver_.err()};
  }
  json wanted;
  wanted["capabilities"]["alwaysMatch"]["goog:chromeOptions"] = chromium_options(profile_.path());
  session_ += '/' + request("POST", "", wanted).at("sessionId").get<std::string>();
}

Browser::~Browser() {
  try {
    request("DELETE", "", json::object());
  } catch (const std::exception& error) {
    std::cerr << "Chromium did not quit: " << error.what() << '\n';
  }
}

void Browser::open(const std::string& url) { request("POST", "/url", {{"url", url}}); }

void Browser::go_back() { request("POST", "/back", json::object()); }

void Browser::click(const std::string& selector) {
  request("POST", element(selector) + "/click", json::object());
}

void Browser::type(const std::string& selector, const std::string& keys) {
  request("POST", element(selector) + "/value", {{"text", keys}});
}

void Browser::press(const std::string& key) {
  json keyboard{{"type", "key"}, {"id", "keyboard"}};
  for (const char* type : {"keyDown", "keyUp"}) {
    keyboard["actions"].push_back({{"type", type}, {"value", key}});
  }
  request("POST", "/actions", {{"actions", json::array({keyboard})}});
}

json Browser::result_of(const std::string& script, const Arguments& arguments) {
  return request("POST", "/execute/sync", {{"script", script}, {"args", arguments}});
}

Arguments Browser::texts(const std::string& selector) {
  return result_of("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
                   {selector});
}

json Browser::complaints() { return request("POST", "/se/log", {{"type", "browser"}}); }

void Browser::emulate_window(int width, int height) {
  json command{{"cmd", "Emulation.setDeviceMetricsOverride"}};
  command["params"] = {
      {"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}};
  request("POST", "/goog/cdp/execute", command);
}

void Browser::emulate_colour_scheme(const std::string& scheme) {
  json command{{"cmd", "Emulation.setEmulatedMedia"}};
  command["params"]["features"][0] = {{"name", "prefers-color-scheme"}, {"value", scheme}};
  request("POST", "/goog/cdp/execute", command);
}

json Browser::request(const char* method, const std::string& path, const json& body) {
  const std::string url = "http://127.0.0.1:" + std::to_string(port_) + session_ + path;
  const Result reply =
      run({.arguments = {"curl", "--silent", "--show-error", "--fail-with-body", "--noproxy",
                         "127.0.0.1", "--request", method, "--json", "@-", url},
           .input = body.dump()});
  if (!reply.succeeded()) throw std::runtime_error{body.dump() + ": " + reply.err + reply.out};
  return json::parse(reply.out).at("value");
}

std::string Browser::element(const std::string& selector) {
  const json found = request("POST", "/element", {{"using", "css selector"}, {"value", selector}});
  return "/element/" + found.front().get<std::string>();
}

}  // namespace iwarp::test
