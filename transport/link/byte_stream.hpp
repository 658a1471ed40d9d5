// What the data path runs on. Nothing here blocks, and one thread uses it at a time.
#pragma once

#include <sys/uio.h>

#include <span>
#include <vector>

#include "cm/bytes.hpp"
#include "transport/link/injected_faults.hpp"
#include "transport/link/pool.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::link {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  struct Received {
    std::size_t size = 0;
    bool ended = false;  // nothing more will come
  };
  virtual Received read(MutableBytes buffer) = 0;

  // Takes what there is room for and returns how much that was. Call flush() first. A broken
  // stream takes nothing, and shows its end to the reader after the last byte that arrived.
  virtual std::size_t write(std::span<const iovec> pieces) = 0;

  // The most that one segment of the underlying transport carries.
  virtual std::size_t segment_size() const = 0;

  // How many of the bytes that were written or enqueued have not left this host.
  std::size_t unsent() const {
    return unsent_of_written() + (backlog_ ? backlog_->size() - flushed_ : 0);
  }

  // Keeps bytes that must go out before any others, such as the rest of an FPDU.
  void enqueue(Bytes bytes) {
    if (!backlog_) {
      backlog_ = BacklogPool::borrow();
      backlog_->clear();
      backlog_->reserve(wire::kRoomForAnyFpdu);
      flushed_ = 0;
    }
    backlog_->insert(backlog_->end(), bytes.begin(), bytes.end());
  }

  // True once everything enqueued has been written.
  bool flush() {
    if (!backlog_) return true;
    const iovec rest{backlog_->data() + flushed_, backlog_->size() - flushed_};
    flushed_ += write({&rest, 1});
    if (flushed_ < backlog_->size()) return false;
    backlog_.reset();
    return true;
  }

  // A stream that a link lends out must obey it.
  InjectedFaults injected_faults;

 protected:
  virtual std::size_t unsent_of_written() const { return 0; }

  void move_backlog_to(ByteStream& other) {
    if (backlog_) other.enqueue(Bytes{*backlog_}.subspan(flushed_));
    backlog_.reset();
  }

 private:
  using BacklogPool = Pool<std::vector<std::byte>>;

  BacklogPool::Handle backlog_;
  std::size_t flushed_ = 0;
};

}  // namespace iwarp::link
