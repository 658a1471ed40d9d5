// Joins one of iwarp's descriptors to an Asio event loop.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

namespace kv {

// Calls a handler whenever the descriptor is readable. While the loop runs, only that handler may
// destroy it, since Asio cannot take back a call that it has queued.
class DescriptorWatch {
 public:
  template <typename Handler>
  DescriptorWatch(boost::asio::io_context& loop, int descriptor, Handler handler)
      : descriptor_{loop, descriptor} {
    wait(handler);
  }
  DescriptorWatch(const DescriptorWatch&) = delete;
  DescriptorWatch& operator=(const DescriptorWatch&) = delete;
  // Asio would close it, and it is iwarp's.
  ~DescriptorWatch() { descriptor_.release(); }

 private:
  using Descriptor =
      boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

  template <typename Handler>
  void wait(Handler handler) {
    descriptor_.async_wait(Descriptor::wait_read, [this, handler](boost::system::error_code error) {
      if (error) return;
      wait(handler);
      handler();
    });
  }

  Descriptor descriptor_;
};

}  // namespace kv
