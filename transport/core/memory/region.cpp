#include "transport/core/memory/region.hpp"

#include <sys/mman.h>

#include "transport/system/random.hpp"

namespace iwarp::core {
namespace {

bool lets_peer_modify(const Access& access) { return access.remote_write || access.remote_atomic; }

// An adapter's driver pins the pages. Faulting them in has the same two effects that programs
// rely on: bad memory is refused now instead of crashing later, and no page fault delays data.
void fault_in(MutableBytes memory, bool writable) {
  if (memory.empty()) return;
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::size_t lead = begin % page_size();
  void* page = reinterpret_cast<void*>(begin - lead);
  const int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  // Before Linux 5.14 all that can be asked is whether the pages are mapped.
  const bool can_populate = ::madvise(page, 0, advice) == 0;
  const int result = can_populate ? ::madvise(page, lead + memory.size(), advice)
                                  : ::msync(page, lead + memory.size(), MS_ASYNC);
  if (result != 0) {
    throw_error(EFAULT, writable ? "the memory to register is not all mapped and writable"
                                 : "the memory to register is not all mapped and readable");
  }
}

Registration validated(const Registration& registration) {
  if (lets_peer_modify(registration.access) && !registration.access.local_write) {
    throw_error(EINVAL, "remote write and atomic access need local write access");
  }
  const std::size_t size = registration.memory.size();
  if (registration.address + size < size ||
      reinterpret_cast<std::uintptr_t>(registration.memory.data()) + size < size) {
    throw_error(EINVAL, "the region's addresses wrap around");
  }
  fault_in(registration.memory, registration.access.local_write);
  return registration;
}

}  // namespace

Region::Region(std::shared_ptr<Domain> domain, const Registration& registration)
    : domain_{std::move(domain)},
      registration_{validated(registration)},
      locked_pages_{domain_->device(), registration.memory},
      entry_{domain_->device().stags().allocate()},
      stag_{make_stag(entry_.index, unpredictable<std::uint8_t>())} {
  try {
    address_space::watch(backing_, backing_for(registration_));
  } catch (...) {
    domain_->device().stags().free(entry_);
    throw;
  }
  publish();
}

Region::~Region() {
  StagTable::revoke(entry_);
  domain_->device().stags().revoke_windows_on(entry_);
  backing_.reset();
  domain_->device().stags().free(entry_);
}

std::unique_ptr<Backing> Region::backing_for(const Registration& registration) const {
  return address_space::backing_of(entry_, registration.memory, registration.access.local_write);
}

void Region::revoke() {
  if (entry_.windows == 0) {
    StagTable::revoke(entry_);
    if (entry_.windows == 0) return;
    publish();  // a bind came in between
  }
  throw_error(EBUSY, "a memory window is still bound to the region");
}

void Region::change(std::shared_ptr<Domain> domain, const Registration& registration) {
  std::unique_ptr<Backing> backing = backing_for(validated(registration));
  revoke();
  try {
    locked_pages_.change(registration.memory);
  } catch (...) {
    publish();
    throw;
  }
  address_space::watch(backing_, std::move(backing));
  domain_ = std::move(domain);
  registration_ = registration;
  publish();
}

void Region::publish() {
  StagTable::publish(entry_, stag_,
                     {.domain = domain_.get(),
                      .memory = registration_.memory,
                      .address = registration_.address,
                      .access = registration_.access,
                      .allows_windows = registration_.allows_windows});
}

Window::Window(std::shared_ptr<Domain> domain, bool one_stream)
    : domain_{std::move(domain)},
      one_stream_{one_stream},
      entry_{domain_->device().stags().allocate()} {}

Window::~Window() { domain_->device().stags().free(entry_); }

bool Window::bind(const Accessor& accessor, const Binding& binding) {
  const std::scoped_lock lock{mutex_};
  if (accessor.domain != domain_.get() || (one_stream_ && entry_.stag.load() != Stag{}))
    return false;
  if (binding.length == 0) {
    if (one_stream_) return false;
    StagTable::revoke(entry_);
    return true;
  }
  Resolved region;
  domain_->device().stags().admit(
      accessor, binding.region, binding.address, binding.length,
      lets_peer_modify(binding.access) ? Use::local_write : Use::local_read, region);
  if (!region.pin || !region.pin->grant.allows_windows) return false;

  Grant grant{.domain = domain_.get(),
              .memory = region.memory,
              .address = binding.zero_based ? 0 : binding.address,
              .access = binding.access,
              .region = region.pin.get(),
              .queue_pair = one_stream_ ? accessor.queue_pair : 0};
  // A peer must not be able to take away what other streams share (RFC 5040 section 8.1.1).
  grant.access.remote_invalidate = one_stream_;
  StagTable::revoke(entry_);
  StagTable::publish(entry_, stag(binding.key), grant);
  return true;
}

}  // namespace iwarp::core
