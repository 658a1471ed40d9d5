// A program under `iwarp run`, and the commands that look into it.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/tools/helpers.hpp"

namespace iwarp::test {

class Running : public Process {
 public:
  Running(const Arguments& options, const Arguments& program);
  // One of hang_main.cpp's scenes. Throws unless it gets ready.
  Running(const std::string& device, const std::string& scene, const Arguments& options = {});

  std::string id() const { return std::to_string(pid()); }
  Result fault(const std::string& spec) const { return run_iwarp({"fault", id(), spec}); }
  // The process's part of the JSON.
  nlohmann::json status() const;
  nlohmann::json listed(const char* kind) const { return status().at("devices").at(0).at(kind); }
  [[nodiscard]] bool comes_to_say(const std::string& text) const;
};

// The parameter is the value of --device.
class OnEitherDevice : public testing::TestWithParam<std::string> {};

inline std::string name_of_device(const testing::TestParamInfo<std::string>& test) {
  return test.param;
}

}  // namespace iwarp::test
