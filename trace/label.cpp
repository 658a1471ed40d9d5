#include "trace/label.hpp"

#include <algorithm>
#include <array>

namespace iwarp::trace {
namespace {

// Formatting two addresses takes longer than recording an event, and a thread records many in a row
// about one connection.
struct PrintedAddresses {
  using Text = std::array<char, 72>;

  Address local;
  Address remote;
  Text local_text{};
  Text remote_text{};
};

constinit thread_local std::array<PrintedAddresses, 4> printed_lately;
constinit thread_local std::size_t times_printed = 0;

PrintedAddresses::Text address_text(const Address& address) {
  PrintedAddresses::Text text{};
  print_ip_addr(address).copy(text.data(), text.size() - 1);
  return text;
}

const PrintedAddresses& printed(const TraceId& trace_id) {
  for (const PrintedAddresses& known :
       std::span{printed_lately}.first(std::min(times_printed, printed_lately.size()))) {
    if (known.local == trace_id.local && known.remote == trace_id.remote) return known;
  }
  return printed_lately.at(times_printed++ % printed_lately.size()) = {
             trace_id.local, trace_id.remote, address_text(trace_id.local),
             address_text(trace_id.remote)};
}

}  // namespace

Label::Label(const TraceId& trace_id) : node{trace_id.node} {
  const PrintedAddresses& addresses = printed(trace_id);
  local = addresses.local_text.data();
  remote = addresses.remote_text.data();
}

}  // namespace iwarp::trace
