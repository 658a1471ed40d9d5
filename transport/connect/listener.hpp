// Accepts TCP connections and keeps them until the application takes their MPA requests.
// Any thread may call it. Its lock is taken after a connection's.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "transport/connect/connection.hpp"
#include "transport/connect/listener_name.hpp"
#include "transport/link/segment/segment_listener.hpp"

namespace iwarp::connect {

class Listener final : public progress::EventHandler,
                       public std::enable_shared_from_this<Listener> {
 public:
  // `socket` is bound. `on_request` is called, with the lock held, once for each request.
  static std::shared_ptr<Listener> start(const Settings& settings, link::Socket& socket,
                                         std::size_t backlog, std::function<void()> on_request,
                                         std::uint64_t node = trace::next_node_number());
  Listener(Settings settings, const Address& local, std::size_t backlog,
           std::function<void()> on_request, std::uint64_t node);

  const trace::TraceId& trace_id() const { return trace_id_; }
  const faults::Plan* plan() const { return settings_.link.faults.get(); }
  bool is_by_hand() const { return settings_.is_by_hand; }
  std::size_t requests_waiting() {
    const std::scoped_lock lock{mutex_};
    return requests_.size();
  }

  // The oldest request, or null. The caller must close() it in the end.
  std::shared_ptr<Connection> take_request();
  // Frees the port before it returns, and resets what was not taken.
  void close();

  void service(bool hung_up) override;
  void close_at_exit(bool /*is_final*/) override { close(); }

 private:
  void open(link::Socket& socket);
  bool accept_one(bool is_expected);
  bool has_too_many_half_open() const;
  bool recover_from(int error);
  void keep_spare();
  bool turn_one_away();
  void settle(Connection& connection, bool has_request);

  Settings settings_;
  trace::TraceId trace_id_;
  std::size_t backlog_;

  std::mutex mutex_;
  link::Socket socket_;
  std::optional<link::SegmentListener> segments_;  // takes the SYNs in place of the kernel
  std::optional<ListenerName> name_;
  Descriptor spare_;  // to turn a caller away with, when no other is left
  progress::Registration registration_;
  std::function<void()> on_request_;
  std::map<std::uint64_t, std::shared_ptr<Connection>> half_open_;  // by node number, so by age
  std::deque<std::shared_ptr<Connection>> requests_;
  bool paused_ = false;  // for a full backlog
};

}  // namespace iwarp::connect
