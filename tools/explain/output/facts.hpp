// What the terminal and the HTML page both say in words. None of it is escaped yet.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {

struct Fact {
  const char* label;
  std::string text;
};

// MPA terms or queue pairs, private data, messages, the Terminate and the clocks, as far as they
// are known.
std::vector<Fact> facts_of(const Connection& connection);

// A sentence for each thing that the input lacks, but for damage.
std::vector<std::string> gap_sentences(const Gaps& gaps);
// One for each text, with the programs that it concerns.
std::vector<std::string> note_sentences(std::span<const ProgramNote> notes);

// Such as "refused", "open, but failed" or "rejected, but harmless".
std::string outcome_label(const Diagnosis& diagnosis);

// Its program, such as "rping[4242]", or empty.
std::string program_of(const Connection& connection, Role role);

// None for a connection with no moment.
std::optional<Timestamp> start_of(const Connection& connection);
// RFC 3339 in UTC: "2025-01-31T12:00:00.000000000Z".
std::string time_text(Timestamp time);

// Two digits for each byte, so empty for none.
std::string hex_of(Bytes bytes);

}  // namespace iwarp::tools
