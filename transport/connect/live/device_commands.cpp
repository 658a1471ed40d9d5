// The part of a NetworkDevice that carries out `iwarp status` and `iwarp fault`.

#include "trace/cm_events.hpp"
#include "transport/connect/live/snapshot_builder.hpp"
#include "transport/connect/network_device.hpp"
#include "transport/connect/option_table.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/faults/spec.hpp"

namespace iwarp::connect {
namespace {

Status status_numbered(unsigned verbs_status) {
  auto status = Status::success;
  while (core::to_verbs(status) != verbs_status)
    status = static_cast<Status>(static_cast<unsigned>(status) + 1);
  return status;
}

}  // namespace

void NetworkDevice::answer_commands() {
  const std::scoped_lock lock{mutex_};
  if (server_ && !server_->is_inherited()) {
    if (server_->is_this_users()) return;
    server_->close();
  }
  // An ancestor's may be locked by a thread that is not here.
  if (!commands_ || (server_ && server_->is_inherited())) commands_ = std::make_shared<Commands>();
  server_.reset();
  try {
    server_ = StatusServer::start(
        [weak = weak_from_this(), commands = commands_](const status::Request& request) {
          const std::shared_ptr<NetworkDevice> device = weak.lock();
          if (!device) return status::Reply{};
          const std::scoped_lock one_at_a_time{commands->mutex};
          if (!request.faults.empty())
            return status::Reply{.reached = device->inject(request.faults)};
          status::Reply reply{.snapshot = commands->survey.take(*device)};
          if (device->hooks_.describe) device->hooks_.describe(reply.snapshot);
          return reply;
        });
  } catch (const std::system_error&) {
    return;  // the program runs without, and the next call tries again
  }
}

std::vector<std::uint64_t> NetworkDevice::inject(const std::string& specs) {
  std::vector<faults::Fault> parsed = faults::parse_specs(specs, faults::Given::while_running);
  for (const faults::Fault& fault : parsed) validate(fault, options_);

  std::vector<std::uint64_t> reached;
  for (faults::Fault& given : parsed) {
    given.added_at = progress::now();
    const faults::Fault& fault = settings_.link.faults->add(std::move(given));
    std::uint64_t& count = reached.emplace_back();
    for (const auto& connection : connections_of(*this)) {
      connection->with_link([&](link::Link& link) { count += link.take_fault(fault) ? 1 : 0; });
      connection->service(false);
    }
    if (fault.action == faults::Action::complete) chooses_statuses_ = true;
    if (fault.action == faults::Action::fail && hooks_.on_failing_call) hooks_.on_failing_call();
    if (!fault.hits_the_device()) continue;
    if (!outages_ || outages_->is_inherited())
      outages_ = Outages::start(settings_.link.faults, hooks_.on_outage, {});
    if (!fault.belongs_to_a_connection() && fault.chooses(1)) outages_->add(fault);
  }
  return reached;
}

Status NetworkDevice::choose_status(const core::Context& context, bool is_receive) {
  const faults::Fault* fault = settings_.link.faults->for_next_request(
      is_receive ? faults::WorkQueue::receive : faults::WorkQueue::send, target_of(context));
  if (fault == nullptr) return Status::success;
  trace::fault(context.trace_id, fault->spec.c_str(), name_of(fault->action));
  return status_numbered(fault->status);
}

}  // namespace iwarp::connect
