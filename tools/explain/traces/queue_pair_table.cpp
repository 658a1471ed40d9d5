#include "tools/explain/traces/queue_pair_table.hpp"

#include <algorithm>

#include "tools/explain/traces/end_events.hpp"

namespace iwarp::tools {
namespace {

using Closing = TracedQueuePair::Closing;

std::uint32_t unsigned_in(const Event& event, const char* field) {
  return static_cast<std::uint32_t>(event.number(field));
}

Service service_named(std::string_view name) {
  for (const Service service : {Service::uc, Service::ud, Service::xrc}) {
    if (name == name_of(service)) return service;
  }
  return Service::rc;
}

void close(TracedQueuePair& queue_pair, Timestamp time, Closing::How how) {
  if (!queue_pair.closed) queue_pair.closed = {time, how};
}

void take_attributes(TracedQueuePair& queue_pair, const Event& event) {
  const std::uint32_t mask = unsigned_in(event, "mask");
  const auto take = [&](std::uint32_t attribute, const char* field, auto member) {
    if ((mask & attribute) != 0) queue_pair.*member = unsigned_in(event, field);
  };
  take(IBV_QP_DEST_QPN, "dest_qp_num", &TracedQueuePair::dest_qp_num);
  take(IBV_QP_SQ_PSN, "sq_psn", &TracedQueuePair::sq_psn);
  take(IBV_QP_RQ_PSN, "rq_psn", &TracedQueuePair::rq_psn);
  take(IBV_QP_PATH_MTU, "path_mtu", &TracedQueuePair::path_mtu);
  take(IBV_QP_ACCESS_FLAGS, "qp_access_flags", &TracedQueuePair::qp_access_flags);
  take(IBV_QP_TIMEOUT, "timeout", &TracedQueuePair::timeout);
  take(IBV_QP_RETRY_CNT, "retry_cnt", &TracedQueuePair::retry_cnt);
  take(IBV_QP_RNR_RETRY, "rnr_retry", &TracedQueuePair::rnr_retry);
  if ((mask & (IBV_QP_AV | IBV_QP_PORT)) == 0) return;
  queue_pair.address = {std::string{event.text_if_any("gid")}, unsigned_in(event, "lid")};
  if ((mask & IBV_QP_AV) == 0) return;
  queue_pair.destination = {std::string{event.text_if_any("dgid")}, unsigned_in(event, "dlid")};
  queue_pair.has_chosen_gid =
      !queue_pair.destination.gid.empty() && !queue_pair.address.gid.empty();
}

void take_state(TracedQueuePair& queue_pair, const Named<ibv_qp_state>& state, Timestamp time) {
  const auto reach = [time](std::optional<Timestamp>& when) { when = when.value_or(time); };
  if (state == IBV_QPS_INIT) reach(queue_pair.init_at);
  if (state == IBV_QPS_RTR || state == IBV_QPS_RTS) reach(queue_pair.ready_at);
  if (state == IBV_QPS_RTS) reach(queue_pair.sending_at);
  if (state == IBV_QPS_ERR) close(queue_pair, time, Closing::How::moved_to_error);
  if (state == IBV_QPS_RESET) close(queue_pair, time, Closing::How::reset);
}

void take_failure(TracedQueuePair& queue_pair, ProgramEvent failure) {
  if (std::ranges::count(queue_pair.failures, failure.name, &ProgramEvent::name) == 0)
    queue_pair.failures.push_back(std::move(failure));
}

}  // namespace

// The core of the software device does not name the device.
QueuePairTable::Entry* QueuePairTable::find(const Event& event) {
  const std::string_view device = event.text_if_any("device");
  for (auto [entry, last] = by_number_.equal_range(unsigned_in(event, "qp")); entry != last;
       ++entry) {
    if (device.empty() || entry->second->device == device) return &entry->second;
  }
  return nullptr;
}

QueuePairTable::Entry QueuePairTable::add(const Event& event,
                                          const std::shared_ptr<const Process>& process,
                                          std::vector<Entry>& all) {
  const std::uint32_t number = unsigned_in(event, "qp");
  if (number == 0) return nullptr;
  const std::string_view name = event.name();
  std::optional<ProgramEvent> failure = read_queue_pair_failure(event);
  Entry* entry = find(event);
  const auto begin = [&](Service service) {
    if (entry == nullptr) entry = &by_number_.emplace(number, nullptr)->second;
    *entry = all.emplace_back(std::make_shared<TracedQueuePair>(
        TracedQueuePair{.process = process,
                        .clock = std::string{event.clock()},
                        .device = std::string{event.text_if_any("device")},
                        .number = number,
                        .service = service,
                        .created_at = event.time()}));
  };
  const bool is_modified = name == "iwarp_rdma:qp_modify";
  if (name == "iwarp_rdma:qp_create") begin(service_named(event.text("type")));
  // The session may have begun late. A failure that names no connection must not get lost.
  if (entry == nullptr && (is_modified || (failure && event.number("node") == 0)))
    begin(Service::rc);
  if (entry == nullptr) return nullptr;

  Entry queue_pair = *entry;
  if (failure) take_failure(*queue_pair, std::move(*failure));
  if (name == "iwarp_rdma:stall") queue_pair->held_request = read_held_request(event);
  if (name == "iwarp_rdma:qp_destroy") close(*queue_pair, event.time(), Closing::How::destroyed);
  if (is_modified) {
    const Named<ibv_qp_state> state{event.text("state")};
    take_attributes(*queue_pair, event);
    take_state(*queue_pair, state, event.time());
    if (state == IBV_QPS_RESET) begin(queue_pair->service);
  }
  return queue_pair;
}

}  // namespace iwarp::tools
