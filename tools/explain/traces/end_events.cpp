#include "tools/explain/traces/end_events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "tools/common/words.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using Kind = Moment::Kind;

void show(End& end, const Event& event, Kind kind, std::string_view text, std::string aside = {}) {
  record_moment(end, {event.time(), kind, std::string{text}, std::move(aside)});
}

template <typename Number = int>
Number number_in(const Event& event, const char* field) {
  return static_cast<Number>(event.number(field));
}

std::vector<std::byte> bytes_in(const Event& event, const char* field) {
  const std::string_view hex = event.text(field);
  std::vector<std::byte> bytes;
  if (hex == trace::kNone) return bytes;
  for (std::size_t at = 0; at + 1 < hex.size(); at += 2) {
    std::uint8_t byte = 0;
    std::from_chars(&hex[at], &hex[at] + 2, byte, 16);
    bytes.push_back(std::byte{byte});
  }
  return bytes;
}

bool was_sent(const Event& event) { return event.text("direction") == "sent"; }

void on_transition(End& end, const Event& event) {
  const Named<Input> input{event.text("input")};
  if (input == Input::bind) end.role = Role::initiator;
  if (input == Input::listen) end.role = Role::responder;
  record_transition(end, event.time(),
                    {Named<State>{event.text("from")}, Named<State>{event.text("to")}, input,
                     event.flag("inferred")});
}

void on_refused_input(End& end, const Event& event) {
  show(end, event, Kind::trouble,
       fmt::format("{} is not allowed in {}", event.text("input"), event.text("state")));
}

void on_outcome(End& end, const Event& event) {
  end.role = event.text("role") == "initiator" ? Role::initiator : Role::responder;
  record_end_status(end, {.time = event.time(),
                          .outcome = Named<Outcome>{event.text("outcome")},
                          .reason = std::string{event.text("reason")},
                          .state = Named<State>{event.text("state")},
                          .input = end.visits.empty() ? Named<Input>{} : end.visits.back().input,
                          .error = number_in(event, "error")});
}

void on_reset_sent(End& end, const Event& event) { record_reset_sent(end, event.time()); }

void on_offer(End& end, const Event& event) {
  const bool connects = event.name() == "iwarp_cm:connect";
  end.role = connects ? Role::initiator : Role::responder;
  end.application.offered_private_data = bytes_in(event, "private_data").size();
  end.application.answered = !connects;
}

cm::MpaFrame::Kind frame_kind_named(std::string_view name) {
  if (name == "request") return cm::MpaFrame::Kind::request;
  return name == "reply" ? cm::MpaFrame::Kind::reply : cm::MpaFrame::Kind::reject;
}

void on_frame(End& end, const Event& event) {
  cm::MpaFrame frame{.kind = frame_kind_named(event.text("kind")),
                     .revision = number_in<std::uint8_t>(event, "revision"),
                     .crc = event.flag("crc"),
                     .markers = event.flag("markers"),
                     .private_data = bytes_in(event, "private_data")};
  if (event.flag("enhanced")) {
    const auto offers = [rtr = event.text("rtr")](std::string_view type) {
      return rtr.find(type) != std::string_view::npos;
    };
    frame.enhanced = {
        .peer_to_peer = event.flag("peer_to_peer"),
        .rtr = {.send = offers("send"), .write = offers("write"), .read = offers("read")},
        .ird = number_in<std::uint16_t>(event, "ird"),
        .ord = number_in<std::uint16_t>(event, "ord")};
  }
  record_frame(end, event.time(), was_sent(event), std::move(frame));
}

void on_bad_frame(End& end, const Event& event) {
  BadFrame frame{.start = bytes_in(event, "bytes")};
  for (const cm::MpaError problem :
       {cm::MpaError::wrong_direction, cm::MpaError::unsupported_revision,
        cm::MpaError::private_data_too_long, cm::MpaError::enhancement_cut_short}) {
    if (event.text("problem") == trace::parse_mpa_error(problem)) frame.problem = problem;
  }
  record_bad_frame(end, event.time(), std::move(frame));
}

void on_mpa_parameters(End& end, const Event& event) {
  end.mpa_parameters =
      ObservedMpaParameters{.revision = number_in(event, "revision"),
                            .crc = event.flag("crc"),
                            .markers = event.flag("send_markers") || event.flag("receive_markers"),
                            .rtr = std::string{event.text("rtr")},
                            .ird = number_in(event, "ird"),
                            .ord = number_in(event, "ord")};
}

void on_terminate(End& end, const Event& event) {
  record_terminate(end, event.time(),
                   {.sent = was_sent(event),
                    .violation = {number_in<std::uint8_t>(event, "layer"),
                                  number_in<std::uint8_t>(event, "type"),
                                  number_in<std::uint8_t>(event, "code")}});
}

void on_note(End& end, const Event& event) {
  end.leftovers.cut_short |= event.text("kind") == "stream_cut_short";
  record_note(end, event.text("text"));
  if (!end.refusal && event.flag("failed")) end.refusal = read_note(event, end.process);
}

void on_channel(End& end, const Event& event) {
  if (event.text("name") == "shared_memory") {
    end.used_shared_memory = true;
    show(end, event, Kind::detail, "moves to shared memory");
  } else {
    record_note(end, fmt::format("Shared memory was not used: {}.", event.text("reason")));
  }
}

void on_fault(End& end, const Event& event) {
  const std::string_view spec = event.text("spec");
  const std::string_view action = event.text("action");
  // A verb that names no connection is listed by itself.
  if (!end.role && action == "fail" && event.number("node") == 0) end.role = Role::initiator;
  show(end, event, Kind::trouble, "fault", std::string{spec});
  if (std::ranges::find(end.faults, spec, &InjectedFault::spec) == end.faults.end()) {
    end.faults.push_back({event.time(), std::string{spec}, std::string{action}, end.last_state()});
  }
}

void on_failed_call(End& end, const Event& event) {
  const std::string_view call = event.text("call");
  const int error = number_in(event, "error");
  show(end, event, Kind::trouble, fmt::format("{} fails", call), error_text(error));
  std::vector<FailedCall>& failed = end.application.failed_calls;
  if (std::ranges::find(failed, call, &FailedCall::call) == failed.end()) {
    failed.push_back({event.time(), std::string{call}, error});
  }
}

// An id that has only been bound or resolved is no connection, unless that much failed.
std::optional<Role> role_shown_by(std::string_view call, bool failed) {
  if (call == "rdma_connect") return Role::initiator;
  if (!failed) return std::nullopt;
  if (call == "rdma_bind_addr" || call == "rdma_listen") return Role::responder;
  if (call.starts_with("rdma_resolve_") || call == "rdma_create_event_channel" ||
      call == "rdma_create_id") {
    return Role::initiator;
  }
  return std::nullopt;
}

void on_call(End& end, const Event& event) {
  const std::string_view call = event.text("call");
  const bool failed = event.flag("error");
  Application& application = end.application;
  if (!end.role) end.role = role_shown_by(call, failed);
  if (call == "rdma_connect" && !end.shows_protocol()) end.connected_at = event.time();
  if (call == "rdma_disconnect") ++application.disconnects;
  if (call == "rdma_accept" || call == "rdma_reject") application.answered = true;
  if (call == "rdma_reject" && !failed) application.rejected = true;
  if (call == "rdma_destroy_id") application.destroyed_at = event.time();
  if (failed) return on_failed_call(end, event);

  std::erase_if(application.failed_calls, [&](const auto& tried) { return tried.call == call; });
  // The state machine shows most calls better.
  if (!end.shows_protocol() || (call == "rdma_disconnect" && application.disconnects > 1)) {
    show(end, event, Kind::detail, call);
  }
}

void on_program_event(End& end, const Event& event) {
  const std::string_view name = event.text("event");
  const int status = number_in(event, "status");
  show(end, event, Kind::detail, name, status != 0 ? fmt::format("status {}", status) : "");
  if (end.event(name) != nullptr) return;
  end.application.events.push_back(
      {event.time(), std::string{name}, status, bytes_in(event, "private_data")});
}

void on_cm_event(End& end, const Event& event) {
  const std::string_view name = event.text("event");
  if (!end.role && name == "RDMA_CM_EVENT_CONNECT_REQUEST") {
    end.role = Role::responder;
    end.connected_at = event.time();
  }
  if (!end.role && (name == "RDMA_CM_EVENT_ADDR_ERROR" || name == "RDMA_CM_EVENT_ROUTE_ERROR")) {
    end.role = Role::initiator;
  }
  if (!end.role && name == "RDMA_CM_EVENT_DEVICE_REMOVAL") {
    end.role = end.remote ? Role::initiator : Role::responder;
  }
  end.application.unacknowledged.emplace_back(name);
  on_program_event(end, event);
}

void on_ack(End& end, const Event& event) {
  std::vector<std::string>& waiting = end.application.unacknowledged;
  const auto acknowledged = std::ranges::find(waiting, event.text("event"));
  if (acknowledged != waiting.end()) waiting.erase(acknowledged);
}

void on_failed_completion(End& end, const Event& event) {
  const std::string_view status = event.text("status");
  const std::string_view opcode = event.text("opcode");
  const bool flushed = status == "IBV_WC_WR_FLUSH_ERR";
  show(end, event, flushed ? Kind::detail : Kind::trouble, status,
       std::string{opcode == "unknown" ? "" : opcode});
  if (auto failure = read_queue_pair_failure(event); failure && end.event(status) == nullptr)
    end.application.events.push_back(std::move(*failure));
  Leftovers& leftovers = end.leftovers;
  if (opcode == "unknown") {
    ++leftovers.unknown;
  } else if (opcode.starts_with("receive")) {
    ++leftovers.receives;
  } else {
    ++(leftovers.is_draining ? leftovers.markers : leftovers.requests);
  }
}

void on_posted_in_error(End& end, const Event& /*event*/) { end.leftovers.is_draining = true; }

void on_stall(End& end, const Event& event) {
  end.held_request = read_held_request(event);
  if (!end.held_request) return show(end, event, Kind::detail, "the request goes on");
  show(end, event, Kind::trouble, "a request waits",
       fmt::format("for the {}", event.text("waits_for")));
}

void on_tcp_timeout(End& end, const Event& event) {
  end.stuck_segment = {std::min(number_in<std::uint64_t>(event, "unacknowledged"),
                                number_in<std::uint64_t>(event, "mss")),
                       event.flag("sacked")};
}

void on_by_hand(End& end, const Event& /*event*/) { end.purpose = Purpose::by_hand; }

void on_purpose(End& end, const Event& event) {
  if (event.text("purpose") == "requests") end.purpose = Purpose::by_hand;
  if (event.text("purpose") == "inquiry") end.purpose = Purpose::inquiry;
}

void on_message_counts(End& end, const Event& event) {
  const auto count = [&](const char* kind) { return number_in<std::uint64_t>(event, kind); };
  end.messages = {count("send"), count("write"), count("read_request"), count("read_response")};
}

struct NamedEndHandler {
  std::string_view event;
  EndHandler handle;
};

constexpr NamedEndHandler kEndHandlers[] = {
    {"iwarp_cm:transition", on_transition},
    {"iwarp_cm:refused", on_refused_input},
    {"iwarp_cm:outcome", on_outcome},
    {"iwarp_cm:send_reset", on_reset_sent},
    {"iwarp_cm:connect", on_offer},
    {"iwarp_cm:accept", on_offer},
    {"iwarp_cm:reject", on_offer},
    {"iwarp_cm:mpa_frame", on_frame},
    {"iwarp_cm:mpa_invalid", on_bad_frame},
    {"iwarp_cm:mpa_negotiated", on_mpa_parameters},
    {"iwarp_cm:terminate", on_terminate},
    {"iwarp_cm:note", on_note},
    {"iwarp_cm:fault", on_fault},
    {"iwarp_cm:socket_error", on_failed_call},
    {"iwarp_cm:tcp_timeout", on_tcp_timeout},
    {"iwarp_cm:by_hand", on_by_hand},
    {"iwarp_cm:queue_pair", on_purpose},
    {"iwarp_rdma:cm_call", on_call},
    {"iwarp_rdma:cm_event", on_cm_event},
    {"iwarp_rdma:ack", on_ack},
    {"iwarp_rdma:async_event", on_program_event},
    {"iwarp_rdma:channel", on_channel},
    {"iwarp_rdma:completion_error", on_failed_completion},
    {"iwarp_rdma:message_counts", on_message_counts},
    {"iwarp_rdma:posted_in_error", on_posted_in_error},
    {"iwarp_rdma:stall", on_stall},
};

}  // namespace

EndHandler end_handler_for(std::string_view event_name) {
  const auto* found = std::ranges::find(kEndHandlers, event_name, &NamedEndHandler::event);
  return found != std::end(kEndHandlers) ? found->handle : nullptr;
}

ProgramNote read_note(const Event& note, std::shared_ptr<const Process> process) {
  return {std::move(process), note.time(), std::string{note.text("kind")},
          std::string{note.text("text")}, note.flag("failed")};
}

std::optional<ProgramEvent> read_queue_pair_failure(const Event& event) {
  ProgramEvent failure{.time = event.time()};
  if (event.name() == "iwarp_rdma:async_event") failure.name = event.text("event");
  if (event.name() == "iwarp_rdma:completion_error") {
    failure.name = event.text("status");
    if (event.text("opcode") != "unknown") failure.opcode = event.text("opcode");
  }
  if (!failure.is_queue_pair_failure()) return std::nullopt;
  return failure;
}

std::optional<HeldRequest> read_held_request(const Event& stall) {
  if (stall.text("change") != "begins") return std::nullopt;
  using enum HeldRequest::For;
  return HeldRequest{stall.text("waits_for") == "receive" ? receive : initiator, stall.time()};
}

bool starts_a_node(const Event& transition) {
  return Named<State>{transition.text("from")} == State::unknown;
}

}  // namespace iwarp::tools
