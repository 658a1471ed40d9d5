// Registered memory, and windows onto it.
#pragma once

#include <memory>
#include <mutex>

#include "transport/core/device.hpp"
#include "transport/core/memory/address_space.hpp"
#include "transport/core/memory/locked_pages.hpp"

namespace iwarp::core {

struct Registration {
  MutableBytes memory;
  std::uint64_t address = 0;  // by which requests name the first byte
  Access access;
  bool allows_windows = false;
};

class Region {
 public:
  // Throws if the memory is not mapped with the rights asked for.
  Region(std::shared_ptr<Domain> domain, const Registration& registration);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  // Revokes the windows that are bound to it.
  ~Region();

  Stag stag() const { return stag_; }
  const Registration& registration() const { return registration_; }
  const std::shared_ptr<Domain>& domain() const { return domain_; }

  // Makes the STag invalid. Throws, and changes nothing, while a window is bound to the region.
  void revoke();
  // Keeps the STag. Throws as the constructor and revoke() do, and then changes nothing.
  void change(std::shared_ptr<Domain> domain, const Registration& registration);

 private:
  void publish();
  std::unique_ptr<Backing> backing_for(const Registration& registration) const;

  std::shared_ptr<Domain> domain_;
  Registration registration_;
  LockedPages locked_pages_;
  StagEntry& entry_;
  Stag stag_;
  address_space::Watched backing_;
};

class Window {
 public:
  struct Binding {
    Stag region{};
    std::uint64_t address = 0;
    std::uint64_t length = 0;
    Access access;
    bool zero_based = false;
    std::uint8_t key = 0;
  };

  // A window of one stream (verbs type 2) serves the queue pair that bound it, and must be
  // invalidated before it is bound again. The other kind serves its whole domain.
  Window(std::shared_ptr<Domain> domain, bool one_stream);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  Stag stag(std::uint8_t key) const { return make_stag(entry_.index, key); }
  // A length of 0 unbinds the other kind. False if the binding is not allowed.
  bool bind(const Accessor& accessor, const Binding& binding);

 private:
  std::shared_ptr<Domain> domain_;
  bool one_stream_;
  StagEntry& entry_;
  std::mutex mutex_;
};

}  // namespace iwarp::core
