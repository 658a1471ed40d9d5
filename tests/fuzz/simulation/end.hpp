// One end of a simulated connection. Its node, its TCP and its queue pair are the product's; this
// joins them as link::Link and connect::Connection do, but with no socket, thread or real clock.
#pragma once

#include <set>
#include <string>

#include "cm/node.hpp"
#include "cm/tcp_endpoint.hpp"
#include "tests/fuzz/application.hpp"
#include "tests/fuzz/simulation/network.hpp"

namespace iwarp::fuzz {

class End final : private link::ByteStream {
 public:
  static constexpr std::uint16_t kListeningPort = 7174;

  struct Setup {
    cm::Settings settings;
    bool strict = false;
  };

  // An initiator. Each of its attempts has a new port.
  End(Network& network, Choices& choices, const Setup& setup, const cm::ConnParam& offer);
  // A responder, for a SYN from that port.
  End(Network& network, Choices& choices, const Setup& setup, std::uint16_t initiator_port);

  const cm::Node& node() const { return node_; }
  Application& application() { return application_; }
  std::uint16_t initiator_port() const { return initiator_port_; }
  // What the application has asked for and been told, a word for each.
  const std::string& dialogue() const { return dialogue_; }
  const std::set<cm::State>& states() const { return states_; }

  // From the application.
  void answer(cm::Input answer, const cm::ConnParam& offer);
  void handle(cm::Input input);

  // False if it has no TCP connection, for which a host would send a reset.
  bool receive(const cm::TcpSegment& segment);
  // Does all that is due.
  void advance();
  std::optional<cm::Time> deadline() const;
  // Once the node is closed: checks that every request has completed.
  void finish();

 private:
  Received read(MutableBytes buffer) override;
  std::size_t write(std::span<const iovec> pieces) override;
  std::size_t segment_size() const override { return tcp_->segment_size(); }

  void open_tcp(std::uint16_t local_port, std::uint16_t remote_port);
  void attach();
  void detach();
  bool advance_once();
  bool read_frame();
  bool run_data_path();
  bool take_fin();
  void transmit_due();
  void apply(const cm::Step& step);
  void execute(cm::Command command);
  channels::IwarpChannel::Opening opening() const;
  void report(cm::IwEvent event);

  Network& network_;
  Choices& choices_;
  cm::Node node_;
  std::optional<cm::TcpEndpoint> tcp_;
  Application application_;
  std::uint16_t initiator_port_;
  std::shared_ptr<channels::IwarpChannel> channel_;
  bool is_streaming_ = false;
  bool is_closing_ = false;
  bool has_moved_bytes_ = false;
  std::string dialogue_;
  std::set<cm::State> states_{cm::State::unknown};
};

}  // namespace iwarp::fuzz
