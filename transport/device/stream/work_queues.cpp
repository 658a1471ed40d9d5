#include "transport/device/stream/work_queues.hpp"

#include "trace/rdma_events.hpp"
#include "transport/device/queues/verbs_values.hpp"

namespace iwarp::device {
namespace {

void deliver(WorkQueues& work, CompletionQueue& queue, const Completion& completion,
             std::atomic<std::uint32_t>* unpolled) {
  trace::completion(work.subject,
                    {work.number, completion.id, name_of(completion.operation), completion.length},
                    to_verbs(completion.status));
  if (!queue.push(completion, unpolled)) work.overflowed = true;
}

}  // namespace

void WorkQueues::complete_send() {
  const PostedSend& posted = sends.at(sends.head());
  if (posted.request.signaled || posted.status != Status::success) {
    deliver(*this, *send_completions,
            {.id = posted.request.id,
             .status = posted.status,
             .operation = posted.request.operation,
             .length = posted.length,
             .queue_pair = number},
            &sends.unpolled());
  }
  sends.pop();
}

void WorkQueues::complete_receive(Completion completion) {
  completion.id = receiving->id;
  completion.queue_pair = number;
  receiving.reset();
  deliver(*this, *receive_completions, completion, nullptr);
}

void WorkQueues::flush() {
  while (sends.head() != sends.tail()) {
    Status& status = sends.at(sends.head()).status;
    if (status == Status::success) status = Status::flushed;
    complete_send();
  }
  const Completion flushed{.status = Status::flushed, .operation = Operation::receive};
  if (receiving) complete_receive(flushed);
  while (!receives_are_shared && receives->take(receiving.emplace())) complete_receive(flushed);
  receiving.reset();
}

void WorkQueues::discard() {
  while (sends.head() != sends.tail()) sends.pop();
  while (!receives_are_shared && receives->take(receiving.emplace())) {
  }
  receiving.reset();
  send_completions->forget(number);
  receive_completions->forget(number);
  sends.unpolled() = 0;
}

}  // namespace iwarp::device
