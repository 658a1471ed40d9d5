// The kernel's half of an rdma_cm_id. Everything but its events runs under the commands' lock.
#pragma once

#include <memory>
#include <mutex>

#include "transport/connect/listener.hpp"
#include "transport/connect/roce/call.hpp"
#include "transport/dropin/cm/id_events.hpp"
#include "transport/link/port_mapper.hpp"

namespace iwarp::dropin {

class CmId {
 public:
  CmId(std::uint32_t handle, std::uint64_t uid, std::shared_ptr<CmEvents> events, bool is_datagram);
  CmId(const CmId&) = delete;
  CmId& operator=(const CmId&) = delete;
  ~CmId();

  std::uint32_t handle() const { return handle_; }
  // The address of the program's rdma_cm_id. An id made for a request has none until it accepts.
  std::uint64_t uid() const { return uid_; }
  const trace::TraceId& trace_id() const { return trace_id_; }
  const CmEvents* events() const { return &events_->queue(); }
  bool is_datagram() const { return is_datagram_; }
  // As the program knows it. The trace id has TCP's port of an initiator.
  Address remote() const;
  // Empty for iWARP, and before the id has an address.
  std::optional<ib_user_path_rec> path() const;
  bool has_route() const { return stage_ >= Stage::route_resolved; }
  ib_uverbs_qp_attr attributes_for(ibv_qp_state state) const;
  // librdmacm waits for this many acknowledgements before it destroys or migrates the id.
  std::uint32_t events_reported = 0;
  bool has_reported_end = false;

  void set_option(std::uint32_t name, Bytes value);
  void bind(const Address& local);
  void resolve_address(const Address& local, Address remote);
  void resolve_route();
  void connect(const rdma_ucm_conn_param& parameters);
  void listen(std::uint32_t backlog);
  // Gives the listener's oldest request to `fresh`, and returns what the peer asked for.
  CmParameters hand_request_to(CmId& fresh);
  void accept(std::uint64_t uid, const rdma_ucm_conn_param& parameters);
  void reject(Bytes private_data);
  void disconnect();
  void join(const Address& group, std::uint32_t join_handle);
  // Its last event says that the device has been removed.
  void lose_device();
  void report(std::uint32_t type, int status = 0, const CmParameters& parameters = {});
  // Waiting events move along.
  void migrate(std::shared_ptr<CmEvents> events) { events_->migrate(std::move(events)); }

 private:
  enum class Stage : std::uint8_t {
    idle,
    bound,
    listening,
    address_resolved,
    route_resolved,
    initiator,
    responder
  };

  struct LockedCall : connect::RoceCall {
    using RoceCall::RoceCall;
    std::mutex mutex;  // taken after a connection's lock
  };

  void require(Stage stage) const;
  connect::Settings settings() const;
  Address take_port(Address local);
  void name_local_end();
  void connect_roce(const rdma_ucm_conn_param& parameters);
  void accept_roce(const rdma_ucm_conn_param& parameters);
  CmParameters receive_roce(const cm::MpaFrame& peer_frame);
  CmParameters parameters_of(const cm::Node& node);
  connect::Connection::Observer observer(std::uint32_t established_as);

  std::uint32_t handle_;
  std::uint64_t uid_;
  bool is_datagram_;
  std::shared_ptr<IdEvents> events_;
  bool has_lost_device_ = false;

  Stage stage_ = Stage::idle;
  trace::TraceId trace_id_{.node = trace::next_node_number()};
  link::SocketOptions options_;
  std::optional<std::uint8_t> ack_timeout_;
  link::Socket socket_;  // until a listener or a connection takes it
  std::shared_ptr<connect::Listener> listener_;
  std::shared_ptr<connect::Connection> connection_;
  std::shared_ptr<core::QueuePair> queue_pair_;  // for a placeholder's sake

  // For roce0.
  std::unique_ptr<LockedCall> call_;
  std::unique_ptr<link::MappedPort> port_;
};

}  // namespace iwarp::dropin
