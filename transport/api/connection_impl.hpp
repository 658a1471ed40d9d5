// What a ConnectRequest and a Connection share: it opens a connection, and keeps its events until
// the program takes them. Any thread may call it.
#pragma once

#include <memory>
#include <mutex>

#include "iwarp/connection.hpp"
#include "transport/api/monitor.hpp"
#include "transport/api/roce_end.hpp"
#include "transport/connect/connection.hpp"

namespace iwarp::api {

// For the connections and listeners of a device that the API has made.
connect::Settings settings_of(core::Device& device);

class ConnectionImpl : public std::enable_shared_from_this<ConnectionImpl> {
 public:
  ConnectionImpl(const std::shared_ptr<core::Device>& device,
                 std::shared_ptr<connect::Connection> connection);
  ConnectionImpl(const ConnectionImpl&) = delete;
  ConnectionImpl& operator=(const ConnectionImpl&) = delete;
  ~ConnectionImpl() { connection_->close(); }

  // For a connection that a listener has given.
  void read_request();

  // These throw if the parameters or the queue pair are unfit.
  void start_connect(core::QueuePair& queue_pair, const ConnectParameters& parameters);
  void start_accept(core::QueuePair& queue_pair, const ConnectParameters& parameters);
  void reject(Bytes data);

  void disconnect();
  // Disconnects, with no further event.
  void close();

  std::optional<ConnectionEvent> next_event(std::chrono::milliseconds timeout);
  // Takes that event. Throws ConnectError.
  void wait_until_established();
  Outcome wait_until_ended(std::chrono::milliseconds timeout);
  int descriptor() { return monitor_.descriptor().get(); }

  Address local() const { return connection_->trace_id().local; }
  Address remote() const { return connection_->trace_id().remote; }
  Bytes private_data();
  void* context() const { return context_; }

 private:
  void adopt(core::QueuePair& queue_pair, void* context);
  connect::Connection::Observer observer();
  void on_event(const connect::ConnectionEvent& event);
  void keep_private_data(const cm::MpaFrame& frame);
  void finish_roce_connect();
  void record_established();
  void record_end(Outcome outcome, std::string reason);
  std::string describe(const cm::EndStatus& end_status) const;
  // With the monitor's lock held.
  bool has_ended() const { return outcome_ != Outcome::open; }
  bool has_event() const { return established_is_due_ || ended_is_due_; }

  std::unique_ptr<RoceEnd> roce_;  // null for iWARP
  std::shared_ptr<connect::Connection> connection_;
  std::weak_ptr<core::QueuePair> queue_pair_;
  void* context_ = nullptr;
  // Keeps finish_roce_connect() whole. Taken before any other lock.
  std::mutex finishing_;
  bool is_closed_ = false;

  Monitor monitor_;
  std::vector<std::byte> private_data_;
  bool was_established_ = false;
  Outcome outcome_ = Outcome::open;
  std::string reason_;
  bool established_is_due_ = false;
  bool ended_is_due_ = false;
};

}  // namespace iwarp::api
