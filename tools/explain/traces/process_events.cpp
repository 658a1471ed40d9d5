#include "tools/explain/traces/process_events.hpp"

#include <cerrno>
#include <ranges>
#include <utility>

#include "tools/explain/evidence/named.hpp"

namespace iwarp::tools {
namespace {

void follow_waits(Process& process, const Event& event) {
  const auto thread = event.thread_id();
  if (!thread) return;
  if (event.name() == "iwarp_rdma:wait_begin") {
    process.waits[*thread].push_back({event.time(), std::string{event.text("call")},
                                      static_cast<std::uint64_t>(event.number("node"))});
  } else if (event.name() == "iwarp_rdma:wait_end") {
    if (std::vector<Wait>& waits = process.waits[*thread]; !waits.empty()) waits.pop_back();
  }
}

void follow_device(Process& process, const Event& event) {
  if (event.name() != "iwarp_rdma:async_event" || event.number("node") != 0) return;
  const std::string_view what = event.text("event");
  if (what == "IBV_EVENT_PORT_ERR" || what == "IBV_EVENT_DEVICE_FATAL" ||
      what == "IBV_EVENT_CQ_ERR")
    process.device_failures.push_back({event.time(), std::string{what}});
}

// What a program does to go on, and not to clean up.
bool is_progress(const Event& event) {
  const std::string_view name = event.name();
  if (name == "iwarp_rdma:qp_modify") {
    const Named<ibv_qp_state> state{event.text("state")};
    return state == IBV_QPS_RTR || state == IBV_QPS_RTS;
  }
  if (name == "iwarp_rdma:cm_call") {
    const std::string_view call = event.text("call");
    return !event.flag("error") &&
           (call == "rdma_listen" || call == "rdma_connect" || call == "rdma_accept");
  }
  return name == "iwarp_rdma:qp_create" || name == "iwarp_rdma:first_datagram";
}

}  // namespace

void ProcessFollower::add(Process& process, const Event& event) {
  follow_name(process, event);
  follow_waits(process, event);
  follow_device(process, event);
  follow_verbs(process, event);
  if (event.name() != "iwarp_rdma:exit") return;
  process.exited_at = event.time();
  if (const auto status = event.number_if_any("status"); status >= 0)
    process.exit_status = static_cast<int>(*status);
}

// A trace has the name of the thread, and many programs leave RDMA to threads that they rename.
void ProcessFollower::follow_name(Process& process, const Event& event) {
  const auto offer = [&](NameSource source, std::string_view name) {
    if (name.empty() || source < name_source_) return;
    process.name = name;
    name_source_ = source;
  };
  // A process is renamed by exec, after which it must open a device.
  if (name_source_ == NameSource::first_thread && event.number("node") != 0) return;
  if (event.name() == "iwarp_rdma:device")
    offer(NameSource::command_line, event.text_if_any("program"));
  if (event.is_of_first_thread()) {
    offer(NameSource::first_thread, event.thread_name());
  } else if (name_source_ == NameSource::none) {
    offer(NameSource::other_thread, event.thread_name());
  }
}

void ProcessFollower::follow_verbs(Process& process, const Event& event) {
  const std::string_view name = event.name();
  std::vector<FailedVerb>& failed = process.failed_verbs;
  std::optional<Refusal> before;
  if (refusal_ && refusal_->thread == event.thread_id()) before = std::exchange(refusal_, {});
  // Some verbs are refused with no verb_error, so this may be the next one's.
  if (before && before->is_unsupported && event.number_if_any("error") != EOPNOTSUPP)
    before.reset();

  if (name == "iwarp_rdma:unsupported") {
    failed.push_back({event.time(), "", EOPNOTSUPP, std::string{event.text("what")}});
    refusal_ = {event.thread_id(), true};
  } else if (name == "iwarp_cm:fault" || (name == "iwarp_cm:note" && event.flag("failed"))) {
    refusal_ = {event.thread_id(), false};
  } else if (name == "iwarp_rdma:verb_error" && !before) {
    failed.push_back({event.time(), std::string{event.text("verb")},
                      static_cast<int>(event.number("error")),
                      std::string{event.text_if_any("reason")}});
  } else if (name == "iwarp_rdma:verb_error" && before->is_unsupported) {
    failed.back().verb = event.text("verb");
    failed.back().time = event.time();
  } else if (!failed.empty() && !failed.back().passed_at && is_progress(event)) {
    for (FailedVerb& verb : std::views::reverse(failed)) {
      if (verb.passed_at) break;
      verb.passed_at = event.time();
    }
  }
}

}  // namespace iwarp::tools
