// The table's actions that end a connection, early or late. Each sets its end status.
#pragma once

namespace iwarp::cm {

struct Context;

// Before OFFLOADED.
void report_refused(Context& node);
void report_rejected(Context& node);
void send_reject(Context& node);
void terminate_reply(Context& node);

// At any time. The input gives the cause; the actions differ in what the peer is sent.
void end_silently(Context& node);
void end_with_fin(Context& node);
void end_with_rst(Context& node);
void end_with_ack(Context& node);

}  // namespace iwarp::cm
