// Prints what the installed headers compile into a program: sizes, fields and enumerators.
#include <boost/core/demangle.hpp>
#include <boost/pfr/core.hpp>
#include <iostream>
#include <type_traits>
#include <typeinfo>

#include "iwarp/iwarp.hpp"
#include "iwarp/rds.hpp"

namespace {

template <typename Type>
std::string name_of() {
  return boost::core::demangle(typeid(Type).name());
}

// One line for each type, so that a field which fills a gap changes it too.
template <typename Type>
void print_layout() {
  std::cout << name_of<Type>() << " takes " << sizeof(Type);
  if constexpr (std::is_aggregate_v<Type>) {
    const Type whole{};
    boost::pfr::for_each_field(whole, [&whole](const auto& field) {
      std::cout << "; "
                << reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&whole)
                << ' ' << name_of<decltype(field)>();
    });
  }
  std::cout << '\n';
}

template <typename... Types>
void print_layouts() {
  (print_layout<Types>(), ...);
}

// An enumerator that is added anywhere but at the end moves the one given here.
template <typename... Enums>
void print_values(Enums... last) {
  ((std::cout << name_of<Enums>() << " reaches " << static_cast<int>(last) << '\n'), ...);
}

}  // namespace

int main() {
  using namespace iwarp;
  print_layouts<Access, Address, Completion, ConnectionEvent, ConnectParameters, Options,
                QueuePairCounters, QueueSizes, ReceiveRequest, RemoteAddress, RtrTypes, SendRequest,
                Slice, Stag>();
  print_layouts<CompletionQueue, ConnectError, Connection, ConnectRequest, Device, Listener,
                MemoryRegion, MemoryWindow, ProtectionDomain, QueuePair, SharedReceiveQueue>();
  print_values(Address::Family::ipv6, ConnectionEvent::Kind::ended, DeviceKind::roce,
               Handshake::segment, Operation::atomic_write, Outcome::local_error,
               Status::local_operation_error);

  using rds::Snapshot;
  print_layouts<rds::Endpoint, rds::InDoubt, rds::Node, rds::NodeOptions, rds::Received,
                rds::Socket, rds::SocketOptions>();
  print_layouts<Snapshot, Snapshot::Connection, Snapshot::Counter, Snapshot::Message,
                Snapshot::Port>();
  print_values(Snapshot::State::up);
}
