#include "tests/fuzz/guarded_memory.hpp"

#include "tests/fuzz/property.hpp"

namespace iwarp::fuzz {
namespace {

using core::Use;

constexpr std::size_t kGuardSize = 32;
constexpr std::size_t kSmallArea = 128;
constexpr std::size_t kWindowSize = 32;
constexpr std::size_t kSinksSize = 64 << 10;
constexpr std::size_t kSourcesSize = 4096;
constexpr std::uint64_t kSourcesAddress = 0x10000;
constexpr Access kEveryRight{
    .local_write = true, .remote_read = true, .remote_write = true, .remote_atomic = true};

// What an area holds at first, guards included.
Bytes first_content(std::size_t offset, std::size_t size) {
  static const test::Buffer kContent =
      test::pattern(GuardedMemory::kLongestMessage + 2 * kGuardSize);
  return Bytes{kContent}.subspan(offset, size);
}

bool grants(const Access& access, Use use) {
  if (use == Use::remote_read) return access.remote_read;
  return use == Use::remote_write ? access.remote_write : access.remote_atomic;
}

bool lets_change(const Access& access) { return access.remote_write || access.remote_atomic; }

}  // namespace

GuardedMemory::GuardedMemory(const std::shared_ptr<core::Domain>& domain,
                             const core::Accessor& stream) {
  add_area(domain, kLongestMessage, 0x100000, kEveryRight);
  add_area(domain, kSmallArea, 0, {.local_write = true, .remote_write = true});
  add_area(domain, kSmallArea, 0x1000, {.local_write = true, .remote_atomic = true});
  add_area(domain, kSmallArea, 0x2000, {.local_write = true, .remote_read = true});
  Access revocable = kEveryRight;
  revocable.remote_invalidate = true;
  // As near the end of the addresses as an aligned region can be.
  add_area(domain, kSmallArea, -(kSmallArea + 8), revocable);
  sources_ = &add_area(domain, kSourcesSize, kSourcesAddress, {.remote_read = true});
  sinks_ = &add_area(domain, kSinksSize, 0x20000, {.local_write = true});

  // The neighbour shares the adapter, and so the STags.
  const std::shared_ptr<core::Device> adapter{domain, &domain->device()};
  add_area(std::make_shared<core::Domain>(adapter), kSmallArea, 0x3000, kEveryRight);
  decoys_.push_back(permits_.back());
  permits_.pop_back();

  windowed_ = &add_area(domain, kSmallArea, 0x4000, {.local_write = true});
  add_window(domain, stream, 16, true);
  add_window(domain, {.domain = stream.domain, .queue_pair = stream.queue_pair + 1}, 64, false);
}

GuardedMemory::Area& GuardedMemory::add_area(const std::shared_ptr<core::Domain>& domain,
                                             std::size_t size, std::uint64_t address,
                                             const Access& access) {
  Area& area = areas_.emplace_back();
  area.bytes = area.expected = test::copy_of(first_content(0, size + 2 * kGuardSize));
  area.address = address;
  area.region.emplace(domain,
                      core::Registration{.memory = std::span{area.bytes}.subspan(kGuardSize, size),
                                         .address = address,
                                         .access = access,
                                         .allows_windows = true});
  area.stag = area.region->stag();
  permits_.push_back({&area, area.stag, address, kGuardSize, size, access});
  return area;
}

void GuardedMemory::add_window(const std::shared_ptr<core::Domain>& domain,
                               const core::Accessor& stream, std::size_t offset, bool is_ours) {
  core::Window& window = windows_.emplace_back(domain, true);
  Access access{.remote_read = true, .remote_write = true};
  require(window.bind(stream, {.region = windowed_->stag,
                               .address = windowed_->address + offset,
                               .length = kWindowSize,
                               .access = access,
                               .zero_based = true}),
          "a window can be bound");
  access.remote_invalidate = true;
  (is_ours ? permits_ : decoys_)
      .push_back({windowed_, window.stag(0), 0, kGuardSize + offset, kWindowSize, access});
}

RemoteAddress GuardedMemory::choose_target(Choices& choices, Use use, std::uint32_t size,
                                           std::size_t cases) const {
  const bool is_wild = choices.one_in(cases);
  const std::vector<Permit>& among = is_wild && choices.one_in(4) ? decoys_ : permits_;
  const Permit* permit = &among[choices.up_to(among.size() - 1)];
  if (!is_wild && (!grants(permit->access, use) || size > permit->size)) permit = &permits_.front();

  const std::size_t last = permit->size - std::min<std::size_t>(size, permit->size);
  std::uint64_t offset = choices.among({std::size_t{0}, last, last / 2});
  if (use == Use::remote_atomic) offset -= offset % 8;
  RemoteAddress target{permit->address + offset, permit->stag};
  if (!is_wild) return target;
  target.address = choices.usually(target.address, 2);
  target.stag = Stag{choices.usually(static_cast<std::uint32_t>(target.stag), 8)};
  return target;
}

Slice GuardedMemory::choose_source(Choices& choices, std::uint32_t size) const {
  return {kSourcesAddress + choices.up_to(std::min<std::size_t>(kSourcesSize - size, 255)), size,
          sources_->stag};
}

Bytes GuardedMemory::original_content(const Slice& source) {
  return first_content(kGuardSize + source.address - kSourcesAddress, source.length);
}

std::optional<Slice> GuardedMemory::lend(std::uint32_t size) {
  constexpr std::uint32_t kGap = 3;  // a guard
  std::uint64_t address = sinks_->address;
  auto next = lent_.begin();
  for (; next != lent_.end() && address + size + kGap > next->address; ++next) {
    address = next->address + next->length + kGap;
  }
  if (address + size > sinks_->address + kSinksSize) return std::nullopt;
  return *lent_.insert(next, {address, size, sinks_->stag});
}

test::Buffer GuardedMemory::take_back(const Slice& slice) {
  std::erase_if(lent_, [&slice](const Slice& lent) { return lent.address == slice.address; });
  return test::copy_of(
      Bytes{sinks_->bytes}.subspan(kGuardSize + slice.address - sinks_->address, slice.length));
}

void GuardedMemory::deregister_one(Choices& choices) {
  Area& area = areas_[choices.up_to(areas_.size() - 1)];
  if (&area == windowed_) windows_.clear();
  area.region.reset();
  for (Permit& permit : permits_) permit.has_ended |= permit.area == &area;
  // The program puts it to another use. What is lent is left for its completion to show.
  if (&area == sinks_) return;
  std::ranges::fill(area.bytes, std::byte{0});
  area.expected = area.bytes;
}

void GuardedMemory::note_invalidation(Stag stag) {
  const auto permit = std::ranges::find(permits_, stag, &Permit::stag);
  require(permit != permits_.end() && permit->access.remote_invalidate,
          "a peer invalidates only what it may");
  permit->has_ended = true;
}

void GuardedMemory::excuse(Area& area, std::size_t offset, std::size_t size) {
  std::memcpy(&area.expected[offset], &area.bytes[offset], size);
}

void GuardedMemory::audit() {
  for (const Permit& permit : permits_) {
    if (!permit.has_ended && lets_change(permit.access)) {
      excuse(*permit.area, permit.offset, permit.size);
    }
  }
  for (const Slice& slice : lent_) {
    if (sinks_->region) excuse(*sinks_, kGuardSize + slice.address - sinks_->address, slice.length);
  }
  for (const Area& area : areas_) {
    require(std::memcmp(area.bytes.data(), area.expected.data(), area.bytes.size()) == 0,
            "no byte lands outside a region that grants it");
  }
}

bool GuardedMemory::may_disclose(const RemoteAddress& source, Bytes bytes) const {
  const auto permit = std::ranges::find(permits_, source.stag, &Permit::stag);
  if (permit == permits_.end() || !permit->access.remote_read) return false;
  const std::uint64_t offset = source.address - permit->address;
  if (offset > permit->size || bytes.size() > permit->size - offset) return false;
  return lets_change(permit->access) ||
         std::ranges::equal(bytes, first_content(permit->offset + offset, bytes.size()));
}

}  // namespace iwarp::fuzz
