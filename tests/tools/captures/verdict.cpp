#include "tests/tools/captures/verdict.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/captures/capture_reader.hpp"
#include "tools/explain/output/json.hpp"

namespace iwarp::test {

Result explain_file(const std::filesystem::path& file) {
  return run({{iwarp_command(), "explain", "--json", file}});
}

Result explain_input(const std::string& content) {
  return run({.arguments = {iwarp_command(), "explain", "--json", "-"}, .input = content});
}

Json connections_in(const Result& result) {
  if (result.out.empty()) throw std::runtime_error{"nothing was explained: " + result.err};
  return Json::parse(result.out).at("connections");
}

Json connections_in(const Capture& capture) {
  return connections_in(explain_input(capture.content()));
}

Json diagnoses_of(const std::vector<Capture>& captures) {
  const TemporaryDirectory scratch;
  tools::Inputs inputs;
  for (const Capture& capture : captures) {
    inputs.paths.push_back(scratch / std::to_string(inputs.paths.size()));
    write_file(inputs.paths.back(), capture.content());
  }
  const tools::Report report = tools::analyse(inputs);
  std::ostringstream json;
  tools::write_json(json, tools::list(report));
  return Json::parse(json.view()).at("connections");
}

Json connection_in(const Result& result) {
  const Json all = connections_in(result);
  if (all.size() != 1) throw std::runtime_error{"not one connection: " + result.out};
  return all.front();
}

Json connection_in(const Capture& capture) {
  return connection_in(explain_input(capture.content()));
}

Json facts_of(const Json& connection) {
  Json facts;
  for (const char* key : {"initiator", "responder", "outcome", "mpa", "messages", "terminate"}) {
    facts[key] = connection.at(key);
  }
  return facts;
}

Json counts(int send, int write, int read_request, int read_response) {
  return {{"send", send},
          {"write", write},
          {"read_request", read_request},
          {"read_response", read_response}};
}

std::string notes_of(const Json& connection) { return connection.at("notes").dump(); }

tools::Evidence evidence_in(const std::string& content, const std::set<std::uint16_t>& ports) {
  const TemporaryDirectory scratch;
  write_file(scratch / "capture", content);
  tools::Evidence evidence;
  tools::read_capture(scratch / "capture", ports, evidence, {});
  return evidence;
}

tools::Evidence evidence_in(const Capture& capture, const std::set<std::uint16_t>& ports) {
  return evidence_in(capture.content(), ports);
}

tools::End end_in(const Capture& capture, Role role) {
  return evidence_in(capture).ends.at(role == Role::initiator ? 0 : 1);
}

std::filesystem::path public_roce_directory() {
  const char* given = std::getenv("IWARP_PUBLIC_ROCE_CAPTURES");
  return given != nullptr ? given : source_directory() / "../shared/captures/public-roce";
}

std::string identifier_from(const std::string& file) {
  std::string name = std::filesystem::path{file}.stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace iwarp::test
