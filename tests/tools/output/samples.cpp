#include "tests/tools/output/samples.hpp"

#include <memory>

#include "tools/explain/evidence/recording.hpp"

namespace iwarp::samples {
namespace {

using namespace tools;
using std::chrono::microseconds;

constexpr const char* kInitiator = "192.0.2.1:40000";

Timestamp at(std::int64_t elapsed) { return kStart + microseconds{elapsed}; }

End end_for(Role role, const std::string& responder) {
  const bool initiates = role == Role::initiator;
  return {.role = role,
          .local = initiates ? kInitiator : responder,
          .remote = initiates ? responder : kInitiator,
          .process = std::make_shared<Process>(Process{7, initiates ? "client" : "server"})};
}

void step(End& end, std::int64_t elapsed, const char* input, const char* state) {
  record_transition(end, at(elapsed), {end.last_state(), Named<State>{state}, Named<Input>{input}});
}

cm::MpaFrame frame(cm::MpaFrame::Kind kind, std::string_view private_data) {
  const Bytes bytes = std::as_bytes(std::span{private_data});
  return {.kind = kind,
          .revision = 2,
          .crc = true,
          .enhanced = {{.peer_to_peer = true, .rtr = {.write = true}, .ird = 4, .ord = 2}},
          .private_data = {bytes.begin(), bytes.end()}};
}

}  // namespace

Connection closed(const std::string& responder, microseconds answer) {
  const cm::MpaFrame request = frame(cm::MpaFrame::Kind::request, "hello");
  const cm::MpaFrame reply = frame(cm::MpaFrame::Kind::reply, "");
  const std::int64_t answered = 100 + answer.count();

  End client = end_for(Role::initiator, responder);
  step(client, 0, "CONNECT", "SYN_SENT");
  step(client, 100, "SYN_ACK", "ONE_SIDE_ESTABLISHED");
  step(client, 100, "ACK_SENT", "MPAREQ_SENT");
  record_frame(client, at(100), true, request);
  record_frame(client, at(answered), false, reply);
  step(client, answered, "MPA_REPLY", "OFFLOADED");
  step(client, answered + 2000, "EXIT", "CLOSED");
  client.mpa_parameters =
      ObservedMpaParameters{.revision = 2, .crc = true, .rtr = "write", .ird = 4, .ord = 2};
  client.messages = MessageCounts{.send = 2, .write = 1};

  End server = end_for(Role::responder, responder);
  step(server, 50, "SYN", "SYN_RCVD");
  step(server, 110, "ACK", "ESTABLISHED");
  record_frame(server, at(110), false, request);
  step(server, 110, "MPA_REQUEST", "MPAREQ_RCVD");
  step(server, answered - 10, "ACCEPT", "ACCEPTING");
  record_frame(server, at(answered - 10), true, reply);
  step(server, answered + 40, "RTR", "OFFLOADED");
  server.observed_until = at(answered + 3040);

  return {.initiator = client,
          .responder = server,
          .diagnosis = {"orderly_close", "closed", false, "The initiator closed it."}};
}

Connection refused(const std::string& responder, int attempts) {
  End client = end_for(Role::initiator, responder);
  step(client, 0, "BIND", "INITED");
  for (std::int64_t attempt = 1; attempt <= attempts; ++attempt) {
    step(client, 1000 * attempt, "CONNECT", "SYN_SENT");
    step(client, 1000 * attempt + 100, "RST", attempt < attempts ? "INITED" : "CLOSED");
  }
  return {.initiator = client,
          .diagnosis = {"no_listener", "refused", true, "Nothing listens on " + responder + '.',
                        "Start the server first."}};
}

Connection awkward() {
  End end = end_for(Role::initiator, kAwkward);
  end.local = kAwkward;
  end.process = std::make_shared<Process>(Process{7, kAwkward});
  record_transition(end, kStart, {{}, Named<State>{kAwkward}, Named<Input>{kAwkward}});
  for (const auto kind : {Moment::Kind::detail, Moment::Kind::trouble, Moment::Kind::sent}) {
    record_moment(end, {kStart, kind, kAwkward, kAwkward});
  }
  record_frame(end, kStart, true, frame(cm::MpaFrame::Kind::request, "</script><!--<script>"));
  record_terminate(end, kStart, {.offender = kAwkward});
  record_note(end, kAwkward);
  end.mpa_parameters = ObservedMpaParameters{.rtr = kAwkward};
  return {.initiator = end, .diagnosis = {kAwkward, kAwkward, true, kAwkward, kAwkward}};
}

}  // namespace iwarp::samples
