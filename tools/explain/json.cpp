// The keys are a promise to scripts: add, never change.
#include <nlohmann/json.hpp>

#include "tools/explain/report.hpp"

namespace iwarp::tools {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

template <typename Fact, typename Part = std::identity>
Json or_null(const std::optional<Fact>& fact, Part part = {}) {
  return fact ? Json(std::invoke(part, *fact)) : Json{};
}

Json mpa_of(const Connection& connection) {
  const auto terms = connection.find(&End::terms);
  const auto request = connection.find(&End::request);
  const auto reply = connection.find(&End::reply);
  if (!terms && !request && !reply) return nullptr;
  return {{"revision", terms ? Json(terms->revision) : or_null(reply, &MpaFrame::revision)},
          {"crc", or_null(terms, &MpaTerms::crc)},
          {"markers", or_null(terms, &MpaTerms::markers)},
          {"rtr", or_null(terms, &MpaTerms::rtr)},
          {"request_private_data", or_null(request, &MpaFrame::private_data)},
          {"reply_private_data", or_null(reply, &MpaFrame::private_data)}};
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
          {"layer", terminate->layer},
          {"type", terminate->type},
          {"code", terminate->code}};
}

Json states_of(const std::optional<End>& end) {
  return end && end->shows_protocol() ? Json(end->states) : Json{};
}

Json entry_for(const Connection& connection) {
  const std::string outcome = connection.outcome();
  return {{"initiator", or_null(connection.address_of(Role::initiator))},
          {"responder", or_null(connection.address_of(Role::responder))},
          {"outcome", outcome == kUnknownOutcome ? Json{} : Json(outcome)},
          {"summary", connection.summary()},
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
                {"lost_events", report.losses.events},
                {"lost_packets", report.losses.packets},
                {"connections", Json::array()}};
  for (const Connection& connection : report.connections) {
    document["connections"].push_back(entry_for(connection));
  }
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace iwarp::tools
