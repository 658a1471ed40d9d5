// The names that traces and tools print. Any value is safe to pass, in the table or not.
#pragma once

#include <cstdint>
#include <string>

#include "cm/bytes.hpp"
#include "cm/mpa_frame.hpp"
#include "cm/states.hpp"
#include "iwarp/address.hpp"
#include "iwarp/rtr.hpp"

namespace iwarp::trace {

// Stands for an empty string, which no event may hold: babeltrace2 2.0 prints an earlier event's
// value in its place.
inline constexpr const char* kNone = "none";

// "192.0.2.1:7174" or "[2001:db8::1]:7174"; "none" for an address that is not known yet.
std::string print_ip_addr(const Address& address);

// These three print what Linux's irdma driver prints, fallbacks included.
const char* parse_cm_state(cm::State state);
const char* parse_cm_event_type(cm::CmEvent event);
const char* parse_iw_event_type(cm::IwEvent event);

const char* parse_cm_input(cm::Input input);
const char* parse_mpa_error(cm::MpaError error);

// rdma-core's enumerators by name, such as "RDMA_CM_EVENT_ESTABLISHED"; otherwise "Unknown".
const char* parse_rdma_cm_event(std::uint32_t event);
const char* parse_wc_status(std::uint32_t status);
const char* parse_async_event(std::uint32_t event);
const char* parse_qp_state(std::uint32_t state);

// "write,read", or "none".
std::string print_rtr_types(RtrTypes types);
// "6869", or "none".
std::string print_hex(Bytes bytes);

}  // namespace iwarp::trace
