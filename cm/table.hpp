// The transition table: the only place where a node's state changes. machine.cpp hands it to
// Boost.MSM. Of the rows for one state and input, the first whose guard holds is taken.
#pragma once

#include <array>

#include "cm/closing.hpp"
#include "cm/opening.hpp"
#include "cm/table_syntax.hpp"

namespace iwarp::cm::table {

using S = State;
using I = Input;
using boost::mp11::mp_append;

// No segment has been sent, or the last one sent was a reset.
inline constexpr States kUnconnected =
    any_of(S::unknown, S::inited, S::listening, S::listener_destroyed);
// TCP's handshake is under way or done, and the data path has not started.
inline constexpr States kOpening = any_of(S::syn_sent, S::one_side_established, S::mpareq_sent,
                                          S::syn_rcvd, S::established, S::mpareq_rcvd);
inline constexpr States kStreaming = any_of(S::accepting, S::offloaded);
// The end status is set, and the peer still has something to say.
inline constexpr States kClosing =
    any_of(S::mparej_rcvd, S::fin_wait1, S::fin_wait2, S::closing, S::close_wait, S::last_ack);
inline constexpr States kConnected = kOpening + kStreaming + kClosing;

// clang-format off
//   from                     input           to                       action                  guard
using ActiveOpen = mp_append<
  On<S::unknown,              I::bind,        S::inited>,
  On<S::inited,               I::connect,     S::syn_sent,             start_connecting,       may_connect>,
  On<S::syn_sent,             I::syn_ack,     S::one_side_established, send_ack>,
  On<S::syn_sent,             I::rst,         S::inited,               wait_to_retry,          may_retry>,
  On<S::syn_sent,             I::rst,         S::closed,               report_refused>,
  On<S::syn_sent,             I::syn,         S::closed,               end_with_rst>,
  On<S::inited,               I::timeout,     S::syn_sent,             send_syn,               retry_is_due>,
  On<S::one_side_established, I::ack_sent,    S::mpareq_sent,          send_request>,
  On<S::mpareq_sent,          I::syn_ack,     kStay,                   send_ack>,
  On<S::mpareq_sent,          I::mpa_reply,   S::offloaded,            offload,                reply_is_usable>,
  On<S::mpareq_sent,          I::mpa_reply,   S::fin_wait1,            terminate_reply>,
  On<S::mpareq_sent,          I::mpa_reject,  S::mparej_rcvd,          report_rejected>,
  On<S::mpareq_sent, any_of(I::fin, I::rst),  S::syn_sent,             fall_back,              may_fall_back>>;

using PassiveOpen = mp_append<
  On<S::unknown,              I::listen,      S::listening,            become_responder>,
  On<S::listening,            I::syn,         S::syn_rcvd,             send_syn_ack>,
  On<S::syn_rcvd,             I::syn,         kStay,                   send_syn_ack>,
  On<S::syn_rcvd,             I::ack,         S::established,          await_request>,
  On<S::established,          I::mpa_request, S::mpareq_rcvd,          report_request>,
  On<S::mpareq_rcvd,          I::accept,      S::accepting,            send_reply,             reply_fits_and_needs_rtr>,
  On<S::mpareq_rcvd,          I::accept,      S::offloaded,            send_reply_and_offload, reply_fits>,
  On<S::mpareq_rcvd,          I::reject,      S::fin_wait1,            send_reject,            reply_fits>,
  On<S::accepting,            I::rtr,         S::offloaded,            report_established>>;

using FailedOpen = mp_append<
  On<any_of(S::established, S::mpareq_sent), I::mpa_invalid,    S::closed,             end_with_rst>,
  On<kOpening - S::syn_sent + S::accepting,  I::fin,            S::last_ack,           end_with_fin>,
  On<kOpening,                               I::disconnect,     S::closed,             end_with_rst>,
  On<kOpening - S::syn_sent - S::syn_rcvd + S::accepting,
                                             I::hang_up,        S::fin_wait1,          end_with_fin>,
  On<any_of(S::syn_rcvd, S::established, S::mpareq_rcvd),
                                             I::listener_closed, S::listener_destroyed, end_with_rst>,
  On<S::listening,                           I::listener_closed, S::closed,            end_silently>,
  On<S::listener_destroyed,    any_of(I::reject, I::timeout),   S::closed>,
  On<S::mparej_rcvd,                         I::fin,            S::last_ack,           end_with_fin>,
  On<S::mparej_rcvd,                         I::disconnect,     S::fin_wait1,          end_with_fin>>;

using OrderlyClose = mp_append<
  On<kStreaming,    any_of(I::disconnect, I::terminate), S::fin_wait1,  end_with_fin>,
  On<S::fin_wait1,  I::ack,                              S::fin_wait2>,
  On<S::fin_wait1,  I::fin,                              S::closing,    send_ack>,
  On<S::fin_wait2,  I::fin,                              S::time_wait,  send_ack>,
  On<S::closing,    I::ack,                              S::time_wait>,
  On<S::time_wait,  I::fin,                              kStay,         send_ack>,
  On<S::time_wait,  any_of(I::timeout, I::abort, I::exit), S::closed>,
  On<S::offloaded,  I::fin,                              S::close_wait, end_with_ack>,
  On<S::close_wait, I::disconnect,                       S::last_ack,   end_with_fin>,
  On<S::last_ack,   I::ack,                              S::closed>>;

using AbortiveClose = mp_append<
  On<kConnected - S::syn_sent,  I::rst,                                   S::closed, end_silently>,
  On<kConnected,                any_of(I::link_error, I::exit),           S::closed, end_silently>,
  On<kConnected,                I::abort,                                 S::closed, end_with_rst>,
  On<kConnected - S::offloaded, I::timeout,                               S::closed, end_with_rst>,
  On<kUnconnected,              any_of(I::disconnect, I::abort, I::exit), S::closed, end_silently>>;
// clang-format on

using Rows = mp_append<ActiveOpen, PassiveOpen, FailedOpen, OrderlyClose, AbortiveClose>;

// What becomes of an input that no row takes. The first match counts.
inline constexpr std::array kWithoutRow{
    // Calls at the wrong time, or with too much private data.
    refuse(kAnyState, any_of(I::bind, I::listen, I::connect, I::accept, I::hang_up)),
    // Giving up on what has ended already is no mistake.
    ignore(kClosing + any_of(S::time_wait, S::closed), any_of(I::reject, I::disconnect)),
    ignore(S::closed, any_of(I::abort, I::exit)),
    refuse(kAnyState, I::reject),
    // A connection that the application has taken outlives its listener.
    ignore(kAnyState, I::listener_closed),

    // Nothing is wrong with an acknowledgement, part of a frame, or data while closing.
    ignore(kConnected + S::time_wait, any_of(I::ack, I::ack_sent, I::data)),
    // Repeats of segments that have had their effect.
    ignore(kConnected + S::time_wait, any_of(I::syn, I::syn_ack)),
    ignore(any_of(S::close_wait, S::last_ack, S::closing), I::fin),
    // A FIN means nothing before the SYN-ACK (RFC 9293 section 3.10.7.3).
    ignore(S::syn_sent, I::fin),
    // A reset must not cut TIME_WAIT short (RFC 1337).
    ignore(S::time_wait, any_of(I::rst, I::link_error)),
    // There is no TCP connection for these to belong to.
    ignore(kUnconnected + S::closed,
           any_of(I::syn, I::syn_ack, I::ack, I::ack_sent, I::data, I::fin, I::rst, I::link_error)),

    // The data path may report just after it was stopped.
    ignore(kClosing + any_of(S::offloaded, S::time_wait, S::closed), any_of(I::rtr, I::terminate)),
    // A timer may fire just after its state was left.
    ignore(any_of(S::unknown, S::inited, S::listening, S::offloaded, S::closed), I::timeout),

    // Frames and FPDUs out of turn.
    refuse(kAnyState, any_of(I::mpa_request, I::mpa_reply, I::mpa_reject, I::mpa_invalid, I::rtr,
                             I::terminate)),
};

}  // namespace iwarp::cm::table
