// A ring of fixed capacity whose entries are filled in place.
#pragma once

#include <cstddef>
#include <vector>

namespace iwarp::core {

template <typename Entry>
class Fifo {
 public:
  explicit Fifo(std::size_t capacity) : capacity_{capacity} { entries_.reserve(capacity); }

  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == capacity_; }

  // It holds what an earlier one has left.
  Entry& push_back() {
    std::size_t index = front_ + size_++;
    if (index >= capacity_) index -= capacity_;
    return index < entries_.size() ? entries_[index] : first_use();
  }

  Entry& front() { return entries_[front_]; }
  // Starting over keeps a deep queue that is seldom full on few cache lines and pages.
  void pop_front() {
    if (--size_ == 0 || ++front_ == capacity_) front_ = 0;
  }

 private:
  [[gnu::noinline]] Entry& first_use() { return entries_.emplace_back(); }

  std::vector<Entry> entries_;
  std::size_t capacity_;
  std::size_t front_ = 0;
  std::size_t size_ = 0;
};

}  // namespace iwarp::core
