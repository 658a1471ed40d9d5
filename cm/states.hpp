// The vocabulary of the connection manager. States and events have the values of Linux's irdma
// driver, so that what people know from its traces carries over.
#pragma once

#include <cstddef>
#include <cstdint>

namespace iwarp::cm {

enum class State : std::uint32_t {
  unknown = 0,               // new, with no role yet
  inited = 1,                // an initiator with its addresses; also where it waits to try again
  listening = 2,             // a responder made for an incoming SYN
  syn_rcvd = 3,              // SYN-ACK outstanding
  syn_sent = 4,              // SYN outstanding
  one_side_established = 5,  // own SYN acknowledged, the peer's not yet
  established = 6,           // TCP is up and the MPA request is awaited
  accepting = 7,             // reply sent, RTR awaited
  mpareq_sent = 8,           // MPA reply awaited
  mpareq_rcvd = 9,           // the application's answer awaited
  mparej_rcvd = 10,          // rejected; the peer's FIN awaited
  offloaded = 11,            // the data path owns the stream
  fin_wait1 = 12,            // own FIN unacknowledged
  fin_wait2 = 13,            // own FIN acknowledged, the peer's awaited
  close_wait = 14,           // the peer's FIN seen, the data path winding down
  time_wait = 15,            // both FINs done; a repeated one is still answered
  last_ack = 16,             // the peer closed first; own FIN unacknowledged
  closing = 17,              // the FINs crossed
  listener_destroyed = 18,   // reset because its listener went away; awaits its owner
  closed = 19,
};
inline constexpr std::size_t kStateCount = 20;

enum class Input : std::uint32_t {
  // From the application.
  bind,  // the node has its addresses and will initiate
  connect,
  listen,  // the node was made by a listener
  accept,
  reject,
  disconnect,  // an orderly close
  abort,       // an abortive close
  hang_up,     // a FIN in the middle of the MPA exchange, which only a fault asks for
  listener_closed,
  exit,  // the process ends, leaving TCP to the kernel

  // From TCP.
  syn,
  syn_ack,
  ack,       // everything sent so far is acknowledged
  ack_sent,  // the ACK that completes the handshake has left
  data,      // bytes that complete no MPA frame
  fin,
  rst,
  link_error,  // an ICMP error, or a local failure

  // From the bytes that complete an MPA frame.
  mpa_request,
  mpa_reply,
  mpa_reject,
  mpa_invalid,

  // From the data path.
  rtr,        // the initiator's first FPDU has arrived
  terminate,  // a Terminate was sent or received

  timeout,
};
inline constexpr std::size_t kInputCount = static_cast<std::size_t>(Input::timeout) + 1;

// What the connection manager concluded.
enum class CmEvent : std::uint32_t {
  unknown = 0,
  established = 1,      // TCP is up
  mpa_req = 2,          // a valid request arrived
  mpa_connect = 3,      // a request was sent
  mpa_accept = 4,       // an accepting reply was sent
  mpa_reject = 5,       // a rejecting reply arrived
  mpa_established = 6,  // the responder is ready for data
  connected = 7,        // the initiator is ready for data
  reset = 8,            // an established connection was lost
  aborted = 9,          // the connection failed while opening
};

// What the application is told.
enum class IwEvent : std::uint32_t {
  connect_request = 1,
  connect_reply = 2,  // an initiator's result, good or bad
  established = 3,    // a responder's result, good or bad
  disconnect = 4,     // the peer or an error ended the connection; `close` follows
  close = 5,
};

enum class Role : std::uint8_t { initiator, responder };

}  // namespace iwarp::cm
