// The table's guards and actions from the first SYN to OFFLOADED.
#pragma once

namespace iwarp::cm {

struct Context;

bool may_connect(const Context& node);
bool reply_fits(const Context& node);
bool reply_fits_and_needs_rtr(const Context& node);
bool reply_is_usable(const Context& node);
bool may_retry(const Context& node);
bool retry_is_due(const Context& node);
bool may_fall_back(const Context& node);

// The initiator.
void start_connecting(Context& node);
void send_syn(Context& node);
void send_ack(Context& node);
void wait_to_retry(Context& node);
void send_request(Context& node);
void fall_back(Context& node);
void offload(Context& node);

// The responder.
void become_responder(Context& node);
void send_syn_ack(Context& node);
void await_request(Context& node);
void report_request(Context& node);
void send_reply(Context& node);
void send_reply_and_offload(Context& node);
void report_established(Context& node);

}  // namespace iwarp::cm
