// A queue pair's queues, and the one way out of them. Its queue pair locks it.
#pragma once

#include <memory>
#include <optional>

#include "trace/subject.hpp"
#include "transport/device/queues/completion_queue.hpp"
#include "transport/device/queues/receive_queue.hpp"
#include "transport/device/queues/send_queue.hpp"

namespace iwarp::device {

struct WorkQueues {
  std::shared_ptr<Domain> domain;
  std::uint32_t number;
  SendQueue sends;
  std::shared_ptr<ReceiveQueue> receives;
  bool receives_are_shared;
  std::shared_ptr<CompletionQueue> send_completions;
  std::shared_ptr<CompletionQueue> receive_completions;

  std::optional<Access> peer_rights;
  trace::Subject subject;
  std::optional<Receive> receiving;  // taken from `receives` for the message that is arriving
  bool overflowed = false;           // a completion found no room

  Requester requester() const { return {domain.get(), number, peer_rights}; }
  StagTable& stags() const { return domain->adapter().stags(); }
  bool strict() const { return domain->adapter().options().strict; }

  // Completes the oldest request of the send queue, with the status that it holds.
  void complete_send();
  // Completes `receiving`. The id and the queue pair are filled in here.
  void complete_receive(Completion completion);
  // Fails everything that is posted, in order.
  void flush();
  // Drops everything that is posted or completed, without a word.
  void discard();
};

}  // namespace iwarp::device
