#include "transport/connect/roce/datagram_router.hpp"

namespace iwarp::connect {

std::shared_ptr<channels::Sink> DatagramRouter::sink_for(const core::Destination& destination) {
  auto [source, listener] = gids_->ends_of(destination.route);
  listener.port = port_of(destination.queue_pair);
  const std::scoped_lock lock{mutex_};
  try {
    if (!wire::is_multicast(destination.route.destination)) return sender_for(source, listener);
    auto& sender = multicast_senders_[source.ip];
    if (!sender) sender = std::make_shared<channels::MulticastSender>(source);
    return sender;
  } catch (const std::system_error& error) {
    trace::socket_error({.local = source}, "socket", error.code().value());
    return nullptr;
  }
}

std::shared_ptr<channels::Sink> DatagramRouter::sender_for(const Address& source,
                                                           const Address& listener) {
  const std::tuple key{source.ip, listener.ip, listener.port};
  const auto known = senders_.find(key);
  if (known != senders_.end() && !known->second->is_closed()) return known->second;
  const auto rendezvous = rendezvous_.lock();
  if (!rendezvous || rendezvous->is_absent(listener)) return nullptr;

  if (senders_.size() > senders_at_next_sweep_) {
    std::erase_if(senders_, [](const auto& entry) { return entry.second->is_closed(); });
    senders_at_next_sweep_ = 2 * senders_.size();
  }
  const auto sender = senders_[key] = std::make_shared<channels::DatagramSender>();
  // Not here, since a connection's lock comes before the queue pair's.
  progress::engine_scheduler().call_at(progress::now(), [rendezvous, sender, source, listener] {
    rendezvous->send_datagrams(sender, source, listener);
  });
  return sender;
}

}  // namespace iwarp::connect
