// The keys are a promise to scripts: add, never change.
#include <nlohmann/json.hpp>

#include "tools/explain/output/output.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

template <typename Optional, typename Part = std::identity>
Json or_null(const Optional& fact, Part part = {}) {
  return fact ? Json(std::invoke(part, *fact)) : Json{};
}

std::string private_data_of(const cm::MpaFrame& frame) {
  return frame.private_data.empty() ? "" : trace::print_hex(frame.private_data);
}

Json mpa_of(const Connection& connection) {
  const auto terms = connection.find(&End::terms);
  const auto request = connection.find(&End::request);
  const auto reply = connection.find(&End::reply);
  if (!terms && !request && !reply) return nullptr;
  return {{"revision", terms ? Json(terms->revision) : or_null(reply, &cm::MpaFrame::revision)},
          {"crc", or_null(terms, &MpaTerms::crc)},
          {"markers", or_null(terms, &MpaTerms::markers)},
          {"rtr", or_null(terms, &MpaTerms::rtr)},
          {"request_private_data", or_null(request, private_data_of)},
          {"reply_private_data", or_null(reply, private_data_of)}};
}

Json messages_of(const Connection& connection) {
  const auto counts = connection.messages();
  if (!counts) return nullptr;
  return {{"send", counts->send},
          {"write", counts->write},
          {"read_request", counts->read_request},
          {"read_response", counts->read_response}};
}

Json terminate_of(const Connection& connection) {
  const auto terminate = connection.find(&End::terminate);
  if (!terminate) return nullptr;
  return {{"from", name_of(*connection.terminated_by())},
          {"layer", terminate->violation.layer},
          {"type", terminate->violation.type},
          {"code", terminate->violation.code}};
}

Json states_of(const std::optional<End>& end) {
  if (!end || !end->shows_protocol()) return nullptr;
  Json states = Json::array();
  for (const Visit& visit : end->visits) states.push_back(visit.state);
  return states;
}

Json entry_for(const Connection& connection) {
  const std::string outcome = connection.diagnosis.outcome;
  return {{"initiator", or_null(connection.address_of(Role::initiator))},
          {"responder", or_null(connection.address_of(Role::responder))},
          {"outcome", outcome == kUnknown ? Json{} : Json(outcome)},
          {"summary", connection.diagnosis.summary},
          {"mpa", mpa_of(connection)},
          {"messages", messages_of(connection)},
          {"terminate", terminate_of(connection)},
          {"states",
           {{"initiator", states_of(connection.initiator)},
            {"responder", states_of(connection.responder)}}},
          {"notes", connection.notes()}};
}

}  // namespace

std::string as_json(const Report& report) {
  Json document{{"schema", kSchema},
                {"lost_events", report.gaps.lost_events},
                {"lost_packets", report.gaps.lost_packets},
                {"connections", Json::array()}};
  for (const Connection& connection : report.connections) {
    document["connections"].push_back(entry_for(connection));
  }
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace iwarp::tools
