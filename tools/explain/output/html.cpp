// Writes the data that page/data.js reads; the two change together. Connections mostly say the same
// things, so each text and each kind of rung is written once and then named by its index.
#include "tools/explain/output/html.hpp"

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

class PageData {
 public:
  std::string write(const Listing& listing, const std::vector<std::filesystem::path>& inputs) && {
    const Gaps& gaps = listing.report->gaps;
    json_.object([&] {
      write_texts("inputs", {inputs.begin(), inputs.end()});
      write_texts("gaps", gap_sentences(gaps));
      write_texts("damage", gaps.damage);
      write_texts("notes", note_sentences(listing.notes));
      json_.key("recorded").value(listing.report->connections.size());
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
      json_.array([&] {
        const auto [handshake, answer, rtr, total] = phases_of(connection);
        for (const auto& phase : {handshake, answer, rtr, total})
          json_.value(in_microseconds(phase));
      });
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
      json_.value(index_of(program_of(connection, role)));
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
