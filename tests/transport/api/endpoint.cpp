#include "tests/transport/api/endpoint.hpp"

#include <algorithm>
#include <ostream>

namespace iwarp {

std::ostream& operator<<(std::ostream& stream, Status status) {
  return stream << to_string(status);
}

std::ostream& operator<<(std::ostream& stream, Outcome outcome) {
  return stream << to_string(outcome);
}

}  // namespace iwarp

namespace iwarp::test {
namespace {

Completion next_of(CompletionQueue& queue) {
  const auto completion = queue.wait(kPatience);
  if (!completion) throw std::runtime_error{"no completion came"};
  return *completion;
}

}  // namespace

Endpoint::Endpoint(const Options& options, const Shape& shape)
    : device{options},
      domain{device},
      memory(shape.memory),
      region{domain, memory, kFullAccess},
      sends{device, shape.completions},
      receives{device, shape.completions},
      queue_pair{domain, sends, receives, shape.queues} {}

void Endpoint::post(SendRequest request, std::size_t offset, std::size_t length) {
  post(request, region.slice(offset, length));
}

void Endpoint::post(SendRequest request, const Slice& slice) {
  request.local = {&slice, 1};
  queue_pair.post(request);
}

void Endpoint::post_receive(std::uint64_t id, std::size_t offset, std::size_t length) {
  const Slice slice = region.slice(offset, length);
  queue_pair.post(ReceiveRequest{.id = id, .local = {&slice, 1}});
}

void Endpoint::store(std::size_t offset, Bytes bytes) {
  std::ranges::copy(bytes, memory.data() + offset);
}

Buffer Endpoint::load(std::size_t offset, std::size_t length) const {
  return copy_of(Bytes{memory}.subspan(offset, length));
}

Completion Endpoint::next_send() { return next_of(sends); }

Completion Endpoint::next_receive() { return next_of(receives); }

std::future<void> start_connecting(Endpoint& client, const Address& remote,
                                   const ConnectParameters& parameters) {
  return std::async(std::launch::async, [&client, remote, parameters] {
    client.connection = Connection::connect(client.queue_pair, remote, parameters);
  });
}

ConnectRequest next_request(Listener& listener) {
  auto request = listener.next_request(kPatience);
  if (!request) throw std::runtime_error{"no request came"};
  return std::move(*request);
}

void connect(Endpoint& client, Endpoint& server, const ConnectParameters& parameters,
             const char* address) {
  Listener listener{server.device, Address::parse(address)};
  auto connecting = start_connecting(client, listener.local(), parameters);
  server.connection = next_request(listener).accept(server.queue_pair, parameters);
  connecting.get();
}

bool is_empty(CompletionQueue& queue) {
  Completion completion;
  return queue.poll({&completion, 1}) == 0;
}

Outcome outcome_of(std::future<void> connecting) {
  try {
    connecting.get();
  } catch (const ConnectError& error) {
    return error.outcome();
  }
  return Outcome::open;
}

}  // namespace iwarp::test
