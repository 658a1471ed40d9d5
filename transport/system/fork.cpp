#include "transport/system/fork.hpp"

#include <array>
#include <ranges>

#include "trace/probes/fork.hpp"

namespace iwarp {
namespace {

struct Stage {
  std::mutex mutex;
  std::list<ForkHook::Handlers> hooks;

  void run(std::function<void()> ForkHook::Handlers::* handler) const {
    for (const ForkHook::Handlers& hook : hooks) {
      if (hook.*handler) (hook.*handler)();
    }
  }
};
using Stages = std::array<Stage, static_cast<std::size_t>(ForkStage::engines) + 1>;

Stages& stages();

void before_fork() {
  for (Stage& stage : stages()) {
    stage.mutex.lock();
    stage.run(&ForkHook::Handlers::before);
  }
}

template <bool is_child>
void after_fork() {
  if (is_child) ++forks_so_far;
  for (Stage& stage : std::views::reverse(stages())) {
    if (is_child) stage.run(&ForkHook::Handlers::in_child);
    stage.run(&ForkHook::Handlers::after);
    stage.mutex.unlock();
  }
}

// Never destroyed, since a program may fork while it exits.
Stages& stages() {
  static auto* const all = new Stages;
  return *all;
}

Stage& stage_of(ForkStage stage) {
  static std::once_flag once;
  Stages& all = stages();
  static constinit trace::ForkHandlers handlers{before_fork, after_fork<false>, after_fork<true>};
  std::call_once(once, [] { trace::on_fork(trace::ForkOrder::transport, handlers); });
  return all.at(static_cast<std::size_t>(stage));
}

}  // namespace

ForkHook::ForkHook(ForkStage stage, Handlers handlers) : stage_{stage} {
  Stage& own = stage_of(stage);
  const std::scoped_lock lock{own.mutex};
  entry_ = own.hooks.insert(own.hooks.end(), std::move(handlers));
}

ForkHook::~ForkHook() {
  Stage& own = stage_of(stage_);
  const std::scoped_lock lock{own.mutex};
  own.hooks.erase(entry_);
}

}  // namespace iwarp
