// What a connection or a listener needs to know of its device.
#pragma once

#include <memory>

#include "transport/connect/demultiplexers.hpp"
#include "transport/link/settings.hpp"

namespace iwarp::connect {

// How it is learnt that the peer is one of our own ends.
enum class Recognition : std::uint8_t {
  never,
  on_contact,  // by its listener's name on this host, or else by a greeting
  always,      // nobody else connects by hand
};

struct Settings {
  link::Settings link;
  Recognition recognition = Recognition::never;
  bool is_by_hand = false;  // so either end may well be first
  bool allows_shared_memory = false;
  // The side that closes is told of the end only after the other, as by InfiniBand's DREP.
  bool end_awaits_peer = false;
  unsigned progress_threads = 1;
  std::shared_ptr<Demultiplexers> demultiplexers;  // for the segment link
};

}  // namespace iwarp::connect
