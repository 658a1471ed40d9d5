// Stands between the data path and TCP on a connection that has faults coming, and only there. It
// passes whole FPDUs, counts them, and stops at the one after which a fault is due.
// The data path and the link both call it, each under its own lock, so it has one too.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "cm/mpa_negotiation.hpp"
#include "transport/faults/fault.hpp"
#include "transport/link/byte_stream.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::link {

class FaultyStream final : public ByteStream {
 public:
  // `counted` are triggered by messages or bytes. `wake` has the link advanced, under any lock.
  FaultyStream(ByteStream& tcp, const cm::MpaParameters& mpa_parameters,
               std::vector<const faults::Fault*> counted, std::function<void()> wake);

  Received read(MutableBytes buffer) override;
  std::size_t write(std::span<const iovec> pieces) override;
  std::size_t segment_size() const override { return tcp_.segment_size(); }

  // The faults that it has stopped for. It goes on at the next flow().
  std::vector<const faults::Fault*> take_due();
  // Passes on what is waiting, unless it is muted or has stopped again.
  void flow();
  void set_muted(bool muted);
  void spoil_next_crc();

  // The data path has let go: what it had begun to send is taken whatever the room.
  void close();
  // Forgets what has not gone to TCP, and returns the framing of what would go next.
  wire::Framing cut_off();

 private:
  struct Direction {
    wire::Framing framing;
    std::vector<std::byte> bytes;
    std::size_t passed = 0;  // of `bytes`
    bool begins_with_rtr = false;
  };

  std::size_t unsent_of_written() const override;
  bool is_open() const { return !muted_ && !stopped_; }
  void pass_outgoing();
  void pass_incoming();
  // Counts the next FPDU and returns its bytes, or none if it is not whole yet.
  MutableBytes pass_fpdu(Direction& direction);
  void stop_if_due();

  ByteStream& tcp_;
  std::function<void()> wake_;

  mutable std::mutex mutex_;
  std::vector<const faults::Fault*> counted_;
  std::vector<const faults::Fault*> due_;
  Direction outgoing_;
  Direction incoming_;
  bool awaits_rtr_;
  std::uint64_t messages_ = 0;
  std::uint64_t bytes_ = 0;
  bool muted_ = false;
  bool stopped_ = false;
  bool spoils_crc_ = false;
  bool closed_ = false;
  bool tcp_ended_ = false;
};

}  // namespace iwarp::link
