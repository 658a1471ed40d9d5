#include "transport/link/link.hpp"

#include <array>

#include "trace/cm_events.hpp"
#include "transport/link/kernel_tcp.hpp"
#include "transport/link/segment/segment_tcp.hpp"
#include "transport/progress/clock.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::link {
namespace {

using cm::Command;
using cm::Input;
using cm::State;

using progress::now;

// The kernel keeps the real TIME_WAIT, so the node need not.
cm::Settings without_time_wait(cm::Settings settings) {
  settings.time_wait = {};
  return settings;
}

Address named_address(const Socket& socket, const Settings& settings) {
  Address local = socket.local();
  if (settings.mapped_port != 0) local.port = settings.mapped_port;
  return local;
}

std::unique_ptr<Tcp> make_tcp(Tcp::User& user, const Settings& settings, Socket socket) {
  const Keepalive keepalive{settings.longest_silence};
  if (settings.handshake == Handshake::kernel)
    return std::make_unique<KernelTcp>(user, std::move(socket), keepalive, settings.port_space);
  return std::make_unique<SegmentTcp>(user, std::move(socket), settings.cm.peer_timeout, keepalive);
}

}  // namespace

Link::Link(Owner& owner, const Settings& settings, Socket socket, const Address& remote,
           std::uint64_t node)
    : owner_{owner},
      node_{without_time_wait(settings.cm)},
      trace_id_{node, named_address(socket, settings), remote},
      tcp_{make_tcp(*this, settings, std::move(socket))},
      plan_{settings.faults},
      number_{plan_ ? plan_->number_next_connection() : 0},
      state_since_{now()} {}

Link::~Link() { trace::node_released(trace_id_, node_.state()); }

bool Link::connect(const cm::ConnParam& offer, const SocketOptions& options) {
  tcp_->open_actively(options);
  handle(Input::bind);
  return answer(Input::connect, offer);
}

void Link::take_accepted(const std::optional<cm::TcpSegment>& syn) {
  handle(Input::listen);
  tcp_->open_passively(syn);
}

bool Link::answer(Input answer, const cm::ConnParam& offer) {
  trace::offer(trace_id_, node_.state(), answer, offer);
  return apply(node_.handle(answer, offer, now()));
}

void Link::handle(Input input) { feed(input, Evidence::seen); }

void Link::stream_ended() {
  stop_stream();
  if (!tcp_->skip_to_end()) handle(Input::abort);
}

void Link::advance() {
  while (advance_once()) {
  }
}

std::optional<cm::Time> Link::deadline() const {
  const auto next = is_muted() ? node_deadline() : cm::earliest(node_deadline(), tcp_->deadline());
  return injector_ ? cm::earliest(next, injector_->deadline()) : next;
}

std::optional<cm::Time> Link::node_deadline() const {
  const auto deadline = node_.deadline();
  return deadline && injector_ ? *deadline + injector_->patience() : deadline;
}

bool Link::advance_once() {
  if (injector_ && injector_->act()) return true;
  // iWARP has no half-open connections, and a reset request has no owner but the link.
  if (node_.state() == State::close_wait || node_.state() == State::listener_destroyed) {
    return feed(Input::disconnect, Evidence::seen);
  }
  // A node has no deadline until it has had its SYN, whose answer is held back.
  const bool may_read = !is_muted() || node_.state() == State::listening;
  if (may_read && (read_frame() || tcp_->advance())) return true;
  const auto deadline = node_deadline();
  if (!deadline || now() < *deadline) return false;
  if (node_.end_status().outcome != Outcome::open && node_.state() != State::time_wait &&
      tcp_->is_draining()) {
    node_.restart_timer(now());
    return false;
  }
  return feed(Input::timeout, Evidence::seen);
}

bool Link::read_frame() {
  if (!node_.awaits_frame()) return false;
  ByteStream& stream = tcp_->stream();
  stream.flush();
  std::array<std::byte, 1024> buffer;
  Bytes data = std::span{buffer}.first(stream.read(buffer).size);
  if (data.empty()) return false;
  const cm::Step step = node_.handle_data(data, now());
  tcp_->unread(data);
  apply(step);
  return true;
}

bool Link::feed(Input input, Evidence evidence) {
  return apply(node_.handle(input, now()), evidence);
}

bool Link::feed_error(int error) { return apply(node_.handle_link_error(error, now())); }

bool Link::apply(const cm::Step& step, Evidence evidence) {
  trace::step(trace_id_, node_, step, evidence == Evidence::inferred);
  if (step.to != step.from) state_since_ = now();
  follow_plan();
  if (injector_) injector_->observe(step);
  if (step.cm_event == cm::CmEvent::mpa_connect) owner_.connected();
  for (const Command command : step.commands) execute(command);
  if (step.to != step.from) tcp_->follow(step);
  for (const cm::IwEvent event : step.iw_events) {
    if (!injector_ || !injector_->hides(event)) owner_.report(event);
  }
  return step.row.has_value();
}

void Link::execute(Command command) {
  if (injector_ && injector_->holds_back(command)) return;
  switch (command) {
    case Command::send_syn: tcp_->send_syn(); break;
    case Command::send_syn_ack: tcp_->send_syn_ack(); break;
    case Command::send_ack: tcp_->send_ack(); break;
    case Command::send_frame: tcp_->send_frame(node_.own_frame()->emit()); break;
    case Command::send_terminate:
      send_terminate(
          {.layer = wire::Violation::mpa, .code = static_cast<std::uint8_t>(*node_.disagreement())},
          0);
      break;
    case Command::send_fin: tcp_->send_fin(); break;
    case Command::send_rst: tcp_->send_rst(); break;
    case Command::start_stream:
      lent_ = injector_ ? &injector_->stand_before(tcp_->stream()) : &tcp_->stream();
      owner_.start_stream(*lent_, node_.mpa_parameters());
      break;
    case Command::stop_stream: stop_stream(); break;
  }
}

faults::Target Link::as_target() const {
  faults::Target target = owner_.queue_pair_as_target();
  target.ends.front() = {trace_id_.local, trace_id_.remote};
  return target;
}

Injector& Link::injector() {
  if (!injector_) injector_ = std::make_unique<Injector>(*this, plan_);
  return *injector_;
}

void Link::follow_plan() {
  if (!plan_ || plan_->is_empty()) return;
  if (plan_->has_outages()) injector();
  for (const faults::Fault* fault : plan_->for_connection(number_, as_target()))
    injector().adopt(*fault);
}

bool Link::take_fault(const faults::Fault& fault) {
  follow_plan();
  return node_.end_status().outcome == Outcome::open && fault.belongs_to_a_connection() &&
         fault.selection.has(as_target()) && fault.chooses(number_) && injector().adopt(fault);
}

void Link::stop_stream() {
  owner_.stop_stream();
  if (injector_) injector_->stream_stopped();
}

void Link::send_terminate(wire::Violation violation, std::uint64_t offset) {
  trace::terminate(trace_id_, trace::Direction::sent, violation.layer, violation.type,
                   violation.code, wire::describe(violation));
  tcp_->send_frame(wire::frame({.crc = node_.mpa_parameters().crc,
                                .markers = node_.mpa_parameters().send_markers,
                                .offset = offset},
                               wire::emit_terminate(violation)));
}

}  // namespace iwarp::link
