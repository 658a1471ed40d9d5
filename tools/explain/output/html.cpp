// Writes the data that page/data.js reads; the two change together. Connections mostly say the same
// things, so each text and each kind of rung is written once and then named by its index.
#include "tools/explain/output/html.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "tools/common/json_writer.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/output/durations.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/ladder.hpp"
#include "tools/explain/output/page.hpp"
#include "tools/explain/output/rds.hpp"

namespace iwarp::tools {
namespace {

std::optional<std::int64_t> in_microseconds(std::optional<Duration> duration) {
  if (!duration) return std::nullopt;
  return std::chrono::round<std::chrono::microseconds>(*duration).count();
}

// A reader of the page does not know the directory in which it was made.
std::vector<std::string> input_names(const std::vector<std::filesystem::path>& inputs) {
  std::vector<std::string> names;
  for (const std::filesystem::path& input : inputs) {
    const bool is_nameless = input.string().find_first_not_of("./") == std::string::npos;
    std::error_code ignored;
    names.push_back(is_nameless ? std::filesystem::canonical(input, ignored) : input);
    if (input == "-") names.back() = "standard input";
  }
  return names;
}

// Its states come from the packets of a capture.
bool is_replayed(const End& end) { return !end.process && end.shows_protocol(); }

class PageData {
 public:
  std::string write(const Listing& listing, const std::vector<std::filesystem::path>& inputs) && {
    const Gaps& gaps = listing.report->gaps;
    json_.object([&] {
      write_texts("inputs", input_names(inputs));
      write_texts("gaps", gap_sentences(gaps));
      write_texts("damage", gaps.damage);
      const auto harmless = std::ranges::partition_point(listing.notes, &ProgramNote::failed);
      write_texts("programFailures", note_sentences({listing.notes.begin(), harmless}));
      write_texts("notes", note_sentences({harmless, listing.notes.end()}));
      write_whole_input(listing);
      json_.key("groups").array([&] {
        for (const Group& group : groups_of(listing)) write_group(group);
      });
      json_.key("rds").array([&] {
        for (const RdsSection& section : rds_sections(listing)) write_section(section);
      });
      json_.key("steps").value(steps_);
      json_.key("texts").value(texts_);
    });
    return json_.take();
  }

 private:
  std::size_t index_of(const std::string& text) {
    const auto [known, is_new] = text_indexes_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(escaped(text));
    return known->second;
  }

  std::size_t index_of(const Rung& rung) {
    const std::array step{static_cast<std::size_t>(rung.role), static_cast<std::size_t>(rung.kind),
                          index_of(rung.text), index_of(rung.aside)};
    const auto [known, is_new] = step_indexes_.try_emplace(step, steps_.size());
    if (is_new) steps_.emplace_back(step.begin(), step.end());
    return known->second;
  }

  void write_texts(const char* key, const std::vector<std::string>& texts) {
    json_.key(key).array([&] {
      for (const std::string& text : texts) json_.value(index_of(text));
    });
  }

  // What the filters must not hide.
  void write_whole_input(const Listing& listing) {
    const std::vector<Connection>& all = listing.report->connections;
    const auto has_failed = [](const Connection* one) { return one->diagnosis.failed; };
    const auto failures =
        std::ranges::count_if(all, has_failed, [](const Connection& one) { return &one; });
    json_.key("began").value(all.empty() ? std::nullopt : in_microseconds(start_of(all.front())));
    json_.key("leftOut").value(all.size() - listing.entries.size());
    json_.key("leftOutFailed")
        .value(failures - std::ranges::count_if(listing.entries, has_failed, &Entry::connection));
    json_.key("aProgramFailed")
        .value(std::ranges::any_of(listing.report->notes, &ProgramNote::failed));
  }

  void write_section(const RdsSection& section) {
    json_.array([&] {
      json_.value(index_of(section.title));
      for (const RdsSection::Line& line : section.lines) {
        json_.array(
            [&] { json_.values(index_of(line.text), line.connections, line.more_connections); });
      }
    });
  }

  void write_group(const Group& group) {
    const Connection& example = *group.front().connection;
    json_.object([&] {
      json_.key("failed").value(example.diagnosis.failed);
      json_.key("outcome").value(index_of(example.diagnosis.outcome));
      json_.key("label").value(index_of(outcome_label(example.diagnosis)));
      json_.key("cause").value(index_of(example.diagnosis.cause));
      json_.key("responder").value(index_of(responder_of_group(example)));
      json_.key("connections").array([&] {
        for (const Entry& entry : group) write_connection(entry.number, *entry.connection);
      });
    });
  }

  void write_connection(std::size_t number, const Connection& connection) {
    json_.break_line();
    json_.array([&] {
      json_.values(number, in_microseconds(start_of(connection)),
                   index_of(connection.address_of(Role::initiator).value_or("")),
                   index_of(connection.diagnosis.summary), index_of(connection.diagnosis.advice));
      const SetUp set_up = set_up_of(connection);
      json_.array([&] {
        for (const auto& phase : set_up.phases) json_.value(in_microseconds(phase));
      });
      json_.value(in_microseconds(set_up.total));
      json_.array([&] {
        for (const auto& [label, text] : facts_of(connection))
          json_.values(index_of(label), index_of(text));
        for (const std::string& note : connection.notes())
          json_.values(index_of("Note"), index_of(note));
      });
      write_end(connection, Role::initiator);
      write_end(connection, Role::responder);
      json_.array([&] {
        for (const Rung& rung : ladder_of(connection)) {
          json_.values(in_microseconds(rung.elapsed), index_of(rung));
        }
      });
    });
  }

  void write_end(const Connection& connection, Role role) {
    const End* end = connection.end(role);
    if (end == nullptr) return json_.value(nullptr);
    json_.array([&] {
      json_.values(index_of(program_of(connection, role)), is_replayed(*end),
                   end->terminate ? std::optional{end->terminate->sent} : std::nullopt);
      for (const auto& [state, duration, visits] : stays_of(*end)) {
        json_.values(index_of(std::string{state}), in_microseconds(duration), visits);
      }
    });
  }

  JsonWriter json_;
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::size_t> text_indexes_;
  std::vector<std::vector<std::size_t>> steps_;
  std::map<std::array<std::size_t, 4>, std::size_t> step_indexes_;
};

}  // namespace

std::string listing_as_html(const Listing& listing,
                            const std::vector<std::filesystem::path>& inputs) {
  constexpr std::string_view placeholder = "{{data}}";
  std::string page{page_template()};
  return page.replace(page.find(placeholder), placeholder.size(),
                      PageData{}.write(listing, inputs));
}

}  // namespace iwarp::tools
