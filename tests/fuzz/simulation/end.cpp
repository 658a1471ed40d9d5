#include "tests/fuzz/simulation/end.hpp"

#include "tests/fuzz/property.hpp"

namespace iwarp::fuzz {
namespace {

using cm::Command;
using cm::Input;
using cm::State;

constexpr std::uint16_t kFirstInitiatorPort = 40000;

}  // namespace

End::End(Network& network, Choices& choices, const Setup& setup, const cm::ConnParam& offer)
    : network_{network},
      choices_{choices},
      node_{setup.settings},
      application_{setup.strict},
      initiator_port_{kFirstInitiatorPort} {
  handle(Input::bind);
  answer(Input::connect, offer);
}

End::End(Network& network, Choices& choices, const Setup& setup, std::uint16_t initiator_port)
    : network_{network},
      choices_{choices},
      node_{setup.settings},
      application_{setup.strict},
      initiator_port_{initiator_port} {
  open_tcp(kListeningPort, initiator_port);
  handle(Input::listen);
}

void End::open_tcp(std::uint16_t local_port, std::uint16_t remote_port) {
  tcp_.emplace(
      cm::TcpEndpoint::Setup{.local_port = local_port,
                             .remote_port = remote_port,
                             .initial_sequence = {choices_.among({0U, 0x7FFFFF00U, 0xFFFFFF00U})},
                             .mss = choices_.among<std::uint16_t>({1460, 536, 101}),
                             .patience = std::chrono::milliseconds{500}});
}

void End::answer(Input answer, const cm::ConnParam& offer) {
  if (answer != Input::reject) {
    attach();
    dialogue_ += "call ";
  }
  const cm::Step step = node_.handle(answer, offer, network_.now());
  require(step.row.has_value(), "a call at the right time is taken");
  apply(step);
}

void End::handle(Input input) {
  apply(input == Input::link_error ? node_.handle_link_error(ENETDOWN, network_.now())
                                   : node_.handle(input, network_.now()));
}

void End::attach() { channel_ = application_.attach(); }

void End::detach() {
  is_streaming_ = false;
  if (channel_) channel_->detach(channels::IwarpChannel::DetachMode::drop_queued);
}

bool End::receive(const cm::TcpSegment& segment) {
  if (!tcp_) return false;
  if (const auto input = tcp_->receive(segment, network_.now())) handle(*input);
  advance();
  return true;
}

void End::advance() {
  while (advance_once()) {
  }
  transmit_due();
  application_.audit();
}

std::optional<cm::Time> End::deadline() const {
  return cm::earliest(node_.deadline(), tcp_ ? tcp_->deadline() : std::nullopt);
}

bool End::advance_once() {
  const State state = node_.state();
  if (state == State::one_side_established) {
    handle(Input::ack_sent);
  } else if (state == State::close_wait || state == State::listener_destroyed) {
    handle(Input::disconnect);
  } else if (node_.deadline().value_or(cm::Time::max()) <= network_.now()) {
    handle(Input::timeout);
  } else {
    return is_streaming_ ? run_data_path() : tcp_ && (read_frame() || take_fin());
  }
  return true;
}

bool End::read_frame() {
  if (!node_.awaits_frame()) return false;
  std::array<std::byte, 1024> buffer;
  Bytes data = std::span{buffer}.first(read(buffer).size);
  if (data.empty()) return false;
  const cm::Step step = node_.handle_data(data, network_.now());
  tcp_->unread(data.size());
  apply(step);
  return true;
}

bool End::run_data_path() {
  using Ending = channels::IwarpChannel::Report::End;
  has_moved_bytes_ = false;
  const bool hung_up = tcp_->waiting_fin().has_value();
  const auto report = channel_->run(hung_up);
  if (report.peer_has_sent && node_.state() == State::accepting) handle(Input::rtr);
  if (report.end == Ending::terminated) {
    handle(Input::terminate);
  } else if (report.end == Ending::closed_locally) {
    handle(Input::disconnect);
  } else if (report.end == Ending::stream_ended || (report.deadline && tcp_->is_at_end())) {
    detach();
  }
  return report.more || has_moved_bytes_ || !is_streaming_;
}

bool End::take_fin() {
  if (!tcp_->waiting_fin()) return false;
  tcp_->discard_input();
  tcp_->take_fin();
  handle(Input::fin);
  return true;
}

End::Received End::read(MutableBytes buffer) {
  const auto most = choices_.among<std::size_t>({SIZE_MAX, SIZE_MAX, 1, 3, 19, 200});
  const std::size_t size = tcp_->read(buffer.first(std::min(buffer.size(), most)));
  has_moved_bytes_ |= size != 0;
  return {.size = size, .ended = tcp_->is_at_end()};
}

std::size_t End::write(std::span<const iovec> pieces) {
  const auto most = is_closing_ ? SIZE_MAX : choices_.among<std::size_t>({SIZE_MAX, 1, 30, 700});
  std::size_t taken = 0;
  for (const iovec& piece : pieces) {
    const std::size_t size = std::min(piece.iov_len, most - taken);
    tcp_->write({static_cast<const std::byte*>(piece.iov_base), size});
    taken += size;
  }
  has_moved_bytes_ = true;
  return taken;
}

void End::transmit_due() {
  while (const auto due = tcp_ ? tcp_->poll(network_.now()) : std::nullopt) {
    network_.send(due->segment);
  }
}

void End::apply(const cm::Step& step) {
  require(step.disposition != cm::Disposition::refused, "no input comes out of turn");
  states_.insert(step.to);
  for (const Command command : step.commands) execute(command);
  transmit_due();
  if (step.to == State::inited || step.to == State::closed) tcp_.reset();
  for (const cm::IwEvent event : step.iw_events) report(event);
}

void End::execute(Command command) {
  switch (command) {
    case Command::send_syn:
      transmit_due();
      open_tcp(++initiator_port_, kListeningPort);
      tcp_->send_syn();
      break;
    case Command::send_syn_ack: tcp_->send_syn(); break;
    case Command::send_ack: tcp_->send_ack(); break;
    case Command::send_frame: tcp_->write(node_.own_frame()->emit()); break;
    case Command::send_terminate: throw BrokenProperty{"two of our own ends agree on terms"};
    case Command::send_fin:
      is_closing_ = true;
      flush();
      tcp_->send_fin();
      break;
    case Command::send_rst: tcp_->send_rst(); break;
    case Command::start_stream:
      is_streaming_ = true;
      channel_->start(*this, opening());
      break;
    case Command::stop_stream: detach(); break;
  }
}

// As between two hosts, where neither end knows the other.
channels::IwarpChannel::Opening End::opening() const {
  if (application_.is_strict()) return {.mpa_parameters = node_.mpa_parameters()};
  return {.mpa_parameters = node_.mpa_parameters(),
          .peer = channels::Peer::unknown,
          .greets = node_.role() == cm::Role::initiator};
}

void End::report(cm::IwEvent event) {
  const bool has_ended = node_.end_status().outcome != Outcome::open;
  if (event == cm::IwEvent::connect_request) {
    dialogue_ += "request ";
  } else if (event == cm::IwEvent::connect_reply || event == cm::IwEvent::established) {
    dialogue_ += has_ended ? "failed " : "established ";
    if (has_ended) detach();
  } else if (event == cm::IwEvent::close) {
    dialogue_ += "ended ";
  }
}

void End::finish() {
  // No connection ever had its receives.
  if (!channel_) application_.queue_pair().modify({.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
  application_.audit();
  application_.require_all_complete();
}

}  // namespace iwarp::fuzz
