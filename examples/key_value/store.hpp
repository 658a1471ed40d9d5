// The key-value server's data.
//
// A stored value never changes. A put makes a new one, and the old one lasts for as long as a
// client has a window onto it. So a Read gets one whole value, whatever is put or erased meanwhile.
#pragma once

#include <iwarp/iwarp.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol.hpp"

namespace kv {

// Of all values: those that are stored, still being read, or on their way in.
struct Usage {
  std::size_t values = 0;
  std::size_t bytes = 0;
};

class Value {
 public:
  Value(const iwarp::ProtectionDomain& domain, std::size_t size, Usage& usage)
      : bytes_(size), region_{domain, bytes_, kReadTarget}, usage_{usage} {
    ++usage_.values;
    usage_.bytes += size;
  }
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value() {
    --usage_.values;
    usage_.bytes -= bytes_.size();
  }

  std::span<std::byte> bytes() { return bytes_; }
  iwarp::Slice slice() const { return region_.slice(0, bytes_.size()); }

  // The client that it came from has seen the old STag.
  void make_read_only(const iwarp::ProtectionDomain& domain) {
    region_ = iwarp::MemoryRegion{domain, bytes_, {}};
  }

 private:
  std::vector<std::byte> bytes_;
  iwarp::MemoryRegion region_;
  Usage& usage_;
};

// It must outlive its values.
class Store {
 public:
  explicit Store(const iwarp::ProtectionDomain& domain) : domain_{domain} {}

  // Null if there is no room.
  std::shared_ptr<Value> allocate(std::size_t size) {
    if (usage_.values >= kLimit.values || usage_.bytes + size > kLimit.bytes) return nullptr;
    return std::make_shared<Value>(domain_, size, usage_);
  }

  void put(const std::string& key, const std::shared_ptr<Value>& value) {
    value->make_read_only(domain_);
    values_[key] = value;
  }

  // Null if there is none.
  std::shared_ptr<const Value> get(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second;
  }

  bool erase(const std::string& key) { return values_.erase(key) != 0; }

  std::size_t keys() const { return values_.size(); }
  const Usage& usage() const { return usage_; }

 private:
  // A device has 131,072 regions and windows.
  static constexpr Usage kLimit{.values = 100'000, .bytes = std::size_t{1} << 30};

  const iwarp::ProtectionDomain& domain_;
  Usage usage_;
  std::unordered_map<std::string, std::shared_ptr<const Value>> values_;
};

}  // namespace kv
