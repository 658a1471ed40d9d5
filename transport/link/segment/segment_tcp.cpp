#include "transport/link/segment/segment_tcp.hpp"

#include "transport/link/segment/repair.hpp"
#include "transport/progress/clock.hpp"
#include "transport/system/random.hpp"

namespace iwarp::link {

using cm::Input;
using cm::State;

template <typename Action>
void SegmentTcp::attempt(Action action) {
  try {
    action();
  } catch (const std::system_error& error) {
    failure_ = error.code().value();
  }
}

void SegmentTcp::open_passively(const std::optional<cm::TcpSegment>& syn) {
  first_syn_ = syn;
  tos_ = socket_.tos();
  start_endpoint(position_of(socket_).sending + -1, route_mss(socket_));
}

void SegmentTcp::watch_socket() {
  attempt([this] {
    flow_ = user_.open_flow();
    user_.watch(socket_.fd());
  });
}

void SegmentTcp::start_endpoint(cm::SequenceNumber initial_sequence, std::uint16_t mss) {
  endpoint_.emplace(cm::TcpEndpoint::Setup{.local_port = user_.trace_id().local.port,
                                           .remote_port = user_.trace_id().remote.port,
                                           .initial_sequence = initial_sequence,
                                           .mss = mss,
                                           .patience = patience_});
}

// An initiator cannot hold its connection before it knows the peer's sequence numbers. Until the
// SYN-ACK it listens on its own port instead, and drops everything.
void SegmentTcp::guard_port(Socket bound) {
  if (const int error = attach_filter(bound.fd(), drop_everything())) {
    throw_error(error, "cannot filter a socket");
  }
  bound.set(SOL_SOCKET, SO_REUSEPORT, 1);  // for initiators that share a port
  bound.listen();
  replace_socket(std::move(bound));
}

void SegmentTcp::hold() {
  replace_socket(hold_connection(user_.trace_id().local, user_.trace_id().remote,
                                 {endpoint_->sent().first, endpoint_->received().first},
                                 endpoint_->peer_syn().usable_mss(), tos_));
}

void SegmentTcp::replace_socket(Socket socket) {
  user_.watch(-1);
  socket_ = std::move(socket);
  user_.watch(socket_.fd());
}

bool SegmentTcp::advance() {
  if (kernel_) return kernel_->advance();
  if (first_syn_) {
    endpoint_->receive(*std::exchange(first_syn_, std::nullopt), progress::now());
    return user_.feed(Input::syn, Evidence::seen);
  }
  if (failure_) return user_.feed_error(*failure_);
  if (!endpoint_) return false;

  const State state = user_.node().state();
  if (state == State::one_side_established) return user_.feed(Input::ack_sent, Evidence::seen);
  // In ACCEPTING the data path reads up to the FIN.
  if (state != State::accepting && endpoint_->waiting_fin()) return skip_to_end();
  transmit_due();
  return take_packet();
}

bool SegmentTcp::take_packet() {
  const std::optional<Packet> packet = flow_ ? flow_->take() : std::nullopt;
  if (!packet) return false;
  if (packet->error != 0) {
    take_error(*packet);
  } else if (const auto input = endpoint_->receive(packet->segment(), progress::now())) {
    user_.feed(*input, Evidence::seen);
  }
  return true;
}

// Once the peer has been reached, an ICMP error may be a passing one (RFC 1122 section 4.2.3.9).
void SegmentTcp::take_error(const Packet& packet) {
  const State state = user_.node().state();
  if (state != State::syn_sent && state != State::syn_rcvd) return;
  if (!endpoint_->is_in_flight(packet.quoted_sequence())) return;
  if (packet.error == ECONNREFUSED) {
    user_.feed(Input::rst, Evidence::seen);
  } else {
    user_.feed_error(packet.error == ENETUNREACH ? ENETUNREACH : EHOSTUNREACH);
  }
}

std::optional<cm::Time> SegmentTcp::deadline() const {
  if (kernel_) return kernel_->deadline();
  return endpoint_ && !failure_ ? endpoint_->deadline() : std::nullopt;
}

bool SegmentTcp::skip_to_end() {
  if (kernel_) return kernel_->skip_to_end();
  if (failure_) return user_.feed_error(*failure_);
  endpoint_->discard_input();
  if (!endpoint_->waiting_fin()) return false;
  endpoint_->take_fin();
  return user_.feed(Input::fin, Evidence::seen);
}

bool SegmentTcp::peer_has_hung_up() const {
  return kernel_ ? kernel_->peer_has_hung_up() : endpoint_ && endpoint_->waiting_fin();
}

ByteStream::Received SegmentTcp::read(MutableBytes buffer) {
  if (injected_faults.mutes()) return {};
  if (kernel_) return kernel_->stream().read(buffer);
  const std::size_t size = endpoint_->read(buffer);
  return {.size = size, .ended = endpoint_->is_at_end()};
}

// Messages wait for the kernel, which has congestion control. Only last words cannot.
std::size_t SegmentTcp::write(std::span<const iovec> pieces) {
  if (is_handed_over_) {
    return injected_faults.pass(pieces, [this](std::span<const iovec> passed) {
      return kernel_->stream().flush() ? kernel_->stream().write(passed) : 0;
    });
  }
  if (!is_closing_) return 0;
  std::size_t size = 0;
  for (const iovec& piece : pieces) {
    endpoint_->write({static_cast<const std::byte*>(piece.iov_base), piece.iov_len});
    size += piece.iov_len;
  }
  return size;
}

std::size_t SegmentTcp::segment_size() const {
  return is_handed_over_ ? kernel_->segment_size() : cm::TcpSegment::kSmallestMss;
}

void SegmentTcp::unread(Bytes bytes) { endpoint_->unread(bytes.size()); }

void SegmentTcp::send_syn() {
  const bool is_fallback = std::exchange(endpoint_, std::nullopt).has_value();
  attempt([&] {
    if (is_fallback) {
      guard_port(Socket::bound_to(user_.trace_id().local, {.shared_port = true}));
    } else if (!flow_) {
      guard_port(std::move(socket_));
      flow_ = user_.open_flow();
    }
    // Holding the connection for a moment finds its route, and clears its addresses for use.
    const std::uint16_t mss = route_mss(hold_connection(
        user_.trace_id().local, user_.trace_id().remote, {}, cm::TcpSegment::kSmallestMss, tos_));
    start_endpoint(unpredictable<cm::SequenceNumber>(), mss);
    endpoint_->send_syn();
    transmit_due();
  });
}

void SegmentTcp::send_syn_ack() {
  endpoint_->send_syn();
  transmit_due();
}

void SegmentTcp::send_ack() {
  if (kernel_) return;
  endpoint_->send_ack();
  transmit_due();
}

void SegmentTcp::send_frame(Bytes frame) {
  if (kernel_) {
    enqueue(frame);
    flush();
    return;
  }
  endpoint_->write(frame);
  transmit_due();
}

void SegmentTcp::send_fin() {
  if (kernel_) {
    move_backlog_to(kernel_->stream());
    kernel_->send_fin();
    return;
  }
  is_closing_ = true;
  flush();
  endpoint_->send_fin();
  transmit_due();
}

void SegmentTcp::send_rst() {
  if (kernel_) {
    kernel_->send_rst();
  } else if (endpoint_) {
    endpoint_->send_rst();
    transmit_due();
  }
}

void SegmentTcp::transmit_due() {
  const cm::Time now = progress::now();
  while (const auto due = endpoint_->poll(now)) transmit(due->kind, due->segment);
}

void SegmentTcp::transmit(cm::SegmentKind kind, const cm::TcpSegment& segment) {
  if (!flow_) return;
  for (unsigned copies = user_.copies_of(kind); copies > 0; --copies) flow_->send(segment, tos_);
}

void SegmentTcp::follow(const cm::Step& step) {
  if (kernel_) {
    kernel_->follow(step);
  } else if (step.to == State::one_side_established) {
    attempt([this] { hold(); });
  } else if (step.to == State::offloaded) {
    attempt([this] { hand_over(); });
  } else if (step.to == State::inited) {
    endpoint_.reset();
  } else if (step.to == State::closed) {
    // The node leaves these to a kernel that knows nothing of the connection.
    const bool peer_is_waiting = step.from != State::syn_sent && step.from != State::time_wait;
    if (peer_is_waiting && (step.input == Input::exit || step.input == Input::link_error))
      send_rst();
    release();
  }
}

// The peer does not pause for this. What it sends until the socket lets segments in is on the flow
// alone, and is passed on; the kernel discards whatever it then gets twice.
void SegmentTcp::hand_over() {
  std::deque<Packet> late = flow_->take_all();
  for (; !late.empty(); late.pop_front()) {
    if (late.front().error != 0) continue;
    if (late.front().segment().rst) break;
    endpoint_->receive(late.front().segment(), progress::now());
  }
  transmit_due();

  const Restoration restoration{socket_, *endpoint_, progress::now()};
  if (const auto& fin = endpoint_->waiting_fin()) flow_->pass_to_kernel(*fin);
  std::ranges::move(flow_->take_all(), std::back_inserter(late));
  pass_on(late);
  restoration.finish();

  kernel_.emplace(user_, std::move(socket_), keepalive_);
  is_handed_over_ = true;
  flow_->wake();  // the socket announces neither the bytes that it was given nor its room
  flow_.reset();
  endpoint_.reset();
}

void SegmentTcp::pass_on(const std::deque<Packet>& packets) {
  for (const Packet& packet : packets) {
    if (packet.error != 0) continue;
    const cm::TcpSegment segment = packet.segment();
    const bool kernel_has_it =
        segment.length() != 0 &&
        position_of(socket_).receiving - (segment.sequence + segment.length()) >= 0;
    if (!kernel_has_it) flow_->pass_to_kernel(segment);
  }
}

void SegmentTcp::release() {
  user_.watch(-1);
  flow_.reset();
  socket_ = Socket{};
  endpoint_.reset();
  first_syn_.reset();
  failure_.reset();
}

}  // namespace iwarp::link
