#include "tools/record/session.hpp"

#include <lttng/lttng.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "transport/system/owned.hpp"

namespace iwarp::tools {
namespace {

constexpr const char* kSession = "iwarp";
constexpr const char* kChannel = "iwarp";

// Not the directory's own path, which may lead through directories closed to the daemon.
constexpr const char* kOutput = "file:///proc/self/cwd";

// Over all CPUs. Containers often have only 64 MiB of shared memory.
constexpr std::uint64_t kBufferBudget = 8 << 20;
constexpr std::uint64_t kSubbuffersPerCpu = 4;
constexpr std::uint64_t kSmallestSubbuffer = 16 << 10;
// The metadata's buffers, and the daemon's files.
constexpr std::uint64_t kRoomForTheRest = 256 << 10;

// How long a program waits for room. Not for ever: with a full disk there will be none.
constexpr std::chrono::microseconds kBlockingLimit = std::chrono::seconds{10};

// What has reached the disk survives the death of a daemon. Nothing is readable without metadata.
constexpr std::chrono::microseconds kEventsWrittenEvery = std::chrono::seconds{1};
constexpr std::chrono::microseconds kMetadataWrittenEvery = std::chrono::milliseconds{100};

using Handle = Owned<lttng_handle, lttng_destroy_handle>;
using Channel = Owned<lttng_channel, lttng_channel_destroy>;

int require(int result, const char* step) {
  if (result < 0) {
    throw std::runtime_error{std::string{"LTTng cannot "} + step + ": " + lttng_strerror(result)};
  }
  return result;
}

// Buffers per user outlive a program that crashes or is killed.
Handle open_handle() {
  lttng_domain domain{.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
  Handle handle{lttng_create_handle(kSession, &domain)};
  if (!handle) throw std::bad_alloc{};
  return handle;
}

Channel describe_channel(lttng_handle& handle, std::string_view name,
                         std::chrono::microseconds written_every) {
  Channel channel{lttng_channel_create(&handle.domain)};
  if (!channel) throw std::bad_alloc{};
  name.copy(channel->name, sizeof channel->name - 1);
  channel->enabled = 1;
  channel->attr.overwrite = 0;
  channel->attr.switch_timer_interval = static_cast<unsigned>(written_every.count());
  return channel;
}

void set_up_metadata(lttng_handle& handle) {
  const Channel channel = describe_channel(handle, "metadata", kMetadataWrittenEvery);
  channel->attr.subbuf_size = kSmallestSubbuffer;
  const int result = lttng_enable_channel(&handle, channel.get());
  // LTTng 2.16 keeps this channel to itself.
  if (result != -LTTNG_ERR_INVALID_CHANNEL_NAME) require(result, "set up the metadata");
}

void add_channel(lttng_handle& handle, std::uint64_t buffer_size) {
  const Channel channel = describe_channel(handle, kChannel, kEventsWrittenEvery);
  channel->attr.num_subbuf = kSubbuffersPerCpu;
  channel->attr.subbuf_size = buffer_size;
  require(lttng_channel_set_blocking_timeout(channel.get(), kBlockingLimit.count()),
          "make writers wait");
  require(lttng_enable_channel(&handle, channel.get()), "make a channel");

  for (const auto type :
       {LTTNG_EVENT_CONTEXT_VPID, LTTNG_EVENT_CONTEXT_VTID, LTTNG_EVENT_CONTEXT_PROCNAME}) {
    lttng_event_context context{.ctx = type};
    require(lttng_add_context(&handle, &context, nullptr, kChannel), "add a context");
  }
}

void enable_events(lttng_handle& handle, bool with_messages) {
  lttng_event event{.type = LTTNG_EVENT_TRACEPOINT,
                    .name = "iwarp_*",
                    .loglevel_type = LTTNG_EVENT_LOGLEVEL_RANGE,
                    .loglevel = with_messages ? LTTNG_LOGLEVEL_DEBUG : LTTNG_LOGLEVEL_INFO};
  require(lttng_enable_event(&handle, &event, kChannel), "enable events");
}

std::uint64_t count_discarded_events() {
  lttng_channel* channels = nullptr;
  const int count = require(lttng_list_channels(open_handle().get(), &channels), "list channels");
  std::uint64_t discarded = 0;
  if (count > 0) lttng_channel_get_discarded_event_count(channels, &discarded);
  std::free(channels);
  return discarded;
}

}  // namespace

std::uint64_t buffer_size_for(std::uint64_t room) {
  const std::uint64_t count = kSubbuffersPerCpu * get_nprocs_conf();
  const std::uint64_t least = count * kSmallestSubbuffer + kRoomForTheRest;
  if (room < least) {
    throw std::runtime_error{"/dev/shm has " + std::to_string(room >> 10) +
                             " KiB free, and LTTng needs " + std::to_string(least >> 10)};
  }
  return std::max(kSmallestSubbuffer, std::bit_floor(std::min(kBufferBudget, room / 4) / count));
}

void start_session(bool with_messages, std::uint64_t buffer_size) {
  require(lttng_create_session(kSession, kOutput), "create a session");
  const Handle handle = open_handle();
  set_up_metadata(*handle);
  add_channel(*handle, buffer_size);
  enable_events(*handle, with_messages);
  require(lttng_start_tracing(kSession), "start");
}

std::uint64_t finish_session() {
  // The waiting form of this call looks only five times a second.
  require(lttng_stop_tracing_no_wait(kSession), "stop");
  while (require(lttng_data_pending(kSession), "flush") != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return count_discarded_events();
}

}  // namespace iwarp::tools
