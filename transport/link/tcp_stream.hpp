// The byte stream of a kernel socket.
#pragma once

#include <optional>
#include <vector>

#include "transport/link/byte_stream.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

class TcpStream final : public ByteStream {
 public:
  explicit TcpStream(Socket socket) : socket_{std::move(socket)} {}

  Received read(MutableBytes buffer) override;
  std::size_t write(std::span<const iovec> pieces) override;
  std::size_t segment_size() const override { return socket_.segment_size(); }

  // Gives back bytes that came behind an MPA frame.
  void unread(Bytes bytes) { unread_.assign(bytes.begin(), bytes.end()); }
  // Throws away what has arrived, to get at the end behind it.
  void discard_input();

  // How the peer's direction ended, once reading got there: 0 for a FIN, or an errno value.
  std::optional<int> end() const { return end_ != kOpen ? std::optional{end_} : std::nullopt; }
  void fail(int error) { end_ = error; }

  Socket& socket() { return socket_; }
  const Socket& socket() const { return socket_; }

 private:
  std::size_t unsent_of_written() const override { return socket_.unsent(); }
  std::size_t send(std::span<const iovec> pieces);
  std::size_t receive(void* buffer, std::size_t size, int flags);

  Socket socket_;
  std::vector<std::byte> unread_;
  int write_error_ = 0;
  // Not an optional: g++ branches on the value of an empty one, which valgrind reports.
  static constexpr int kOpen = -1;
  int end_ = kOpen;
};

}  // namespace iwarp::link
