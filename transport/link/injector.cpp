#include "transport/link/injector.hpp"

#include <algorithm>
#include <utility>

#include "trace/cm_events.hpp"
#include "transport/link/link.hpp"
#include "transport/progress/clock.hpp"

namespace iwarp::link {
namespace {

using faults::Action;
using faults::Fault;

// With equal time limits, it is the peer of a silent side that is to give up first.
constexpr std::chrono::milliseconds kSilencePatience{500};

bool is_counted(const Fault* fault) {
  return std::holds_alternative<faults::AfterMessages>(fault->trigger) ||
         std::holds_alternative<faults::AfterBytes>(fault->trigger);
}

// Moves those that match from `faults` to the result.
template <typename Matches>
std::vector<const Fault*> extract(std::vector<const Fault*>& faults, Matches matches) {
  const auto matching = std::ranges::stable_partition(faults, std::not_fn(matches));
  std::vector<const Fault*> extracted{matching.begin(), matching.end()};
  faults.erase(matching.begin(), matching.end());
  return extracted;
}

}  // namespace

Injector::Injector(Link& link, std::shared_ptr<faults::Plan> plan)
    : link_{link},
      plan_{std::move(plan)},
      outages_seen_{plan_->outage().count() - (plan_->outage().cause() != nullptr ? 1 : 0)} {}

cm::State Injector::state() const { return link_.node().state(); }

bool Injector::adopt(const Fault& fault) {
  if (std::ranges::find(adopted_, &fault) != adopted_.end()) return true;
  if (!can_take(fault)) return false;
  if (fault.is_for_now()) {
    trigger(fault);
  } else {
    adopted_.push_back(&fault);
    waiting_.push_back(&fault);
  }
  return true;
}

// Where the FPDUs are is known only to a FaultyStream that has seen the stream from its start.
bool Injector::can_take(const Fault& fault) const {
  const bool needs_fpdu = fault.action == Action::bad_crc || fault.action == Action::terminate;
  if (needs_fpdu && fault.is_for_now() && state() != cm::State::offloaded) return false;
  if (link_.lent_ == nullptr) return true;
  if (is_counted(&fault)) return false;
  if (fault.action == Action::bad_crc) return !link_.uses_shared_memory();
  return stream_ || fault.action != Action::terminate ||
         !link_.node().mpa_parameters().send_markers;
}

cm::Time Injector::time_of(const Fault& timed) const {
  return std::max(established_at_, timed.added_at) +
         std::get<faults::AfterTime>(timed.trigger).time;
}

void Injector::record(const Fault& fault) const {
  trace::fault(link_.trace_id(), fault.spec.c_str(), name_of(fault.action));
}

void Injector::observe(const cm::Step& step) {
  if (step.to == step.from) return;
  if (step.to == cm::State::closed) {
    if (std::exchange(muted_, false) && !stream_) mute_stream(false);
    muted_until_.reset();
    held_.clear();
  }
  if (step.to == cm::State::offloaded) established_at_ = progress::now();
  for (const Fault* fault : extract(waiting_, [&](const Fault* candidate) {
         const auto* state = std::get_if<cm::State>(&candidate->trigger);
         return state != nullptr && *state == step.to;
       })) {
    trigger(*fault);
  }
}

// Muting cannot wait for act(), by when the step's commands would have gone out.
void Injector::trigger(const Fault& fault) {
  if (fault.action == Action::delay || fault.action == Action::silence) {
    record(fault);
    const cm::Time now = progress::now();
    mute(fault.duration ? std::optional{now + *fault.duration} : std::nullopt);
  } else if (fault.hits_the_device()) {
    mute(std::nullopt);
    plan_->outage().ask_for(fault);
  } else {
    due_.push_back(&fault);
  }
}

void Injector::mute(std::optional<cm::Time> until) {
  if (!muted_ || !until || (muted_until_ && *until > *muted_until_)) muted_until_ = until;
  muted_ = true;
  mute_stream(true);
}

void Injector::mute_stream(bool muted) {
  if (stream_) return stream_->set_muted(muted);
  if (link_.lent_ == nullptr) return;
  link_.lent_->injected_faults.set_muted(muted);
  if (!muted) link_.owner_.waker()();
}

void Injector::unmute() {
  muted_ = false;
  muted_until_.reset();
  // The reply goes ahead of the data, and the FIN behind it.
  const auto held = std::exchange(held_, {});
  const auto fin = std::ranges::find(held, cm::Command::send_fin);
  std::for_each(held.begin(), fin, [this](cm::Command command) { link_.execute(command); });
  mute_stream(false);
  if (stream_) stream_->flow();
  std::for_each(fin, held.end(), [this](cm::Command command) { link_.execute(command); });
}

bool Injector::holds_back(cm::Command command) {
  if (!muted_ || command == cm::Command::start_stream || command == cm::Command::stop_stream ||
      command == cm::Command::send_rst) {
    return false;
  }
  held_.push_back(command);
  return true;
}

bool Injector::hides(cm::IwEvent event) const {
  return event == cm::IwEvent::connect_request &&
         std::ranges::count(due_, Action::reject, &Fault::action) > 0;
}

ByteStream& Injector::stand_before(ByteStream& tcp) {
  if (!muted_ && waiting_.empty() && due_.empty()) return tcp;
  stream_.emplace(tcp, link_.node().mpa_parameters(), extract(waiting_, is_counted),
                  link_.owner_.waker());
  stream_->set_muted(muted_);
  return *stream_;
}

void Injector::stream_stopped() {
  if (stream_) stream_->close();
}

unsigned Injector::copies_of(faults::Segment segment) {
  for (const Fault* fault : waiting_) {
    const auto* kind = std::get_if<faults::Segment>(&fault->trigger);
    if (kind == nullptr || *kind != segment ||
        std::cmp_greater_equal(std::ranges::count(segment_faults_, fault), fault->times)) {
      continue;
    }
    segment_faults_.push_back(fault);
    record(*fault);
    return fault->action == Action::drop ? 0 : 2;
  }
  return 1;
}

void Injector::collect_due(cm::Time now) {
  for (const Fault* fault : extract(waiting_, [&](const Fault* candidate) {
         return std::holds_alternative<faults::AfterTime>(candidate->trigger) &&
                state() == cm::State::offloaded && time_of(*candidate) <= now;
       })) {
    trigger(*fault);
  }
  if (!stream_) return;
  for (const Fault* fault : stream_->take_due()) trigger(*fault);
}

bool Injector::act() {
  if (state() == cm::State::closed) return false;
  if (follow_outage()) return true;
  const cm::Time now = progress::now();
  collect_due(now);
  // Injecting makes steps, which may add to the list.
  for (std::size_t index = 0; index < due_.size(); ++index) {
    if (!inject(*due_[index])) continue;
    due_.erase(due_.begin() + static_cast<std::ptrdiff_t>(index));
    return true;
  }
  if (muted_until_ && *muted_until_ <= now) {
    unmute();
    return true;
  }
  if (stream_) stream_->flow();
  return false;
}

bool Injector::follow_outage() {
  const faults::Outage& outage = plan_->outage();
  if (outage.count() == outages_seen_) return false;
  const Fault& fault = *outage.latest();
  return tear_down(fault, fault.action == Action::remove ? ENODEV : ENETDOWN);
}

bool Injector::inject(const Fault& fault) {
  switch (fault.action) {
    case Action::reject: return reject(fault);
    case Action::close: return close(fault);
    case Action::reset: return tear_down(fault, ECONNRESET);
    case Action::terminate: terminate(fault); return true;
    default:
      record(fault);
      stream_ ? stream_->spoil_next_crc() : link_.lent_->injected_faults.spoil_next_crc();
      return true;
  }
}

// An initiator is given the reject that its peer has not sent.
bool Injector::reject(const Fault& fault) {
  if (state() != cm::State::mpareq_rcvd && state() != cm::State::mpareq_sent) return false;
  record(fault);
  if (state() == cm::State::mpareq_rcvd) return link_.answer(cm::Input::reject, {});
  cm::MpaFrame frame = *link_.node().own_frame();
  frame.kind = cm::MpaFrame::Kind::reject;
  frame.private_data.clear();
  const std::vector<std::byte> bytes = frame.emit();
  Bytes data = bytes;
  link_.apply(link_.node_.handle_data(data, progress::now()));
  return true;
}

bool Injector::close(const Fault& fault) {
  using enum cm::State;
  const cm::State now_in = state();
  if (now_in == inited || now_in == syn_sent || now_in == listening || now_in == syn_rcvd) {
    return false;
  }
  record(fault);
  if (now_in == offloaded && stream_) {
    link_.stop_stream();
    stream_->cut_off();
  }
  const bool is_opening = now_in != offloaded && link_.node().end_status().outcome == Outcome::open;
  link_.handle(is_opening ? cm::Input::hang_up : cm::Input::disconnect);
  return true;
}

bool Injector::tear_down(const Fault& fault, int error) {
  using enum cm::State;
  if (state() == unknown || state() == inited || state() == listening) return false;
  record(fault);
  link_.stop_stream();
  if (stream_) stream_->cut_off();
  if (state() != listener_destroyed) {
    trace::reset_sent(link_.trace_id(), state());
    link_.execute(cm::Command::send_rst);
  }
  if (!link_.feed_error(error)) link_.handle(cm::Input::abort);
  return true;
}

void Injector::terminate(const Fault& fault) {
  if (state() != cm::State::offloaded) return;
  record(fault);
  link_.stop_stream();
  link_.send_terminate(fault.violation, stream_ ? stream_->cut_off().offset : 0);
  link_.handle(cm::Input::terminate);
}

std::optional<cm::Time> Injector::deadline() const {
  std::optional<cm::Time> next = muted_until_;
  if (state() != cm::State::offloaded) return next;
  for (const Fault* fault : waiting_) {
    if (std::holds_alternative<faults::AfterTime>(fault->trigger))
      next = cm::earliest(next, time_of(*fault));
  }
  return next;
}

cm::Duration Injector::patience() const {
  return muted_ && !muted_until_ ? kSilencePatience : cm::Duration{};
}

}  // namespace iwarp::link
