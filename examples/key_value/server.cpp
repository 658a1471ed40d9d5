// A key-value server on one thread of Boost.Asio. protocol.hpp says how it talks to its clients.
//
//   kv-server 127.0.0.1:7174
//
// All clients share one completion queue and one receive queue. The thread sleeps in Asio until the
// listener, that completion queue or a connection has something, and never waits anywhere else.

#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <iostream>
#include <list>
#include <optional>

#include "descriptor_watch.hpp"
#include "protocol.hpp"
#include "store.hpp"

namespace kv {
namespace {

constexpr std::uint32_t kMaxClients = 4096;
// A client can have two messages on the way: the one that ends a get, and its next request.
constexpr std::uint32_t kReceives = 2 * kMaxClients;
constexpr std::uint32_t kCompletions = kReceives + kMaxClients * kQueueSizes.sends;
constexpr std::size_t kCompletionsPerTurn = 64;

struct Download {
  std::shared_ptr<const Value> value;
  iwarp::MemoryWindow window;
};

struct Upload {
  std::string key;
  std::shared_ptr<Value> value;
};

// It is its connection's context, so each completion leads here.
struct Session {
  Session(iwarp::QueuePair&& own, const iwarp::Address& peer)
      : queue_pair{std::move(own)}, name{peer.to_string()} {}

  iwarp::QueuePair queue_pair;
  std::string name;
  std::optional<Download> download;
  std::optional<Upload> upload;
  std::optional<iwarp::Connection> connection;
  std::optional<DescriptorWatch> watch;
};

class Server {
 public:
  Server(boost::asio::io_context& loop, const iwarp::Address& address)
      : loop_{loop},
        listener_{device_, address},
        listener_watch_{loop, listener_.descriptor(), [this] { take_request(); }},
        completions_watch_{loop, completions_.descriptor(), [this] { take_completions(); }} {
    for (std::uint64_t index = 0; index < kReceives; ++index) post_receive(index);
  }

  iwarp::Address address() const { return listener_.local(); }

 private:
  using Sessions = std::list<Session>;

  // Each of the three handlers does a bounded amount of work. Asio calls it again if more is left.
  void take_request() {
    auto request = listener_.next_request();
    if (!request || sessions_.size() == kMaxClients) return;  // which rejects it
    auto session = sessions_.end();
    try {
      session = sessions_.emplace(
          sessions_.end(),
          iwarp::QueuePair{domain_, completions_, completions_, receives_, kQueueSizes},
          request->remote());
      session->connection = request->start_accept(session->queue_pair, {.context = &*session});
      session->watch.emplace(loop_, session->connection->descriptor(),
                             [this, session] { take_event(session); });
    } catch (const std::runtime_error& error) {  // as when there is no descriptor left
      std::cerr << request->remote().to_string() << ": " << error.what() << '\n';
      if (session != sessions_.end()) remove(session, "it could not be accepted");
    }
  }

  void take_event(Sessions::iterator session) {
    const auto event = session->connection->next_event();
    if (event && event->kind == iwarp::ConnectionEvent::Kind::ended) remove(session, event->reason);
  }

  // True if more may be waiting.
  bool take_completions() {
    std::array<iwarp::Completion, kCompletionsPerTurn> batch;
    const std::size_t count = completions_.poll(batch);
    for (const iwarp::Completion& completion : std::span{batch}.first(count)) {
      Session& session = *static_cast<Session*>(completion.context);
      try {
        complete(session, completion);
      } catch (const std::runtime_error& error) {
        std::cerr << session.name << ": " << error.what() << '\n';
        session.connection->disconnect();  // its `ended` event follows
      }
    }
    return count == batch.size();
  }

  void remove(Sessions::iterator session, const std::string& reason) {
    // Its last completions hold shared receives, which would be dropped with its queue pair.
    if (session->connection) session->connection->disconnect();
    std::size_t taken = 0;
    while (taken < kCompletions && take_completions()) taken += kCompletionsPerTurn;

    const iwarp::QueuePairCounters counters = session->queue_pair.counters();
    std::cout << session->name << " got " << counters.bytes_read_by_peer << " bytes and put "
              << counters.bytes_read << ": " << reason << '\n'
              << std::flush;
    sessions_.erase(session);
  }

  void complete(Session& session, const iwarp::Completion& completion) {
    using enum iwarp::Operation;
    std::vector<std::byte> message;
    const bool is_receive =
        completion.operation == receive || completion.operation == receive_after_write;
    if (is_receive) {
      const Message::Buffer& buffer = buffers_[completion.id];
      if (completion.operation == receive && completion.status == iwarp::Status::success)
        message.assign(buffer.begin(), buffer.begin() + completion.length);
      post_receive(completion.id);
    }

    if (completion.status == iwarp::Status::flushed) return session.connection->disconnect();
    if (completion.status != iwarp::Status::success)
      throw std::runtime_error{std::string{to_string(completion.status)}};
    if (completion.operation == read) return finish_put(session);
    if (completion.invalidated != iwarp::Stag{}) return session.download.reset();
    if (is_receive) serve(session, Message::parse(message));
  }

  void serve(Session& session, const Message& request) {
    if (session.upload || session.download)
      throw std::runtime_error{"a request came before the last one was finished"};
    switch (request.type) {
      case Type::get: return offer(session, store_.get(request.key), Type::missing);
      case Type::put: return start_put(session, request);
      case Type::erase: return reply(session, store_.erase(request.key) ? Type::ok : Type::missing);
      case Type::stats: return offer(session, stats(), Type::full);
      default: throw std::runtime_error{"a request is of an unknown type"};
    }
  }

  static void reply(Session& session, Type type) { Message{.type = type}.send(session.queue_pair); }

  // The window lets this client alone read this value alone.
  static void offer(Session& session, const std::shared_ptr<const Value>& value, Type if_null) {
    if (!value) return reply(session, if_null);
    const iwarp::Slice slice = value->slice();
    if (slice.length == 0) return reply(session, Type::ok);
    session.download = {value, {session.queue_pair, slice, {.remote_read = true}}};
    Message{.value_size = slice.length, .value = session.download->window.remote()}.send(
        session.queue_pair);
  }

  void start_put(Session& session, const Message& request) {
    if (request.value_size > kMaxValueSize) throw std::runtime_error{"a value is too long"};
    const auto value = store_.allocate(request.value_size);
    if (!value) return reply(session, Type::full);
    session.upload = {request.key, value};
    const iwarp::Slice target = value->slice();
    session.queue_pair.post(iwarp::SendRequest{
        .operation = iwarp::Operation::read, .local = {&target, 1}, .remote = request.value});
  }

  // Only now is the value stored, so a client that dies on the way leaves no half of one.
  void finish_put(Session& session) {
    store_.put(session.upload->key, session.upload->value);
    session.upload.reset();
    reply(session, Type::ok);
  }

  std::shared_ptr<const Value> stats() {
    const auto line = [](const char* name, std::size_t count) {
      return name + (' ' + std::to_string(count)) + '\n';
    };
    const std::string text = line("clients", sessions_.size()) + line("keys", store_.keys()) +
                             line("values", store_.usage().values) +
                             line("bytes", store_.usage().bytes) +
                             line("receives", receives_.size());
    auto value = store_.allocate(text.size());
    if (value) std::ranges::copy(std::as_bytes(std::span{text}), value->bytes().begin());
    return value;
  }

  void post_receive(std::uint64_t index) {
    const iwarp::Slice room = region_.slice(index * Message::kMaxSize, Message::kMaxSize);
    receives_.post(iwarp::ReceiveRequest{.id = index, .local = {&room, 1}});
  }

  boost::asio::io_context& loop_;
  iwarp::Device device_;
  iwarp::ProtectionDomain domain_{device_};
  std::vector<Message::Buffer> buffers_{kReceives};
  iwarp::MemoryRegion region_{
      domain_, std::as_writable_bytes(std::span{buffers_}), {.local_write = true}};
  iwarp::SharedReceiveQueue receives_{domain_, kReceives};
  iwarp::CompletionQueue completions_{device_, kCompletions};
  Store store_{domain_};
  Sessions sessions_;
  iwarp::Listener listener_;
  DescriptorWatch listener_watch_;
  DescriptorWatch completions_watch_;
};

}  // namespace
}  // namespace kv

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument{"usage: kv-server ADDRESS:PORT"};
  boost::asio::io_context loop{1};
  boost::asio::signal_set signals{loop, SIGINT, SIGTERM};
  signals.async_wait([&](boost::system::error_code /*error*/, int /*signal*/) { loop.stop(); });
  kv::Server server{loop, iwarp::Address::parse(argv[1])};
  std::cout << "listening on " << server.address().to_string() << '\n' << std::flush;
  loop.run();
} catch (const std::exception& error) {
  std::cerr << "kv-server: " << error.what() << '\n';
  return 1;
}
