#include "transport/device/adapter.hpp"

#include <atomic>

#include "transport/device/limits.hpp"
#include "transport/device/option_table.hpp"
#include "transport/link/segment/privileges.hpp"

namespace iwarp::device {

Adapter::Adapter(const Options& options, Outages::Observer on_outage) : options_{options} {
  validate(options);
  if (options.handshake == Handshake::segment) link::require_segment_privileges();
  link_settings_.handshake = options.handshake;
  cm::Settings& cm = link_settings_.cm;
  cm.mpa = {.revision = static_cast<std::uint8_t>(options.mpa_revision),
            .crc = options.crc,
            .markers = options.markers,
            .rtr = options.rtr,
            .max_ird = kMaxReadDepth};
  cm.peer_timeout = options.timeout;
  cm.answer_timeout = std::max<cm::Duration>(cm.answer_timeout, options.timeout);
  if (options.strict) cm.refusal_grace = {};

  link_settings_.longest_silence = options.silence;
  link_settings_.progress_threads = options.progress_threads;

  if (options.faults.empty()) return;
  const auto plan = link_settings_.faults = std::make_shared<faults::Plan>(options.faults);
  if (plan->has_outages()) outages_ = Outages::start(plan, std::move(on_outage));
}

Adapter::~Adapter() {
  if (outages_) outages_->stop();
}

std::uint32_t Adapter::next_queue_pair_number() {
  // 0 and 1 are InfiniBand's management queue pairs.
  constexpr std::uint32_t kFirst = 2;
  static std::atomic<std::uint32_t> made{0};
  return kFirst + made.fetch_add(1) % ((1U << 24) - kFirst);
}

}  // namespace iwarp::device
