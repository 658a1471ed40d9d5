// -Wextra warns of a field that is left out and has no default. Naming two fields of each public
// struct in turn leaves out every one.
#include "iwarp/iwarp.hpp"
#include "iwarp/rds.hpp"

namespace {

template <typename Struct>
void use(const Struct& /*first*/, const Struct& /*second*/) {}

[[maybe_unused]] void initialise() {
  using namespace iwarp;
  use(Access{.local_write = true}, {.remote_read = true});
  use(Address{.port = 1}, {.scope = 1});
  use(Completion{.id = 1}, {.length = 1});
  use(ConnectionEvent{.outcome = Outcome::closed}, {.reason = "reason"});
  use(ConnectParameters{.ird = 1}, {.ord = 1});
  use(Options{.strict = true}, {.crc = false});
  use(QueuePairCounters{.sends = 1}, {.writes = 1});
  use(QueueSizes{.sends = 1}, {.receives = 1});
  use(ReceiveRequest{.id = 1}, {.local = {}});
  use(RemoteAddress{.address = 1}, {.stag = Stag{1}});
  use(RtrTypes{.send = true}, {.write = true});
  use(SendRequest{.id = 1}, {.signaled = false});
  use(Slice{.address = 1}, {.length = 1});

  using rds::Snapshot;
  use(rds::Endpoint{.node = {}}, {.port = 1});
  use(rds::InDoubt{.to = {}}, {.message = {}});
  use(rds::NodeOptions{.send_depth = 8}, {.receive_depth = 8});
  use(rds::Received{.from = {}}, {.size = 1});
  use(rds::SocketOptions{.send_buffer = 1}, {.receive_buffer = 1});
  use(Snapshot{.node = {}}, {.device = "device"});
  use(Snapshot::Connection{.next_tx = 1}, {.next_rx = 1});
  use(Snapshot::Counter{.name = "name"}, {.value = 1});
  use(Snapshot::Message{.sequence = 1}, {.size = 1});
  use(Snapshot::Port{.port = 1}, {.congested = true});
}

}  // namespace
