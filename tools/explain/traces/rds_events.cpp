#include "tools/explain/traces/rds_events.hpp"

#include <string_view>

namespace iwarp::tools {
namespace {

constexpr std::string_view kRdsProvider = "iwarp_rds:";

std::optional<RdsEvent::What> what_happened_in(const Event& event) {
  const std::string_view name = event.name().substr(kRdsProvider.size());
  const auto text = [&](const char* field) { return std::string{event.text(field)}; };
  const auto count = [&](const char* field) {
    return static_cast<std::uint64_t>(event.number(field));
  };
  const auto code = [&](const char* field) { return static_cast<int>(event.number(field)); };

  if (name == "connecting") return RdsEvent::Connecting{};
  if (name == "up") return RdsEvent::Up{count("reconnects"), count("resent")};
  if (name == "down") {
    return RdsEvent::Down{text("state"), text("kind"), text("cause"), code("number"),
                          code("status")};
  }
  if (name == "reject") return RdsEvent::Reject{text("reason")};
  if (name == "peer_restarted") return RdsEvent::Restart{count("in_doubt")};
  if (name == "abandoned") return RdsEvent::Abandoned{count("messages")};
  if (name == "clamp") {
    return RdsEvent::Clamp{text("device"), text("tunable"), count("wanted"), count("granted")};
  }
  if (name == "async_event") return RdsEvent::DeviceEvent{text("device"), text("event")};
  if (name == "listener" && text("change") == "failed")
    return RdsEvent::ListenFailure{code("error")};
  if (name == "congestion" && event.flag("congested")) return RdsEvent::Congestion{count("port")};
  return std::nullopt;
}

}  // namespace

std::optional<RdsEvent> read_rds_event(const Event& event, std::shared_ptr<const Process> process) {
  if (!event.name().starts_with(kRdsProvider)) return std::nullopt;
  std::optional<RdsEvent::What> what = what_happened_in(event);
  if (!what) return std::nullopt;
  return RdsEvent{.time = event.time(),
                  .clock = std::string{event.clock()},
                  .process = std::move(process),
                  .node = std::string{event.text("local_node")},
                  .peer = std::string{event.text("peer_node")},
                  .local = std::string{event.text("local")},
                  .remote = std::string{event.text("remote")},
                  .what = std::move(*what)};
}

}  // namespace iwarp::tools
