#include "tests/fuzz/application.hpp"

#include "tests/fuzz/property.hpp"
#include "tests/support/fake_scheduler.hpp"

namespace iwarp::fuzz {
namespace {

constexpr std::uint32_t kQueueDepth = 16;

// Its clock stands still, so that nothing depends on the real one.
test::FakeScheduler& frozen_clock() {
  static test::FakeScheduler scheduler;
  return scheduler;
}

// Devices are slow to make, and keep nothing from one use to the next.
std::shared_ptr<core::Device> shared_device(bool strict) {
  static const auto kForgiving =
      std::make_shared<core::Device>(core::profile_for(false), frozen_clock());
  static const auto kStrict =
      std::make_shared<core::Device>(core::profile_for(true), frozen_clock());
  return strict ? kStrict : kForgiving;
}

core::Use use_of(Operation operation) {
  if (core::is_atomic(operation)) return core::Use::remote_atomic;
  return operation == Operation::read ? core::Use::remote_read : core::Use::remote_write;
}

// In one slice or two.
std::vector<std::uint32_t> choose_lengths(Choices& choices, std::uint32_t size) {
  if (!choices.flag()) return {size};
  const auto first = choices.up_to<std::uint32_t>(std::min(size, 255U));
  return {first, size - first};
}

std::optional<Application::Message> message_of(const SendRequest& request) {
  const Operation operation = request.operation;
  if (operation == Operation::write || core::awaits_response(operation)) return std::nullopt;
  if (operation == Operation::write_with_immediate) return {{.immediate = request.immediate}};
  Application::Message message;
  if (operation == Operation::send_with_immediate) message.immediate = request.immediate;
  for (const Slice& slice : request.local) {
    message.bytes = test::join(message.bytes, GuardedMemory::original_content(slice));
  }
  return message;
}

}  // namespace

Application::Application(bool strict)
    : domain_{std::make_shared<core::Domain>(shared_device(strict))},
      // With room for every request twice, so that a repeat is seen as one.
      completions_{std::make_shared<core::CompletionQueue>(4 * kQueueDepth)},
      queue_pair_{core::QueuePair::create(
          core::QueuePair::Setup{.domain = domain_,
                                 .send_completions = completions_,
                                 .receive_completions = completions_,
                                 .sizes = {kQueueDepth, kQueueDepth, 2, 2}})},
      memory_{domain_, {.domain = domain_.get(), .queue_pair = queue_pair_->number()}} {}

Application::~Application() {
  queue_pair_->destroy();
  frozen_clock().forget_actions();
}

std::shared_ptr<channels::IwarpChannel> Application::attach() const {
  auto channel =
      channels::IwarpChannel::attach(*queue_pair_, core::QueuePair::Connected::by_manager);
  channel->bind({.node = 1}, {});
  return channel;
}

void Application::post_send(Choices& choices, const GuardedMemory& peer, std::size_t cases) {
  if (queue_pair_->connected() == core::QueuePair::Connected::no ||
      queue_pair_->send_queue_room() == 0)
    return;
  SendRequest request{.id = next_id_++,
                      .operation = static_cast<Operation>(
                          choices.up_to(static_cast<std::size_t>(Operation::compare_swap))),
                      .immediate = static_cast<std::uint32_t>(next_id_),
                      .operand = next_id_,
                      .signaled = !choices.one_in(4),
                      .solicited = choices.flag(),
                      .fenced = choices.one_in(8)};
  if (request.operation == Operation::send_with_invalidate && !choices.one_in(cases / 4 + 1)) {
    request.operation = Operation::send;
  }
  const std::uint32_t size =
      core::is_atomic(request.operation) ? 8 : choices.among({4U, 0U, 1U, 32U, 128U, 600U, 1500U});
  request.remote = peer.choose_target(choices, use_of(request.operation), size, cases);

  Posted posted{.id = request.id, .signaled = request.signaled};
  if (request.operation == Operation::read && size != 0) posted.read_source = request.remote;
  std::vector<Slice> sources;
  if (core::awaits_response(request.operation)) {
    const auto sinks = lend_sinks(choices, size);
    if (!sinks) return;
    request.local = posted.sinks = *sinks;
  } else {
    for (const std::uint32_t length : choose_lengths(choices, size)) {
      sources.push_back(memory_.choose_source(choices, length));
    }
    request.local = sources;
  }

  try {
    queue_pair_->post(request);
  } catch (const std::system_error&) {
    require(is_strict(), "only a strict device refuses a valid request");
    take_back(posted);
    return;
  }
  if (auto message = message_of(request)) sent_.push_back(std::move(*message));
  sends_.push_back(std::move(posted));
  queue_pair_->transmit();
}

void Application::post_receive(Choices& choices, std::uint32_t size) {
  if (receives_.size() == kQueueDepth) return;
  const auto sinks = lend_sinks(choices, size);
  if (!sinks) return;
  receives_.push_back({.id = next_id_++, .sinks = *sinks});
  queue_pair_->post(ReceiveRequest{receives_.back().id, *sinks});
}

std::optional<std::vector<Slice>> Application::lend_sinks(Choices& choices, std::uint32_t size) {
  Posted posted;
  for (const std::uint32_t length : choose_lengths(choices, size)) {
    const std::optional<Slice> sink = memory_.lend(length);
    if (!sink) {
      take_back(posted);
      return std::nullopt;
    }
    posted.sinks.push_back(*sink);
  }
  return posted.sinks;
}

test::Buffer Application::take_back(const Posted& posted) {
  test::Buffer bytes;
  for (const Slice& sink : posted.sinks) bytes = test::join(bytes, memory_.take_back(sink));
  return bytes;
}

void Application::audit() {
  memory_.audit();
  completions_->arm(false);  // or it would be taken for a spinner, and yield the core
  completions_->poll(std::size_t{4} * kQueueDepth, [this](const Completion& completion) {
    require(completion.status != Status::success || !has_flushed_,
            "nothing succeeds after a flush");
    has_flushed_ |= completion.status == Status::flushed;
    if (completion.operation >= Operation::receive) {
      take_receive_completion(completion);
    } else {
      take_send_completion(completion);
    }
  });
}

void Application::take_send_completion(const Completion& completion) {
  for (; !sends_.empty() && !sends_.front().signaled && sends_.front().id < completion.id;
       sends_.pop_front()) {
    take_back(sends_.front());
  }
  require(!sends_.empty() && sends_.front().id == completion.id,
          "each request completes once, in the order of posting");
  const Posted& posted = sends_.front();
  const bool has_succeeded = completion.status == Status::success;
  require(posted.signaled || !has_succeeded, "an unsignalled request succeeds in silence");
  test::Buffer bytes = take_back(posted);
  if (has_succeeded && posted.read_source)
    reads_.push_back({*posted.read_source, std::move(bytes)});
  sends_.pop_front();
}

void Application::take_receive_completion(const Completion& completion) {
  require(!receives_.empty() && receives_.front().id == completion.id,
          "each receive completes once, in the order of posting");
  test::Buffer bytes = take_back(receives_.front());
  receives_.pop_front();
  if (completion.status != Status::success) return;
  const std::size_t length = completion.operation == Operation::receive ? completion.length : 0;
  require(length <= bytes.size(), "a message fits its receive");
  bytes.resize(length);
  received_.push_back({std::move(bytes), completion.immediate});
  if (completion.invalidated != Stag{}) memory_.note_invalidation(completion.invalidated);
}

void Application::require_all_complete() const {
  require(receives_.empty() && std::ranges::none_of(sends_, &Posted::signaled),
          "every request completes");
}

}  // namespace iwarp::fuzz
