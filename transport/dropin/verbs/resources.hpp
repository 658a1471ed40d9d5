// What a context owns. Closing it releases whatever the program has left, as the kernel would. The
// handles stay, so that they can still be destroyed.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <functional>

#include "transport/system/fork.hpp"

namespace iwarp::dropin {

// Of each kind in the process. The core has a limit of its own for some.
inline constexpr int kMaxResources = 1 << 17;

class Resource : public boost::intrusive::list_base_hook<
                     boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  // In the order in which they are released.
  enum class Kind : std::uint8_t {
    queue_pair,
    address,
    window,
    region,
    receives,
    completions,
    domain
  };
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::domain) + 1;

  // Throws if there are too many. `release` is called at most once, and not by the destructor.
  Resource(ibv_context* context, Kind kind, std::function<void()> release = {});
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource();

  // It was made before a fork(), when threads that are not here may have held its locks.
  bool is_inherited() const { return generation_ != fork_generation(); }

 private:
  friend class Resources;

  Kind kind_;
  std::function<void()> release_;
  unsigned generation_ = fork_generation();
};

class Resources {
 public:
  void release_all();

 private:
  friend class Resource;

  std::array<boost::intrusive::list<Resource, boost::intrusive::constant_time_size<false>>,
             Resource::kKinds>
      by_kind_;
};

}  // namespace iwarp::dropin
