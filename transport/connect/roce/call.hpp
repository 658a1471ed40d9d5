// rdma_cm on roce0. As on InfiniBand, its connection only tells each side the other's queue pair,
// PSN and retry counts. The queue pairs are then connected by hand, with the attributes from here.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <vector>

#include "cm/mpa_negotiation.hpp"
#include "trace/trace_id.hpp"
#include "transport/connect/network_device.hpp"

namespace iwarp::connect {

// What InfiniBand's REQ and REP hold besides the program's private data. It follows that.
struct CallMessage {
  std::uint32_t queue_pair = 0;
  std::uint32_t psn = 0;
  std::uint32_t qkey = 0;
  std::uint16_t port = 0;  // the sender's, in rdma_cm's space
  std::uint8_t responder_resources = 0;
  std::uint8_t initiator_depth = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry_count = 0;  // for the peer's queue pair
  std::uint8_t flow_control = 0;
  std::uint8_t srq = 0;

  static constexpr std::size_t kSize = 20;
  void append_to(std::vector<std::byte>& private_data) const;
  // Takes it off the end. What is too short reads as zeros, which name no queue pair.
  static CallMessage take_from(Bytes& private_data);

  bool operator==(const CallMessage&) const = default;
};

class RoceCall {
 public:
  enum class Step : std::uint8_t { request, reply, reject };
  static constexpr std::uint32_t kDatagramQkey = 0x01234567;  // RDMA_UDP_QKEY

  RoceCall(NetworkDevice& device, bool is_datagram);

  bool is_datagram() const { return is_datagram_; }
  link::PortSpace port_space() const;
  // For its connections and its listener.
  Settings settings() const;
  // How much private data an adapter carries, and always shows.
  std::size_t private_data_size(Step step) const;

  // Throws if the private data is too long. A reject has no message.
  cm::ConnParam offer(Step step, Bytes private_data, const CallMessage& message,
                      const trace::TraceId& trace_id);
  // Returns the program's part of the private data.
  Bytes receive(const cm::MpaFrame& peer_frame);
  const std::optional<CallMessage>& peer() const { return peer_; }

  ibv_ah_attr address(const trace::TraceId& ends, std::uint8_t tos) const;
  struct Change {
    ibv_qp_attr attributes;
    int mask;
  };
  // What takes the queue pair to that state.
  Change change_to(ibv_qp_state state, const trace::TraceId& ends, std::uint8_t tos,
                   std::optional<std::uint8_t> ack_timeout) const;

 private:
  NetworkDevice* device_;
  bool is_datagram_;
  std::uint32_t psn_;
  std::uint8_t retry_count_ = 0;  // the initiator's, for both
  std::optional<CallMessage> peer_;
};

// A queue pair that nobody can post to, for a connection that carries no data. It lasts as long as
// it is held.
std::shared_ptr<core::QueuePair> make_placeholder(const std::shared_ptr<core::Device>& device);

}  // namespace iwarp::connect
