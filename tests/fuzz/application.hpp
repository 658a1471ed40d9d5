// A program with one queue pair, which posts what it is told to and keeps account of it.
#pragma once

#include <deque>

#include "tests/fuzz/guarded_memory.hpp"
#include "transport/channels/iwarp/channel.hpp"

namespace iwarp::fuzz {

class Application {
 public:
  // What takes a receive at the peer.
  struct Message {
    test::Buffer bytes;
    std::optional<std::uint32_t> immediate;

    bool operator==(const Message&) const = default;
  };
  struct FinishedRead {
    RemoteAddress source;
    test::Buffer bytes;
  };

  explicit Application(bool strict);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  bool is_strict() const { return !domain_->device().profile().extends_iwarp; }
  std::shared_ptr<channels::IwarpChannel> attach() const;
  core::QueuePair& queue_pair() const { return *queue_pair_; }
  GuardedMemory& memory() { return memory_; }

  // Once in `cases` the request may name what `peer` does not grant.
  void post_send(Choices& choices, const GuardedMemory& peer, std::size_t cases);
  void post_receive(Choices& choices, std::uint32_t size);

  // Checks the memory and takes the completions. Call it after each turn of the data path.
  void audit();
  // Once the connection has ended.
  void require_all_complete() const;

  const std::vector<Message>& sent() const { return sent_; }
  const std::vector<Message>& received() const { return received_; }
  const std::vector<FinishedRead>& reads() const { return reads_; }

 private:
  struct Posted {
    std::uint64_t id = 0;
    bool signaled = true;
    std::vector<Slice> sinks;
    std::optional<RemoteAddress> read_source;
  };

  std::optional<std::vector<Slice>> lend_sinks(Choices& choices, std::uint32_t size);
  test::Buffer take_back(const Posted& posted);
  void take_send_completion(const Completion& completion);
  void take_receive_completion(const Completion& completion);

  std::shared_ptr<core::Domain> domain_;
  std::shared_ptr<core::CompletionQueue> completions_;
  std::shared_ptr<core::QueuePair> queue_pair_;
  GuardedMemory memory_;

  std::uint64_t next_id_ = 0;
  std::deque<Posted> sends_;
  std::deque<Posted> receives_;
  bool has_flushed_ = false;
  std::vector<Message> sent_;
  std::vector<Message> received_;
  std::vector<FinishedRead> reads_;
};

}  // namespace iwarp::fuzz
