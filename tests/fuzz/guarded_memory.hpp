// Registered memory of every kind, between guard bytes, with its own account of who may touch what.
#pragma once

#include <deque>
#include <optional>

#include "tests/cm/hex.hpp"
#include "tests/fuzz/choices.hpp"
#include "transport/core/memory/region.hpp"

namespace iwarp::fuzz {

class GuardedMemory {
 public:
  // The longest FPDU fits.
  static constexpr std::uint32_t kLongestMessage = 66'000;

  GuardedMemory(const std::shared_ptr<core::Domain>& domain, const core::Accessor& stream);

  // For the peer to name. Once in `cases` it may be one that is not granted.
  RemoteAddress choose_target(Choices& choices, core::Use use, std::uint32_t size,
                              std::size_t cases) const;
  // Bytes to send. They stay the same while they are registered.
  Slice choose_source(Choices& choices, std::uint32_t size) const;
  // Bytes that the device may fill until they are taken back. None if too many are lent.
  std::optional<Slice> lend(std::uint32_t size);
  test::Buffer take_back(const Slice& slice);
  static Bytes original_content(const Slice& source);

  void deregister_one(Choices& choices);
  void note_invalidation(Stag stag);

  // Nothing has changed that was neither lent nor granted.
  void audit();
  // Whether a peer may ever have had these bytes from there.
  bool may_disclose(const RemoteAddress& source, Bytes bytes) const;

 private:
  struct Area {
    test::Buffer bytes;  // with a guard at each end
    test::Buffer expected;
    std::uint64_t address = 0;
    std::optional<core::Region> region;
    Stag stag{};
  };
  // A right of the peer's.
  struct Permit {
    Area* area;
    Stag stag;
    std::uint64_t address;
    std::size_t offset;  // in the area's bytes
    std::size_t size;
    Access access;
    bool has_ended = false;
  };

  Area& add_area(const std::shared_ptr<core::Domain>& domain, std::size_t size,
                 std::uint64_t address, const Access& access);
  void add_window(const std::shared_ptr<core::Domain>& domain, const core::Accessor& stream,
                  std::size_t offset, bool is_ours);
  static void excuse(Area& area, std::size_t offset, std::size_t size);

  std::deque<Area> areas_;
  std::deque<core::Window> windows_;
  std::vector<Permit> permits_;
  std::vector<Permit> decoys_;  // what the peer may think it has
  Area* sources_ = nullptr;
  Area* sinks_ = nullptr;
  Area* windowed_ = nullptr;
  std::vector<Slice> lent_;  // by address
};

}  // namespace iwarp::fuzz
