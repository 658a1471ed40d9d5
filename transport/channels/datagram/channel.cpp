#include "transport/channels/datagram/channel.hpp"

#include <algorithm>
#include <vector>

namespace iwarp::channels {
namespace {

// In a request, it asks for the queue pair's own Q_Key.
constexpr std::uint32_t kControlledQkey = 1U << 31;

class DatagramChannel final : public core::Channel,
                              public std::enable_shared_from_this<DatagramChannel> {
 public:
  DatagramChannel(core::QueuePair& queue_pair, std::shared_ptr<Router> router)
      : queue_pair_{queue_pair.shared_from_this()}, router_{std::move(router)} {}

  void transmit(std::size_t /*bytes*/) override {
    core::Requester& requester = queue_pair_->requester();
    while (!is_stopped_ && !requester.is_drained() && send(requester.oldest())) {
      requester.report_sent(requester.oldest() + 1);
      requester.report_delivered(requester.sent());
    }
  }

  void stop(core::Stop /*why*/) override {
    is_stopped_ = true;
    wake_receivers();
  }

  // For a receive that has been posted, and for an sink that has room again.
  void wake() override {
    wake_receivers();
    if (!waits_for_sink_.exchange(false)) return;
    progress::Scheduler& scheduler = queue_pair_->device().scheduler();
    scheduler.call_at(scheduler.now(), [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->queue_pair_->serve([&] { self->transmit(0); });
    });
  }

  // With the queue pair's lock held.
  bool deliver(const wire::Datagram& datagram, const progress::Waker* waker) {
    core::Responder& responder = queue_pair_->responder();
    if (responder.take_datagram(datagram, waker != nullptr ? this : nullptr)) return true;
    {
      const std::scoped_lock lock{receivers_mutex_};
      if (std::ranges::find(receivers_, *waker) == receivers_.end()) receivers_.push_back(*waker);
    }
    // Another thread may have posted to a shared queue meanwhile.
    return responder.take_datagram(datagram, this);
  }

 private:
  // False if it must wait, or has failed.
  bool send(std::uint64_t position);

  void wake_receivers() {
    const std::scoped_lock lock{receivers_mutex_};
    for (const progress::Waker& receiver : receivers_) receiver.wake();
    receivers_.clear();
  }

  std::shared_ptr<core::QueuePair> queue_pair_;
  std::shared_ptr<Router> router_;
  std::shared_ptr<Sink> sink_;  // of the last destination
  core::Destination last_destination_;
  bool is_stopped_ = false;
  std::atomic<bool> waits_for_sink_{false};
  Mutex receivers_mutex_;
  std::vector<progress::Waker> receivers_;  // that hold a datagram for this queue pair
};

bool DatagramChannel::send(std::uint64_t position) {
  core::Requester& requester = queue_pair_->requester();
  core::Context& context = queue_pair_->context();
  const core::PostedSend& posted = requester.at(position);
  const core::Destination& to = requester.destination(position);
  core::ResolvedList payload;
  if (!requester.gather(position, 0, posted.length, payload)) return false;

  wire::DatagramHeader header{
      .route = to.route,
      .destination = to.queue_pair,
      .source = context.number,
      .qkey = (to.qkey & kControlledQkey) != 0 ? context.attributes.qkey : to.qkey,
      .solicited = posted.request.solicited};
  if (posted.request.operation == Operation::send_with_immediate)
    header.immediate = posted.request.immediate;

  if (to.queue_pair != last_destination_.queue_pair || to.route != last_destination_.route)
    sink_.reset();
  last_destination_ = to;
  waits_for_sink_ = true;  // before the sink can wake it
  Sink::Result result = Sink::Result::closed;
  if (sink_) result = sink_->send(header, payload, weak_from_this());
  if (result == Sink::Result::closed) {
    sink_ = router_->sink_for(to);
    if (sink_) result = sink_->send(header, payload, weak_from_this());
  }
  if (result == Sink::Result::later) return false;
  waits_for_sink_ = false;
  if (result != Sink::Result::sent) context.allows(core::Habit::datagram_undeliverable);
  return true;
}

}  // namespace

void attach_datagram_channel(core::QueuePair& queue_pair, std::shared_ptr<Router> router) {
  queue_pair.attach(std::make_shared<DatagramChannel>(queue_pair, std::move(router)),
                    core::QueuePair::Connected::by_hand);
}

bool deliver_datagram(core::QueuePair& queue_pair, const wire::Datagram& datagram,
                      const progress::Waker* waker) {
  if (queue_pair.type() != IBV_QPT_UD || queue_pair.is_inherited()) return true;
  bool is_done = true;
  queue_pair.serve([&] {
    // A UD queue pair has no other kind.
    if (auto* channel = static_cast<DatagramChannel*>(queue_pair.channel())) {
      is_done = channel->deliver(datagram, waker);
    } else {
      queue_pair.context().allows(core::Habit::datagram_undeliverable);
    }
  });
  return is_done;
}

}  // namespace iwarp::channels
