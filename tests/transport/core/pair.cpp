#include "tests/transport/core/pair.hpp"

#include "transport/channels/iwarp/channel.hpp"
#include "transport/channels/loopback/channel.hpp"
#include "transport/core/queues/verbs_values.hpp"

std::ostream& iwarp::operator<<(std::ostream& stream, Status status) {
  return stream << core::kStatuses.at(static_cast<std::size_t>(status)).name;
}

namespace iwarp::test {

using channels::IwarpChannel;

std::string name_of(const testing::TestParamInfo<ChannelKind>& kind) {
  constexpr std::array kNames{"Loopback", "Iwarp", "IwarpAfterGreeting", "SharedMemory",
                              "MovingToSharedMemory"};
  return kNames.at(static_cast<std::size_t>(kind.param));
}

Side::Side(const Shape& shape, bool strict)
    : rnr_retry{shape.rnr_retry},
      domain{std::make_shared<core::Domain>(
          std::make_shared<core::Device>(core::profile_for(strict), clock))},
      memory(shape.memory),
      region{std::in_place, domain,
             core::Registration{memory, reinterpret_cast<std::uintptr_t>(memory.data()),
                                Access{true, true, true, true}, true}},
      sends{std::make_shared<core::CompletionQueue>(shape.completions)},
      receives{std::make_shared<core::CompletionQueue>(shape.completions)},
      queue_pair{core::QueuePair::create(
          {.domain = domain,
           .send_completions = sends,
           .receive_completions = receives,
           .sizes = {shape.depth, shape.depth, 2, 2, 64},
           .on_event = [this](ibv_event_type event) { events.push_back(event); }})} {}

Slice Side::slice(std::size_t offset, std::size_t length) const {
  return {remote(offset).address, static_cast<std::uint32_t>(length), remote().stag};
}

RemoteAddress Side::remote(std::size_t offset) const {
  return {region->registration().address + offset, region->stag()};
}

void Side::store(std::size_t offset, Bytes bytes) {
  std::ranges::copy(bytes, memory.data() + offset);
}

Buffer Side::load(std::size_t offset, std::size_t length) const {
  return copy_of(Bytes{memory}.subspan(offset, length));
}

void Side::post(SendRequest request, const Slice& local) const {
  request.local = {&local, 1};
  queue_pair->post(request);
  queue_pair->transmit();
}

void Side::post_receive(std::uint64_t id, const Slice& local) const {
  queue_pair->post(ReceiveRequest{id, {&local, 1}});
}

void Side::move_to(ibv_qp_state state) const {
  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT) mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
  if (state == IBV_QPS_RTR) {
    mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  }
  if (state == IBV_QPS_RTS && this->state() == IBV_QPS_RTR) {
    mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
            IBV_QP_MAX_QP_RD_ATOMIC;
  }
  if (state == IBV_QPS_SQD) mask |= IBV_QP_EN_SQD_ASYNC_NOTIFY;
  queue_pair->modify({.qp_state = state,
                      .path_mtu = IBV_MTU_1024,
                      .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
                                         IBV_ACCESS_REMOTE_ATOMIC,
                      .en_sqd_async_notify = 1,
                      .min_rnr_timer = 12,
                      .port_num = 1,
                      .timeout = 18,
                      .retry_cnt = 1,
                      .rnr_retry = rnr_retry},
                     mask);
}

std::vector<Completion> Side::take(core::CompletionQueue& queue) {
  std::vector<Completion> completions;
  queue.arm(false);  // or it would be taken for a spinner, and yield the core
  queue.poll(SIZE_MAX, [&](const Completion& completion) { completions.push_back(completion); });
  return completions;
}

// A socket and its connection.
class Pair::StreamEnd final : public link::ByteStream {
 public:
  StreamEnd(Side& side, std::size_t room)
      : side_{side},
        room_{room},
        channel_{IwarpChannel::attach(*side.queue_pair, core::QueuePair::Connected::by_hand)} {}

  void start(StreamEnd& peer, cm::Role role, channels::Peer known_as, bool shares) {
    peer_ = &peer;
    channel_->start(*this, {.mpa_parameters = {.role = role,
                                               .crc = true,
                                               .rtr = cm::Rtr::write,
                                               .ird = 4,
                                               .ord = 4,
                                               .ird_negotiated = true},
                            .peer = known_as,
                            .greets = role == cm::Role::initiator,
                            .allows_shared_memory = shares});
  }

  bool uses_shared_memory() const { return channel_->uses_shared_memory(); }

  // True if anything moved.
  bool run() {
    if (side_.is_stopped || has_closed_) return false;
    has_moved_ = false;
    if (!channel_) {
      has_moved_ = !inbox_.empty();
      inbox_.clear();
      has_closed_ = flush();
      return has_moved_ || has_closed_;
    }
    const IwarpChannel::Report report = channel_->run(peer_->has_closed_);
    if (report.end != IwarpChannel::Report::End::none)
      std::exchange(channel_, nullptr)->detach(IwarpChannel::DetachMode::keep_queued);
    return has_moved_ || report.more || !channel_;
  }

  void kill_if_of(const Side& side) { has_closed_ |= &side == &side_; }

  Received read(MutableBytes buffer) override {
    const std::size_t size = std::min(buffer.size(), inbox_.size());
    std::copy_n(inbox_.begin(), size, buffer.begin());
    inbox_.erase(inbox_.begin(), inbox_.begin() + static_cast<std::ptrdiff_t>(size));
    has_moved_ |= size != 0;
    return {size, inbox_.empty() && peer_->has_closed_};
  }

  std::size_t write(std::span<const iovec> pieces) override {
    if (has_closed_) return 0;
    Buffer& out = peer_->inbox_;
    if (peer_->has_closed_) out.clear();
    const std::size_t before = out.size();
    for (const iovec& piece : pieces) {
      const auto* begin = static_cast<const std::byte*>(piece.iov_base);
      out.insert(out.end(), begin, begin + std::min(piece.iov_len, room_ - out.size()));
    }
    has_moved_ |= out.size() != before;
    return out.size() - before;
  }

  std::size_t segment_size() const override { return 1460; }

 private:
  Side& side_;
  std::size_t room_;
  std::shared_ptr<IwarpChannel> channel_;
  StreamEnd* peer_ = nullptr;
  Buffer inbox_;
  bool has_moved_ = false;
  bool has_closed_ = false;
};

Pair::Pair(ChannelKind kind, const Shape& shape) : a{shape}, b{shape} {
  for (const Side* side : {&a, &b}) {
    for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) side->move_to(state);
  }
  if (kind == ChannelKind::loopback) {
    channels::connect_by_loopback(*a.queue_pair, *b.queue_pair);
    return;
  }
  for (Side* side : {&a, &b})
    ends_.push_back(std::make_unique<StreamEnd>(*side, shape.stream_room));
  const auto peer =
      kind == ChannelKind::iwarp_after_greeting ? channels::Peer::unknown : channels::Peer::ours;
  const bool shares = kind >= ChannelKind::shared_memory;
  ends_[1]->start(*ends_[0], cm::Role::responder, peer, shares);
  ends_[0]->start(*ends_[1], cm::Role::initiator, peer, shares);
  if (kind == ChannelKind::shared_memory) move_to_shared_memory();
}

void Pair::move_to_shared_memory() {
  for (int writes = 0; !ends_[0]->uses_shared_memory() || !ends_[1]->uses_shared_memory();) {
    if (++writes == 10) throw std::runtime_error{"the requests stay on the stream"};
    a.post({.operation = Operation::write});
    settle();
    a.take_sends();
  }
}

// The channels use the streams until they are stopped.
Pair::~Pair() {
  a.queue_pair->destroy();
  b.queue_pair->destroy();
}

void Pair::settle() {
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (const auto& end : ends_) has_moved |= end->run();
    for (Side* side : {&a, &b}) has_moved |= !side->is_stopped && side->clock.run_due();
  }
}

void Pair::pass(progress::Duration time) {
  settle();
  a.clock.advance(time);
  b.clock.advance(time);
  settle();
}

void Pair::kill(Side& side) {
  for (const auto& end : ends_) end->kill_if_of(side);
  side.queue_pair->destroy();
}

}  // namespace iwarp::test
