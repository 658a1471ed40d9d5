#include "transport/faults/spec.hpp"

#include <infiniband/verbs.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <stdexcept>

#include "cm/parse_number.hpp"
#include "trace/format.hpp"
#include "transport/faults/words.hpp"

namespace iwarp::faults {
namespace {

using cm::State;

// These three are in the order of their enumerators.
constexpr auto kActions = std::to_array<std::string_view>(
    {"reject", "reset", "close", "delay", "silence", "bad-crc", "terminate", "drop", "duplicate",
     "fail", "complete", "port-down", "remove"});
static_assert(kActions.size() == static_cast<std::size_t>(Action::remove) + 1);

constexpr auto kSegments =
    std::to_array<std::string_view>({"SYN", "SYN_ACK", "ACK", "MPA", "FIN", "RST"});
static_assert(kSegments.size() == static_cast<std::size_t>(Segment::rst) + 1);

constexpr auto kVerbs = std::to_array<std::string_view>(
    {"ibv_open_device", "ibv_alloc_pd",   "ibv_reg_mr",        "ibv_create_comp_channel",
     "ibv_create_cq",   "ibv_create_srq", "ibv_create_qp",     "ibv_modify_qp",
     "ibv_post_send",   "ibv_post_recv",  "ibv_poll_cq",       "ibv_req_notify_cq",
     "rdma_create_id",  "rdma_bind_addr", "rdma_resolve_addr", "rdma_resolve_route",
     "rdma_listen",     "rdma_connect",   "rdma_accept",       "rdma_reject",
     "rdma_disconnect"});
static_assert(kVerbs.size() == static_cast<std::size_t>(Verb::disconnect) + 1);

struct NamedError {
  std::string_view name;
  int value;
};
constexpr auto kErrors = std::to_array<NamedError>({
    {"ENOMEM", ENOMEM},
    {"EINVAL", EINVAL},
    {"EIO", EIO},
    {"EAGAIN", EAGAIN},
    {"EBUSY", EBUSY},
    {"EPERM", EPERM},
    {"EACCES", EACCES},
    {"EFAULT", EFAULT},
    {"EMFILE", EMFILE},
    {"ENOSPC", ENOSPC},
    {"ENODEV", ENODEV},
    {"EOPNOTSUPP", EOPNOTSUPP},
    {"EADDRINUSE", EADDRINUSE},
    {"EADDRNOTAVAIL", EADDRNOTAVAIL},
    {"ENETUNREACH", ENETUNREACH},
    {"ECONNREFUSED", ECONNREFUSED},
    {"ECONNRESET", ECONNRESET},
    {"ETIMEDOUT", ETIMEDOUT},
});

constexpr auto kWorkQueues = std::to_array<std::string_view>({"send", "receive"});

// Those that the device has.
constexpr std::array kStatuses{
    IBV_WC_RETRY_EXC_ERR, IBV_WC_RNR_RETRY_EXC_ERR, IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_INV_REQ_ERR,
    IBV_WC_REM_OP_ERR,    IBV_WC_LOC_LEN_ERR,       IBV_WC_LOC_PROT_ERR,   IBV_WC_LOC_ACCESS_ERR,
    IBV_WC_LOC_QP_OP_ERR, IBV_WC_MW_BIND_ERR,       IBV_WC_WR_FLUSH_ERR};

bool is_among(State state, std::initializer_list<State> states) {
  return std::ranges::find(states, state) != states.end();
}

// Null if the action can be taken in the state, or later in the same set-up.
const char* objection_to(Action action, State state) {
  if (is_among(state, {State::unknown, State::listener_destroyed, State::closed})) {
    return "there is no connection in this state";
  }
  const bool is_closing = is_among(state, {State::fin_wait1, State::fin_wait2, State::closing,
                                           State::last_ack, State::time_wait});
  const bool is_ending = is_closing || is_among(state, {State::mparej_rcvd, State::close_wait});
  const bool is_streaming = is_among(state, {State::accepting, State::offloaded});
  if (action == Action::close && is_closing) return "this side has closed by then";
  if (action == Action::reject && (is_ending || is_streaming)) {
    return "the request has been answered by then";
  }
  if ((action == Action::bad_crc || action == Action::terminate) && state != State::offloaded) {
    return "this needs an FPDU, and so the state OFFLOADED";
  }
  return nullptr;
}

State read_state(Words& words, Action action) {
  std::array<std::string_view, cm::kStateCount> names;
  for (std::size_t index = 0; index < names.size(); ++index) {
    names[index] = trace::parse_cm_state(static_cast<State>(index));
  }
  const auto state = static_cast<State>(words.one_of(names, "a state"));
  if (const char* objection = objection_to(action, state)) words.refuse_last(objection);
  return state;
}

Trigger read_trigger(Words& words, Action action, Given given) {
  if (words.take_if("on")) return read_state(words, action);
  if (action == Action::reject) words.refuse_next("expected when: on STATE");
  if (!words.take_if("after")) {
    if (given == Given::while_running) {
      words.take_if("now");
      return Now{};
    }
    words.refuse_next("expected when: on STATE, after N messages, after N bytes or after TIME");
  }
  if (!words.at_end() && std::isalpha(static_cast<unsigned char>(words.peek().back())) != 0) {
    return AfterTime{words.duration()};
  }
  const std::uint64_t count = words.number(0);
  if (words.take_if("messages") || words.take_if("message")) return AfterMessages{count};
  if (words.take_if("bytes") || words.take_if("byte")) return AfterBytes{count};
  words.refuse_next("expected messages or bytes, or a time with its unit, such as 20ms");
}

wire::Violation read_violation(Words& words) {
  std::string_view rest = words.take();
  const auto read = [&](std::uint8_t& field, std::string_view separator) {
    const auto number = take_number<std::uint8_t>(rest);
    if (!number || !rest.starts_with(separator)) return false;
    field = *number;
    rest.remove_prefix(separator.size());
    return true;
  };
  std::uint8_t layer = 0;
  std::uint8_t type = 0;
  std::uint8_t code = 0;
  const bool is_whole = read(layer, "/") && read(type, "/") && read(code, "") && rest.empty();
  if (!is_whole || layer > 15 || type > 15) {
    words.refuse_last("expected a Terminate's layer, type and code in decimal, such as 1/2/2");
  }
  return {layer, type, code};
}

int read_error(Words& words) {
  std::array<std::string_view, kErrors.size()> names;
  std::ranges::transform(kErrors, names.begin(), &NamedError::name);
  return kErrors.at(words.one_of(names, "an error")).value;
}

unsigned read_status(Words& words) {
  if (!words.take_if("with")) words.refuse_next("expected with, and a status");
  std::array<std::string_view, kStatuses.size()> names;
  std::ranges::transform(kStatuses, names.begin(), trace::parse_wc_status);
  return kStatuses.at(words.one_of(names, "a status"));
}

std::uint16_t read_port(Words& words) {
  const std::uint16_t port = parse_number<std::uint16_t>(words.take()).value_or(0);
  if (port == 0) words.refuse_last("expected a port from 1 to 65535");
  return port;
}

Address read_peer(Words& words) {
  std::string text{words.take()};
  if (std::ranges::count(text, ':') > 1 && !text.starts_with('[')) text = '[' + text + ']';
  if (text.ends_with(']') || text.find(':') == std::string::npos) text += ":0";
  try {
    return Address::parse(text);
  } catch (const std::invalid_argument&) {
    words.refuse_last("expected an IP address, with a port or without, such as 192.0.2.1:7174");
  }
}

// perftest and others print these numbers in hex.
std::uint32_t read_queue_pair(Words& words) {
  std::string_view word = words.take();
  const bool is_hex = word.starts_with("0x") || word.starts_with("0X");
  if (is_hex) word.remove_prefix(2);
  const std::uint32_t number = parse_number<std::uint32_t>(word, is_hex ? 16 : 10).value_or(0);
  if (number == 0 || number >= 1U << 24)
    words.refuse_last("expected the number of a queue pair, such as 18 or 0x12");
  return number;
}

void read_what_and_when(Words& words, Fault& fault, Given given) {
  fault.action = static_cast<Action>(words.one_of(kActions, "what is to happen"));
  if (fault.action == Action::drop || fault.action == Action::duplicate) {
    fault.trigger = static_cast<Segment>(words.one_of(kSegments, "a segment"));
    return;
  }
  if (fault.action == Action::fail) {
    fault.trigger = static_cast<Verb>(words.one_of(kVerbs, "a call"));
    fault.error = words.take_if("with") ? read_error(words) : ENOMEM;
    return;
  }
  if (fault.action == Action::complete) {
    fault.trigger = static_cast<WorkQueue>(words.one_of(kWorkQueues, "a work queue"));
    fault.status = read_status(words);
    return;
  }
  if (fault.action == Action::delay) fault.duration = words.duration();
  if (fault.action == Action::terminate && words.peek().find('/') != std::string_view::npos) {
    fault.violation = read_violation(words);
  }
  fault.trigger = read_trigger(words, fault.action, given);
}

bool knows_queue_pair(const Fault& fault) {
  const Verb* verb = std::get_if<Verb>(&fault.trigger);
  if (verb == nullptr) return fault.belongs_to_a_connection() || fault.action == Action::complete;
  return *verb == Verb::modify_qp || *verb == Verb::post_send || *verb == Verb::post_recv;
}

bool knows_addresses(const Fault& fault) {
  const Verb* verb = std::get_if<Verb>(&fault.trigger);
  return knows_queue_pair(fault) || (verb != nullptr && *verb > Verb::create_id);
}

std::vector<std::string_view> limits_of(const Fault& fault) {
  std::vector<std::string_view> allowed;
  if (fault.hits_the_device()) allowed.emplace_back("for");
  if (std::holds_alternative<Segment>(fault.trigger)) allowed.emplace_back("times");
  if (fault.action == Action::fail) allowed.emplace_back("call");
  if (fault.belongs_to_a_connection()) allowed.emplace_back("connection");
  if (fault.action == Action::complete) allowed.emplace_back("request");
  if (knows_addresses(fault)) allowed.insert(allowed.end(), {"port", "peer"});
  if (knows_queue_pair(fault)) allowed.emplace_back("qp");
  allowed.emplace_back("probability");
  return allowed;
}

// Each may be given once.
void read_limits(Words& words, Fault& fault) {
  std::vector<std::string_view> allowed = limits_of(fault);
  while (!words.at_end()) {
    if (allowed.empty()) words.refuse_next("expected the end, or a semicolon and another fault");
    const auto given =
        allowed.begin() + static_cast<std::ptrdiff_t>(words.one_of(allowed, "the end, or"));
    const std::string_view name = *given;
    allowed.erase(given);
    if (name == "for") fault.duration = words.duration();
    if (name == "times") fault.times = words.number();
    if (name == "call" || name == "connection" || name == "request") fault.only = words.number();
    if (name == "port") fault.selection.port = read_port(words);
    if (name == "peer") fault.selection.peer = read_peer(words);
    if (name == "qp") fault.selection.queue_pair = read_queue_pair(words);
    if (name == "seed") fault.seed = words.number(0);
    if (name == "probability") {
      fault.probability = words.fraction();
      allowed.emplace_back("seed");
    }
  }
}

}  // namespace

const char* name_of(Action action) { return kActions.at(static_cast<std::size_t>(action)).data(); }

const char* name_of(Verb verb) { return kVerbs.at(static_cast<std::size_t>(verb)).data(); }

std::vector<Fault> parse_specs(std::string_view text, Given given) {
  std::vector<Fault> parsed;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(';', begin), text.size());
    Words words{text.substr(begin, end - begin)};
    begin = end + 1;
    if (words.at_end() && !parsed.empty()) continue;

    Fault& fault = parsed.emplace_back();
    for (Words rest = words; !rest.at_end();) {
      fault.spec.append(fault.spec.empty() ? "" : " ").append(rest.take());
    }
    read_what_and_when(words, fault, given);
    read_limits(words, fault);
  }
  return parsed;
}

}  // namespace iwarp::faults
