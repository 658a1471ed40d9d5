// The receiving half of a queue pair: checks each of the peer's requests and carries it out, the
// same for every channel. All that it is given is the peer's word. Its queue pair locks it.
#pragma once

#include <optional>

#include "transport/core/activity.hpp"
#include "transport/core/context.hpp"
#include "transport/core/queues/receive_queue.hpp"
#include "transport/wire/datagram.hpp"
#include "transport/wire/rdmap.hpp"

namespace iwarp::core {

// After a refusal, the channel tells the peer and calls Responder::report_refusal_sent().
struct Verdict {
  enum Kind : std::uint8_t {
    accepted,
    not_ready,  // give it again after Channel::wake()
    no_receive,
    too_long,
    local_failure,  // the receive or its completion queue is at fault
    denied,
    not_invalidated,
    misaligned,
    wrong_mtu,
    unanswered,  // the queue pair has failed, and says nothing
  };

  Kind kind = accepted;
  Denial denial = Denial::none;

  // What the requester gets for a refusal.
  Status status() const;
};

wire::AtomicRequest atomic_of(const SendRequest& request);

// A Send or a Write of any kind, or a part of a long one, from a channel that has no wire format.
struct RequestPart {
  Operation operation = Operation::send;
  bool solicited = false;
  std::uint32_t immediate = 0;
  RemoteAddress remote;      // of the whole
  std::uint32_t length = 0;  // likewise
  std::uint32_t offset = 0;
  Bytes bytes;

  bool is_last() const { return offset + bytes.size() == length; }
};

class Responder {
 public:
  // What comes with a message, besides its bytes.
  struct Trailer {
    bool solicited = false;
    std::optional<std::uint32_t> immediate;
    std::optional<Stag> invalidate;
  };

  // With `is_shared`, other queue pairs take from the same receives.
  Responder(Context& context, std::shared_ptr<ReceiveQueue> receives, bool is_shared,
            std::shared_ptr<CompletionQueue> completions)
      : context_{context},
        receives_{std::move(receives)},
        is_shared_{is_shared},
        completions_{std::move(completions)},
        receive_{*receives_} {}

  // For the queue pair.

  bool shares_receives() const { return is_shared_; }
  void post(const ReceiveRequest& request);
  void post_all(std::span<const ReceiveRequest> requests);
  void flush();
  // Drops everything that is posted or completed.
  void clear();
  // When an unreliable message stops waiting for a receive, or a reliable one counts as stalled.
  const std::optional<progress::Time>& deadline() const { return deadline_; }
  void expire(progress::Time now);
  CompletionQueue& completion_queue() const { return completions_.queue(); }
  ReceiveActivity activity() const;

  // For the channel.

  // Before any part of a Send, or of a Write's immediate data. Harmless if it has one.
  Verdict take_receive(Channel& channel);
  Verdict place_send(Bytes bytes);
  Verdict finish_send(const Trailer& trailer);
  // `has_immediate` if that is known: a refusal then fails a receive too.
  Verdict place_write(const RemoteAddress& target, Bytes bytes, bool has_immediate);
  Verdict finish_write_with_immediate(std::uint32_t length, const Trailer& trailer);
  // All that it takes of the five above.
  Verdict carry_out(const RequestPart& part, Channel& channel);
  // Called when the request comes, and again for each part of the response. It checks `size` bytes,
  // and gives the first `part` of them.
  Verdict open_read(const RemoteAddress& source, std::uint32_t size, std::uint32_t part,
                    Resolved& bytes);
  // Once for each Read that was accepted, since a channel may open the same part twice.
  void count_read(std::uint32_t size) { context_.counters.bytes_read_by_peer += size; }
  Verdict perform(const wire::AtomicRequest& request, std::uint64_t& original);
  // False if it is not ready. With no channel to wake, it is dropped instead.
  bool take_datagram(const wire::Datagram& datagram, Channel* channel);

  // The request that was not ready will not be given again.
  void stop_waiting();
  void report_refusal_sent() { context_.fail(Stop::refusal); }

 private:
  Verdict place_write_with_immediate(const RequestPart& part);
  void see_request();
  Verdict resolve(const RemoteAddress& place, std::size_t size, Use use, Resolved& bytes,
                  std::size_t part = SIZE_MAX);
  bool waits_for_unreliable_receive(bool may_wait);
  bool exceeds_mtu(std::size_t size);
  Verdict refuse(Verdict verdict);
  Verdict fail_receive(Status status, Verdict verdict);
  Verdict complete(Operation operation, Status status, std::uint32_t length, const Trailer& trailer,
                   const wire::DatagramHeader* datagram = nullptr);
  Verdict wait_for_receive();
  Verdict invalidate(Stag stag);
  bool take_next(Channel* waiting = nullptr);

  Context& context_;
  std::shared_ptr<ReceiveQueue> receives_;
  bool is_shared_;
  CompletionSource completions_;

  ReceiveQueue::Waiter waiter_;
  bool is_receiving_ = false;
  Receive receive_;           // for the message that is arriving
  std::uint32_t placed_ = 0;  // of that message
  bool has_seen_request_ = false;
  std::optional<progress::Time> waits_since_;  // a request, for a receive
  std::optional<progress::Time> deadline_;
  bool is_stalled_ = false;

  // For UD and UC.
  bool has_waited_in_vain_ = false;  // since it last found a receive
  bool is_dropping_ = false;         // the rest of the message that is arriving
};

}  // namespace iwarp::core
