// Queue pairs, and the receive queues that they may share.

#include "transport/core/queue_pair.hpp"

#include "iwarp/queues.hpp"
#include "transport/api/completion_queue.hpp"

namespace iwarp {

class api::SharedReceiveQueueImpl : public core::ReceiveQueue {
 public:
  using ReceiveQueue::ReceiveQueue;

  void post_all(std::span<const ReceiveRequest> requests) {
    const std::scoped_lock lock{posting_};
    if (requests.size() > 1) check(requests);
    for (const ReceiveRequest& request : requests) post(request);
  }

 private:
  Mutex posting_;  // so that no other thread takes the room that a batch has found
};

namespace {

std::shared_ptr<core::QueuePair> make_queue_pair(const ProtectionDomain& domain,
                                                 const CompletionQueue& send_completions,
                                                 const CompletionQueue& receive_completions,
                                                 std::shared_ptr<core::ReceiveQueue> receives,
                                                 const QueueSizes& sizes) {
  if (receives && &receives->domain().device() != &domain.object()->device())
    throw_error(EINVAL, "the shared receive queue belongs to another device");
  return core::QueuePair::create_owned(
      {.domain = domain.object(),
       .send_completions = send_completions.object()->queue(),
       .receive_completions = receive_completions.object()->queue(),
       .shared_receives = std::move(receives),
       .sizes = sizes});
}

}  // namespace

SharedReceiveQueue::SharedReceiveQueue(const ProtectionDomain& domain, std::uint32_t depth,
                                       std::uint32_t slices)
    : Handle{std::make_shared<api::SharedReceiveQueueImpl>(domain.object(), depth, slices)} {
  if (depth == 0) throw_error(EINVAL, "a shared receive queue needs a depth");
}

void SharedReceiveQueue::post(const ReceiveRequest& request) { object()->post_all({&request, 1}); }

void SharedReceiveQueue::post(std::span<const ReceiveRequest> requests) {
  object()->post_all(requests);
}

std::size_t SharedReceiveQueue::size() const { return object()->size(); }

QueuePair::QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                     const CompletionQueue& receive_completions, const QueueSizes& sizes)
    : Handle{make_queue_pair(domain, send_completions, receive_completions, nullptr, sizes)} {}

QueuePair::QueuePair(const ProtectionDomain& domain, const CompletionQueue& send_completions,
                     const CompletionQueue& receive_completions, const SharedReceiveQueue& receives,
                     const QueueSizes& sizes)
    : Handle{make_queue_pair(domain, send_completions, receive_completions, receives.object(),
                             sizes)} {}

void QueuePair::post(const SendRequest& request) { object()->post_and_transmit(request); }

void QueuePair::post(const ReceiveRequest& request) { object()->post(request); }

void QueuePair::post(std::span<const SendRequest> requests) {
  object()->post_all(requests);
  object()->transmit();
}

void QueuePair::post(std::span<const ReceiveRequest> requests) { object()->post_all(requests); }

std::uint32_t QueuePair::number() const { return object()->number(); }

QueuePairCounters QueuePair::counters() const {
  QueuePairCounters counters;
  object()->serve([&] { counters = object()->context().counters; });
  return counters;
}

}  // namespace iwarp
