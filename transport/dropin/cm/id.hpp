// The kernel's half of an rdma_cm_id. Everything but its events runs under the commands' lock.
#pragma once

#include <netinet/in.h>  // ahead of the kernel's header, which then leaves its types alone
#include <rdma/rdma_user_cm.h>

#include <memory>
#include <mutex>

#include "transport/connect/listener.hpp"
#include "transport/dropin/event_queue.hpp"

namespace iwarp::dropin {

struct CmEvent {
  std::uint32_t handle = 0;  // of the id; for a connect request, of the listener
  std::uint32_t type = 0;
  int status = 0;
  rdma_ucm_conn_param parameters{};
};
using CmEvents = EventQueue<CmEvent>;

class CmId {
 public:
  CmId(std::uint32_t handle, std::uint64_t uid, std::shared_ptr<CmEvents> events)
      : handle_{handle}, uid_{uid}, events_{std::move(events)} {}
  CmId(const CmId&) = delete;
  CmId& operator=(const CmId&) = delete;
  ~CmId();

  std::uint32_t handle() const { return handle_; }
  // The address of the program's rdma_cm_id. An id made for a request has none until it accepts.
  std::uint64_t uid() const { return uid_; }
  const trace::Subject& subject() const { return subject_; }
  const CmEvents* events() const { return events_.get(); }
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
  rdma_ucm_conn_param hand_request_to(CmId& fresh);
  void accept(std::uint64_t uid, const rdma_ucm_conn_param& parameters);
  void reject(Bytes private_data);
  void disconnect();
  // Its last event says that the device has been removed.
  void lose_device();
  void report(std::uint32_t type, int status = 0, const rdma_ucm_conn_param& parameters = {});
  // Waiting events move along.
  void migrate(std::shared_ptr<CmEvents> events);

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

  void require(Stage stage) const;
  connect::Connection::Observer observer(std::uint32_t established_as);

  std::uint32_t handle_;
  std::uint64_t uid_;
  std::mutex events_mutex_;  // taken after a connection's or a listener's lock
  std::shared_ptr<CmEvents> events_;
  bool has_lost_device_ = false;

  Stage stage_ = Stage::idle;
  trace::Subject subject_{.node = trace::next_node_number()};
  link::SocketOptions options_;
  std::optional<std::uint8_t> ack_timeout_;
  link::Socket socket_;  // until a listener or a connection takes it
  std::shared_ptr<connect::Listener> listener_;
  std::shared_ptr<connect::Connection> connection_;
  std::shared_ptr<core::QueuePair> queue_pair_;  // for a placeholder's sake
};

}  // namespace iwarp::dropin
