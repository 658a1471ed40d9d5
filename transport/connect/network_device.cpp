#include "transport/connect/network_device.hpp"

#include "trace/start.hpp"
#include "transport/connect/option_table.hpp"
#include "transport/core/limits.hpp"
#include "transport/link/segment/privileges.hpp"

namespace iwarp::connect {
namespace {

// Ahead of the device's tables, so that fork() takes their locks before LTTng's.
const core::Profile& start_up(const Options& options) {
  validate(options);
  if (options.handshake == Handshake::segment) link::require_segment_privileges();
  trace::start();
  return core::profile_for(options.strict, options.device == DeviceKind::roce);
}

}  // namespace

NetworkDevice::NetworkDevice(const Options& options, Hooks hooks, std::uint32_t first_number)
    : Device{start_up(options), progress::engine_scheduler(), first_number},
      options_{options},
      hooks_{std::move(hooks)} {
  if (options.handshake == Handshake::segment)
    settings_.demultiplexers = std::make_shared<Demultiplexers>();
  settings_.link.handshake = options.handshake;
  cm::Settings& cm = settings_.link.cm;
  cm.mpa = {.revision = static_cast<std::uint8_t>(options.mpa_revision),
            .crc = options.crc,
            .markers = options.markers,
            .rtr = options.rtr,
            .max_ird = core::kMaxReadDepth};
  cm.peer_timeout = options.timeout;
  cm.answer_timeout = std::max<cm::Duration>(cm.answer_timeout, options.timeout);
  if (profile().refused.has(core::Habit::connected_before_listen)) cm.refusal_grace = {};
  if (profile().extends_iwarp) {
    settings_.recognition = Recognition::on_contact;
    cm.mpa.least_ird = 1;  // for an initiator's probe
  }
  if (profile().is_roce()) {
    settings_.recognition = Recognition::always;
    gids_ = std::make_shared<GidTable>(options.gid_address);
  }
  settings_.link.longest_silence = options.silence;
  settings_.allows_shared_memory = options.shared_memory;
  settings_.progress_threads = options.progress_threads;

  const auto plan = settings_.link.faults = std::make_shared<faults::Plan>(options.faults);
  chooses_statuses_ = plan->chooses_statuses();
  if (plan->has_outages())
    outages_ = Outages::start(plan, hooks_.on_outage, plan->for_the_device());
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out
NetworkDevice::~NetworkDevice() {
  if (server_ && !server_->is_inherited()) server_->close();
  if (outages_) outages_->stop();
  if (!rendezvous_.empty() && !rendezvous_.back()->is_inherited()) rendezvous_.back()->close();
}

void NetworkDevice::modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) {
  // iWARP's rdma_cm names neither a port nor a peer in its own steps.
  const bool names_peer = queue_pair.would_connect(given, mask);
  const bool may_be_by_hand = profile().is_roce() || names_peer || (mask & IBV_QP_PORT) != 0;
  if (may_be_by_hand && !profile().refused.has(core::Habit::connected_by_hand))
    return rendezvous().modify(queue_pair, given, mask);
  if (names_peer && !profile().allows(core::Habit::connected_by_hand))
    throw_error(EINVAL, "an iWARP adapter connects only through rdma_cm");
  queue_pair.modify(given, mask);
}

std::uint32_t NetworkDevice::propose_number() {
  answer_commands();
  return profile().is_roce() ? roce().propose_number() : Device::propose_number();
}

Rendezvous& NetworkDevice::rendezvous() {
  const std::scoped_lock lock{mutex_};
  if (!rendezvous_.empty() && !rendezvous_.back()->is_inherited()) return *rendezvous_.back();
  if (!profile().is_roce()) {
    return *rendezvous_.emplace_back(
        std::make_shared<IwarpRendezvous>(*this, settings_, options_.gid_address));
  }
  const auto roce = std::make_shared<RoceRendezvous>(*this, settings_, gids_);
  roce->take_datagrams_at(options_.gid_address);
  return *rendezvous_.emplace_back(roce);
}

}  // namespace iwarp::connect
