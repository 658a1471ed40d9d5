#include "tools/explain/end_collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <system_error>
#include <utility>

#include "tools/explain/connection.hpp"

namespace iwarp::tools {
namespace {

using Kind = Moment::Kind;

constexpr std::size_t kPrivateDataShown = 32;

void show(End& end, const Event& event, Kind kind, std::string_view text, std::string aside = {}) {
  end.timeline.push_back({event.time(), kind, std::string{text}, std::move(aside)});
}

std::string error_text(std::int64_t error) {
  return std::generic_category().message(std::abs(static_cast<int>(error)));
}

// Quoted if it is text, else in hex.
std::string describe_private_data(std::string_view hex) {
  const std::string_view shown = hex.substr(0, 2 * kPrivateDataShown);
  const char* more = shown.size() < hex.size() ? "..." : "";
  std::string text;
  for (std::size_t at = 0; at + 1 < shown.size(); at += 2) {
    int byte = 0;
    std::from_chars(&shown[at], &shown[at] + 2, byte, 16);
    if (byte < ' ' || byte > '~') return fmt::format("0x{}{}", shown, more);
    text += static_cast<char>(byte);
  }
  return fmt::format("\"{}\"{}", text, more);
}

std::string describe_frame(const Event& frame) {
  std::string text = fmt::format("revision {}", frame.number("revision"));
  if (frame.flag("crc")) text += ", CRC";
  if (frame.flag("markers")) text += ", markers";
  if (frame.flag("enhanced")) {
    text += fmt::format(", IRD {}, ORD {}", frame.number("ird"), frame.number("ord"));
  }
  if (frame.flag("peer_to_peer")) text += fmt::format(", RTR {}", frame.text("rtr"));
  return text;
}

bool was_sent(const Event& event) { return event.text("direction") == "sent"; }

// The first transition of a node gives it its role.
std::optional<Role> role_given_by(const Event& transition) {
  const std::string_view input = transition.text("input");
  if (input == "BIND") return Role::initiator;
  if (input == "LISTEN") return Role::responder;
  return std::nullopt;
}

void on_transition(End& end, const Event& event) {
  if (!end.role) end.role = role_given_by(event);
  const std::string_view state = event.text("to");
  if (state == event.text("from")) return;
  if (state == "SYN_RCVD" || state == "ONE_SIDE_ESTABLISHED") {
    end.connected_at = event.time();
    end.request.reset();
    end.reply.reset();
  }
  end.states.emplace_back(state);
  show(end, event, Kind::state, state,
       fmt::format("on {}{}", event.text("input"), event.flag("inferred") ? "*" : ""));
}

void on_refused_input(End& end, const Event& event) {
  show(end, event, Kind::trouble,
       fmt::format("{} is not allowed in {}", event.text("input"), event.text("state")));
}

void on_outcome(End& end, const Event& event) {
  end.role = event.text("role") == "initiator" ? Role::initiator : Role::responder;
  Fate fate{event.time(), std::string{event.text("outcome")}, std::string{event.text("reason")}};
  // These two stand for many causes, which only the errno tells apart.
  if (fate.outcome == "unreachable" || fate.outcome == "local_error") {
    fate.reason += fmt::format(" ({})", error_text(event.number("error")));
  }
  show(end, event, is_failure(fate.outcome) ? Kind::trouble : Kind::detail, fate.reason);
  end.fate = std::move(fate);
}

void on_frame(End& end, const Event& event) {
  const std::string_view kind = event.text("kind");
  const std::string_view hex = event.text("private_data");
  const std::string_view data = hex == "none" ? "" : hex;
  (kind == "request" ? end.request : end.reply) =
      MpaFrame{static_cast<int>(event.number("revision")), std::string{data}};
  show(end, event, Kind::detail,
       fmt::format("{} MPA {}", was_sent(event) ? "sends" : "gets", kind));

  const auto show_content = [&](const std::string& content) {
    end.timeline.push_back(
        {.time = event.time(), .text = " ", .aside = content, .echoes_peer = !was_sent(event)});
  };
  show_content(describe_frame(event));
  if (!data.empty()) show_content("private data " + describe_private_data(data));
}

void on_terms(End& end, const Event& event) {
  end.terms = MpaTerms{.revision = static_cast<int>(event.number("revision")),
                       .crc = event.flag("crc"),
                       .markers = event.flag("send_markers") || event.flag("receive_markers"),
                       .rtr = std::string{event.text("rtr")}};
}

void on_terminate(End& end, const Event& event) {
  const Terminate terminate{.sent = was_sent(event),
                            .layer = static_cast<int>(event.number("layer")),
                            .type = static_cast<int>(event.number("type")),
                            .code = static_cast<int>(event.number("code")),
                            .meaning = std::string{event.text("meaning")}};
  show(end, event, Kind::trouble,
       fmt::format("{} Terminate {}/{}/{}", terminate.sent ? "sends" : "gets", terminate.layer,
                   terminate.type, terminate.code),
       terminate.meaning);
  if (!end.terminate) end.terminate = terminate;
}

void on_note(End& end, const Event& event) {
  const std::string_view text = event.text("text");
  if (std::ranges::find(end.notes, text) == end.notes.end()) end.notes.emplace_back(text);
}

void on_failed_call(End& end, const Event& event) {
  if (!event.flag("error")) return;
  show(end, event, Kind::trouble, fmt::format("{} fails", event.text("call")),
       error_text(event.number("error")));
}

void on_call(End& end, const Event& event) {
  if (event.flag("error")) return on_failed_call(end, event);
  if (!end.shows_protocol()) show(end, event, Kind::detail, event.text("call"));
}

void on_application_event(End& end, const Event& event) {
  const std::int64_t status = event.number("status");
  show(end, event, Kind::detail, event.text("event"),
       status != 0 ? fmt::format("status {}", status) : "");
}

// Where no transition has given a node its role, its first rdma_cm event does.
void on_cm_event(End& end, const Event& event) {
  const std::string_view name = event.text("event");
  const bool is_request = name == "RDMA_CM_EVENT_CONNECT_REQUEST";
  const bool is_lookup =
      name == "RDMA_CM_EVENT_ADDR_RESOLVED" || name == "RDMA_CM_EVENT_ADDR_ERROR";
  if (!end.role && event.number("node") != 0 && (is_request || is_lookup)) {
    end.role = is_request ? Role::responder : Role::initiator;
    end.connected_at = event.time();
  }
  on_application_event(end, event);
}

void on_failed_completion(End& end, const Event& event) {
  // Every close flushes the receives that were still posted.
  const bool flushed = event.text("status") == "IBV_WC_WR_FLUSH_ERR";
  const std::string_view opcode = event.text("opcode");
  show(end, event, flushed ? Kind::detail : Kind::trouble, event.text("status"),
       std::string{opcode == "unknown" ? "" : opcode});
}

void on_message_counts(End& end, const Event& event) {
  const auto count = [&](const char* kind) { return std::uint64_t(event.number(kind)); };
  end.messages = {count("send"), count("write"), count("read_request"), count("read_response")};
}

// A listener is no connection, but its event may be the only one that names its process.
void on_listen(End& /*end*/, const Event& /*event*/) {}

struct Handler {
  std::string_view event;
  void (*handle)(End&, const Event&);
};

constexpr Handler kHandlers[] = {
    {"iwarp_cm:transition", on_transition},
    {"iwarp_cm:listen", on_listen},
    {"iwarp_cm:refused", on_refused_input},
    {"iwarp_cm:outcome", on_outcome},
    {"iwarp_cm:mpa_frame", on_frame},
    {"iwarp_cm:mpa_negotiated", on_terms},
    {"iwarp_cm:terminate", on_terminate},
    {"iwarp_cm:note", on_note},
    {"iwarp_cm:socket_error", on_failed_call},
    {"iwarp_rdma:cm_call", on_call},
    {"iwarp_rdma:cm_event", on_cm_event},
    {"iwarp_rdma:async_event", on_application_event},
    {"iwarp_rdma:completion_error", on_failed_completion},
    {"iwarp_rdma:message_counts", on_message_counts},
};

void learn_address(std::optional<std::string>& address, std::string_view text) {
  if (!text.empty() && text != "none" && address != text) address = text;
}

// Without process ids, the addresses are all that tells two processes' nodes apart.
std::string process_key(const Event& event) {
  if (const auto id = event.process_id()) return std::to_string(*id);
  return fmt::format("{} {}", event.text("local"), event.text("remote"));
}

}  // namespace

void EndCollector::add(const Event& event) {
  const auto* handler = std::ranges::find(kHandlers, event.name(), &Handler::event);
  if (handler == std::end(kHandlers)) return;

  End& end = end_of(event);
  learn_address(end.local, event.text("local"));
  learn_address(end.remote, event.text("remote"));
  end.process = describe_process(event);
  handler->handle(end, event);
}

std::string EndCollector::describe_process(const Event& event) {
  const auto id = event.process_id();
  if (!id) return {};
  std::string& name = process_names_[{std::string{event.trace_id()}, process_key(event)}];
  if (!event.process_name().empty()) name = event.process_name();
  return fmt::format("{}[{}]", name, *id);
}

End& EndCollector::end_of(const Event& event) {
  const Key key{std::string{event.trace_id()}, process_key(event), event.number("node")};
  const auto [entry, is_new] = latest_.try_emplace(key, ends_.size());
  // Process ids come round again, and exec starts the numbering anew.
  const bool is_reborn = !is_new && !ends_[entry->second].states.empty() &&
                         event.name() == "iwarp_cm:transition" && role_given_by(event);
  if (is_new || is_reborn) {
    entry->second = ends_.size();
    ends_.emplace_back();
  }
  return ends_[entry->second];
}

std::vector<End> EndCollector::finish() && {
  // What is left are listeners and calls that never led to a connection.
  std::erase_if(ends_, [](const End& end) { return !end.role; });
  return std::move(ends_);
}

}  // namespace iwarp::tools
