// What becomes of a capture: as the command prints it, and as the reader hands it on.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/process.hpp"
#include "tests/tools/captures/packets.hpp"
#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::test {

using Json = nlohmann::json;

Result explain_file(const std::filesystem::path& file);
Result explain_input(const std::string& content);

// From `iwarp explain --json`.
Json connections_in(const Result& result);
Json connections_in(const Capture& capture);
// The same without the cost of a process, and for a file of each capture.
Json diagnoses_of(const std::vector<Capture>& captures);
// Throws unless there is exactly one.
Json connection_in(const Result& result);
Json connection_in(const Capture& capture);

// What no harmless change to a capture may change.
Json facts_of(const Json& connection);
Json counts(int send, int write, int read_request, int read_response);
std::string notes_of(const Json& connection);

tools::Evidence evidence_in(const std::string& content, const std::set<std::uint16_t>& ports = {});
tools::Evidence evidence_in(const Capture& capture, const std::set<std::uint16_t>& ports = {});
// Of the first connection.
tools::End end_in(const Capture& capture, Role role);

// Other people's RoCE captures, if they are at hand.
std::filesystem::path public_roce_directory();

// For the name of a test.
std::string identifier_from(const std::string& file);

}  // namespace iwarp::test
