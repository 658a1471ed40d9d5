// One connection to the key-value server. Calls block, and throw if the server fails or stays
// silent.
#pragma once

#include <chrono>
#include <iwarp/iwarp.hpp>
#include <optional>
#include <string>

#include "protocol.hpp"

namespace kv {

class Client {
 public:
  Client(const iwarp::Device& device, const iwarp::Address& server)
      : domain_{device},
        completions_{device, kQueueSizes.sends + kQueueSizes.receives},
        connection_{iwarp::Connection::connect(queue_pair_, server)} {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  std::optional<std::string> get(const std::string& key) {
    start_get(key);
    return finish_get();
  }
  void put(const std::string& key, std::string value) {
    start_put(key, std::move(value));
    finish_put();
  }
  // False if there was no such key.
  bool erase(const std::string& key) {
    request({.type = Type::erase, .key = key});
    return reply().type == Type::ok;
  }
  std::string stats() {
    request({.type = Type::stats});
    return finish_get().value();
  }

  // The halves of get() and put(), by which one thread can keep many connections busy.

  void start_get(const std::string& key) { request({.type = Type::get, .key = key}); }

  std::optional<std::string> finish_get() {
    const Message found = reply();
    if (found.type == Type::missing) return std::nullopt;
    std::string value(found.value_size, '\0');
    if (value.empty()) return value;
    const iwarp::MemoryRegion region{domain_, std::as_writable_bytes(std::span{value}),
                                     kReadTarget};
    const iwarp::Slice target = region.slice(0, value.size());
    // The fence holds the Send back until the Read is complete.
    const std::array<iwarp::SendRequest, 2> batch{{
        {.operation = iwarp::Operation::read, .local = {&target, 1}, .remote = found.value},
        {.operation = iwarp::Operation::send_with_invalidate,
         .remote = found.value,
         .fenced = true},
    }};
    queue_pair_.post(batch);
    await(iwarp::Operation::read);
    return value;
  }

  void start_put(const std::string& key, std::string value) {
    if (value.size() > kMaxValueSize) throw std::invalid_argument{"a value has at most 16 MiB"};
    upload_region_.reset();
    upload_ = std::move(value);
    upload_region_.emplace(domain_, std::as_writable_bytes(std::span{upload_}),
                           iwarp::Access{.remote_read = true});
    request({.type = Type::put,
             .value_size = static_cast<std::uint32_t>(upload_.size()),
             .value = upload_region_->remote(),
             .key = key});
  }

  void finish_put() {
    reply();
    upload_region_.reset();
  }

 private:
  static constexpr std::chrono::minutes kTimeout{1};

  void request(const Message& message) {
    if (message.key.size() > kMaxKeySize)
      throw std::invalid_argument{"a key has at most 250 bytes"};
    const iwarp::Slice room = reply_region_.slice(0, reply_.size());
    queue_pair_.post(iwarp::ReceiveRequest{.local = {&room, 1}});
    message.send(queue_pair_);
  }

  Message reply() {
    const iwarp::Completion received = await(iwarp::Operation::receive);
    Message message = Message::parse(std::span{reply_}.first(received.length));
    if (message.type == Type::full) throw std::runtime_error{"the server is full"};
    return message;
  }

  // Passes over the completions of Sends.
  iwarp::Completion await(iwarp::Operation operation) {
    while (const auto completion = completions_.wait(kTimeout)) {
      if (completion->status != iwarp::Status::success) {
        connection_.disconnect();
        throw std::runtime_error{completion->status == iwarp::Status::flushed
                                     ? connection_.next_event(kTimeout).value().reason
                                     : std::string{to_string(completion->status)}};
      }
      if (completion->operation == operation) return *completion;
    }
    throw std::runtime_error{"the server does not answer"};
  }

  iwarp::ProtectionDomain domain_;
  Message::Buffer reply_{};
  iwarp::MemoryRegion reply_region_{domain_, reply_, {.local_write = true}};
  std::string upload_;
  std::optional<iwarp::MemoryRegion> upload_region_;
  iwarp::CompletionQueue completions_;
  iwarp::QueuePair queue_pair_{domain_, completions_, completions_, kQueueSizes};
  iwarp::Connection connection_;
};

}  // namespace kv
