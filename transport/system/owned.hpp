// An object of a C library, which `destroy` ends.
#pragma once

#include <memory>

namespace iwarp {

template <auto destroy>
struct DestroyWith {
  void operator()(auto* object) const { destroy(object); }
};

template <typename Object, auto destroy>
using Owned = std::unique_ptr<Object, DestroyWith<destroy>>;

}  // namespace iwarp
