#include "transport/dropin/verbs/resources.hpp"

#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {
namespace {

// Its lock also guards each context's lists.
using ResourceCounts = Locked<std::array<int, Resource::kKinds>, Table::contexts>;

}  // namespace

Resource::Resource(ibv_context* context, Kind kind, std::function<void()> release)
    : kind_{kind}, release_{std::move(release)} {
  const auto index = static_cast<std::size_t>(kind);
  const ResourceCounts counts;
  if (counts->at(index) == kMaxResources) {
    throw_error(ENOMEM, "the device already has " + std::to_string(kMaxResources) +
                            " objects of this kind");
  }
  ++counts->at(index);
  self(context).resources.by_kind_.at(index).push_back(*this);
}

Resource::~Resource() {
  const ResourceCounts counts;
  if (!is_linked()) return;
  unlink();
  --counts->at(static_cast<std::size_t>(kind_));
}

void Resources::release_all() {
  const ResourceCounts counts;
  for (std::size_t kind = 0; kind < by_kind_.size(); ++kind) {
    by_kind_.at(kind).clear_and_dispose([&](Resource* resource) {
      --counts->at(kind);
      if (resource->release_) resource->release_();
    });
  }
}

}  // namespace iwarp::dropin
