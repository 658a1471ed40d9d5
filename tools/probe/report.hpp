// What a probe has found out. Whatever is empty is unknown.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/probe/rules.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::tools::probe {

using Fact = std::optional<bool>;

// What came of a request, or of a malformed FPDU.
enum class Answer { accepted, rejected, terminated, closed, garbled, silent };

enum class Markers { honoured, refused, wrong };

struct Depths {
  std::uint16_t ird = 0;
  std::uint16_t ord = 0;
};

struct DepthTrial {
  Depths offered;
  std::optional<Answer> answer;
  std::optional<Depths> answered;
};

struct PrivateDataLimit {
  std::size_t bytes = 0;         // the application's part
  std::optional<Answer> beyond;  // empty if the limit is the RFCs' own
};

struct MalformedTrial {
  std::string_view name;
  std::string expected;
  std::optional<Answer> answer;
  std::optional<wire::Violation> terminate;
};

struct Departure {
  Rule rule;
  std::string detail;
};

struct Report {
  // Only the first breach of a rule is kept.
  void depart(const Rule& rule, std::string detail) {
    const auto same = [&rule](const Departure& other) { return other.rule.name == rule.name; };
    if (std::ranges::none_of(departures, same)) departures.push_back({rule, std::move(detail)});
  }
  void note(std::string text) {
    if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
  }

  std::string target;
  int connections = 0;
  std::optional<std::string> stopped;  // why not every check was run

  Fact revision_1, revision_2, enhanced;
  Fact client_server, peer_to_peer;
  Fact send_rtr, write_rtr, read_rtr;
  Fact crc_supported, crc_demanded;
  Fact markers_demanded;
  std::optional<Markers> markers_on_request;
  std::vector<DepthTrial> depths;
  std::optional<PrivateDataLimit> revision_1_private_data, revision_2_private_data;
  Fact split_request;
  std::optional<std::chrono::nanoseconds> setup_time;

  std::vector<MalformedTrial> malformed;
  std::vector<Departure> departures;
  std::vector<std::string> notes;
};

constexpr std::string_view name_of(Answer answer) {
  switch (answer) {
    case Answer::accepted: return "accepted";
    case Answer::rejected: return "rejected";
    case Answer::terminated: return "terminated";
    case Answer::closed: return "closed";
    case Answer::garbled: return "garbled";
    case Answer::silent: break;
  }
  return "silent";
}

constexpr std::string_view name_of(Markers markers) {
  if (markers == Markers::honoured) return "honoured";
  return markers == Markers::refused ? "refused" : "wrong";
}

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace iwarp::tools::probe
