#include "tools/explain/output/json.hpp"

#include <functional>
#include <ostream>

#include "tools/common/json_writer.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/rds.hpp"

namespace iwarp::tools {
namespace {

constexpr int kSchema = 1;
constexpr std::size_t kJsonChunk = 65536;

template <typename Whole>
void write_part(JsonWriter& json, const Whole* whole, auto part) {
  whole != nullptr ? json.value(std::invoke(part, *whole)) : json.value(nullptr);
}

void write_unless(JsonWriter& json, std::string_view text, std::string_view absent) {
  text == absent ? json.value(nullptr) : json.value(text);
}

void write_mpa(JsonWriter& json, const Connection& connection) {
  const ObservedMpaParameters* mpa_parameters = connection.find(&End::mpa_parameters);
  const cm::MpaFrame* request = connection.find(&End::request);
  const cm::MpaFrame* reply = connection.find(&End::reply);
  if (mpa_parameters == nullptr && request == nullptr && reply == nullptr)
    return json.value(nullptr);

  const auto private_data = [](const cm::MpaFrame& frame) { return hex_of(frame.private_data); };
  json.object([&] {
    json.key("revision");
    mpa_parameters != nullptr ? json.value(mpa_parameters->revision)
                              : write_part(json, reply, &cm::MpaFrame::revision);
    write_part(json.key("crc"), mpa_parameters, &ObservedMpaParameters::crc);
    write_part(json.key("markers"), mpa_parameters, &ObservedMpaParameters::markers);
    write_part(json.key("rtr"), mpa_parameters, &ObservedMpaParameters::rtr);
    write_part(json.key("request_private_data"), request, private_data);
    write_part(json.key("reply_private_data"), reply, private_data);
  });
}

void write_messages(JsonWriter& json, const std::optional<MessageCounts>& counts) {
  if (!counts) return json.value(nullptr);
  json.object([&] {
    json.key("send").value(counts->send);
    json.key("write").value(counts->write);
    json.key("read_request").value(counts->read_request);
    json.key("read_response").value(counts->read_response);
  });
}

void write_terminate(JsonWriter& json, const Connection& connection) {
  const Terminate* terminate = connection.find(&End::terminate);
  if (terminate == nullptr) return json.value(nullptr);
  json.object([&] {
    json.key("from").value(name_of(*connection.terminated_by()));
    json.key("layer").value(terminate->violation.layer);
    json.key("type").value(terminate->violation.type);
    json.key("code").value(terminate->violation.code);
  });
}

struct QueuePairNumbers {
  Service service;
  std::optional<std::uint32_t> initiator;
  std::optional<std::uint32_t> responder;
};

std::optional<QueuePairNumbers> numbers_on(const Connection& connection) {
  if (connection.has_queue_pairs()) {
    const QueuePairFacts& first = *connection.initiator->queue_pair;
    return {{first.service, first.number, connection.responder->queue_pair->number}};
  }
  const End& end = *connection.ends().front();
  if (!connection.is_by_hand() || !end.own_queue_pair) return std::nullopt;
  const TracedQueuePair& own = *end.own_queue_pair;
  const auto peer = end.peer_queue_pair ? end.peer_queue_pair->number : own.dest_qp_num;
  if (end.role == Role::initiator) return {{own.service, own.number, peer}};
  return {{own.service, peer, own.number}};
}

void write_queue_pairs(JsonWriter& json, const Connection& connection) {
  const std::optional<QueuePairNumbers> numbers = numbers_on(connection);
  if (!numbers) return json.value(nullptr);
  json.object([&] {
    json.key("type").value(name_of(numbers->service));
    json.key("initiator").value(numbers->initiator);
    json.key("responder").value(numbers->responder);
  });
}

void write_states(JsonWriter& json, const End* end) {
  if (end == nullptr || !end->shows_protocol()) return json.value(nullptr);
  json.array([&] {
    for (const Visit& visit : end->visits) json.value(visit.state.name());
  });
}

void write_notes(JsonWriter& json, std::span<const ProgramNote> notes) {
  json.array([&] {
    for (const ProgramNote& note : notes) {
      json.object([&] {
        write_unless(json.key("program"), note.process->label(), "");
        json.key("kind").value(note.kind);
        json.key("text").value(note.text);
        json.key("failed").value(note.failed);
        json.key("allowed").value(note.allowed);
        write_unless(json.key("cause"), note.failed ? note.cause : "", "");
      });
    }
  });
}

void write_entry(JsonWriter& json, const Entry& entry) {
  const Connection& connection = *entry.connection;
  const Diagnosis& diagnosis = connection.diagnosis;
  const std::optional<Timestamp> start = start_of(connection);
  const std::optional<Transport> transport = connection.transport();
  json.object([&] {
    json.key("number").value(entry.number);
    write_part(json.key("start"), start ? &*start : nullptr, time_text);
    write_part(json.key("transport"), transport ? &*transport : nullptr,
               [](Transport known) { return name_of(known); });
    json.key("shared_memory").value(connection.used_shared_memory());
    json.key("initiator").value(connection.address_of(Role::initiator));
    json.key("responder").value(connection.address_of(Role::responder));
    write_unless(json.key("outcome"), diagnosis.outcome, kUnknown);
    json.key("failed").value(diagnosis.failed);
    json.key("allowed").value(diagnosis.allowed);
    write_unless(json.key("cause"), diagnosis.cause, kUnknown);
    json.key("summary").value(diagnosis.summary);
    write_unless(json.key("advice"), diagnosis.advice, "");
    write_mpa(json.key("mpa"), connection);
    write_messages(json.key("messages"), connection.messages());
    json.key("atomics").value(connection.total(&SendQueueFacts::atomics));
    json.key("retransmitted").value(connection.total(&SendQueueFacts::retransmitted));
    write_queue_pairs(json.key("queue_pairs"), connection);
    write_terminate(json.key("terminate"), connection);
    json.key("states").object([&] {
      write_states(json.key("initiator"), connection.end(Role::initiator));
      write_states(json.key("responder"), connection.end(Role::responder));
    });
    json.key("notes").value(connection.notes());
  });
}

}  // namespace

void write_json(std::ostream& out, const Listing& listing) {
  const Gaps& gaps = listing.report->gaps;
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(kSchema);
    json.key("lost_events").value(gaps.lost_events);
    json.key("lost_packets").value(gaps.lost_packets);
    json.key("unrelated_tcp").value(gaps.unrelated_tcp);
    json.key("flaws").value(gaps.flaws);
    json.key("damage").value(gaps.damage);
    write_unless(json.key("no_verdict"), listing.report->no_verdict, "");
    write_notes(json.key("notes"), listing.notes);
    write_rds(json.key("rds"), listing);
    json.key("connections").array([&] {
      for (const Entry& entry : listing.entries) {
        json.break_line();
        write_entry(json, entry);
        if (json.size() >= kJsonChunk) out << json.take();
      }
    });
  });
  out << json.take() << '\n';
}

std::string entry_as_json(const Entry& entry) {
  JsonWriter json;
  write_entry(json, entry);
  return json.take() + '\n';
}

}  // namespace iwarp::tools
