// People search traces for these strings, so each is pinned to its source: irdma's to the driver's
// spelling, and rdma-core's to its own headers and library.
#include "trace/format.hpp"

#include <gtest/gtest.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "tests/cm/hex.hpp"

namespace iwarp::trace {
namespace {

// `names` belong to the values from 0 up, and every value beyond them gives `fallback`.
template <typename Value>
void expect_names(const char* (*parse)(Value), std::initializer_list<const char*> names,
                  const char* fallback) {
  std::uint32_t value = 0;
  for (const char* name : names) EXPECT_STREQ(parse(Value{value++}), name);
  for (const std::uint32_t beyond : {value, 256U, 0x80000000U, 0xFFFFFFFFU}) {
    EXPECT_STREQ(parse(Value{beyond}), fallback) << beyond;
  }
}

struct Enumerator {
  std::uint32_t value;
  const char* name;
};
#define NAMED(enumerator) {enumerator, #enumerator}

void expect_enumerators(const char* (*parse)(std::uint32_t), const std::vector<Enumerator>& all) {
  for (const auto& [value, name] : all) EXPECT_STREQ(parse(value), name);
  for (const std::uint32_t beyond : {static_cast<std::uint32_t>(all.size()), 256U, 0xFFFFFFFFU}) {
    EXPECT_STREQ(parse(beyond), "Unknown") << beyond;
  }
}

// irdma swaps the port's bytes, and would print 21320.
TEST(PrintIpAddr, PrintsIpv4WithItsPort) {
  EXPECT_EQ(print_ip_addr({.family = Address::Family::ipv4, .ip = {192, 0, 2, 1}, .port = 18515}),
            "192.0.2.1:18515");
}

// irdma reverses each word, and records only the first.
TEST(PrintIpAddr, PrintsAllOfIpv6InBrackets) {
  EXPECT_EQ(print_ip_addr({.family = Address::Family::ipv6,
                           .ip = {0x20, 0x01, 0x0d, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4},
                           .port = 18515}),
            "[2001:db8::102:304]:18515");
}

TEST(PrintIpAddr, PrintsNoneForAnUnknownAddress) { EXPECT_EQ(print_ip_addr({}), "none"); }

TEST(ParseCmState, SpellsAsIrdmaDoes) {
  expect_names(parse_cm_state,
               {"UNKNOWN",
                "INITED",
                "LISTENING",
                "SYN_RCVD",
                "SYN_SENT",
                "ONE_SIDE_ESTABLISHED",
                "ESTABLISHED",
                "ACCEPTING",
                "MPAREQ_SENT",
                "MPAREQ_RCVD",
                "MPAREJ_RECVD",
                "OFFLOADED",
                "FIN_WAIT1",
                "FIN_WAIT2",
                "CLOSE_WAIT",
                "TIME_WAIT",
                "LAST_ACK",
                "CLOSING",
                "LISTENER_DESTROYED",
                "CLOSED"},
               "Bad state");
}

TEST(ParseCmEventType, SpellsAsIrdmaDoes) {
  expect_names(parse_cm_event_type,
               {"none", "CmEstablished", "CmMPA_REQ", "CmMPA_CONNECT", "CmMPA_ACCEPT",
                "CmMPA_REJECT", "CmMPA_ESTABLISHED", "CmConnected", "CmReset", "CmAborted"},
               "Unknown");
}

TEST(ParseIwEventType, SpellsAsIrdmaDoesAndHasNoEventZero) {
  expect_names(parse_iw_event_type,
               {"Unknown", "IwRequest", "IwReply", "IwEstablished", "IwDisconnect", "IwClose"},
               "Unknown");
}

TEST(ParseCmInput, GivesEachEnumeratorInCapitals) {
  using enum cm::Input;
  std::string names;
  for (const cm::Input input :
       {bind,        connect,    listen,          accept,    reject,
        disconnect,  abort,      listener_closed, exit,      syn,
        syn_ack,     ack,        ack_sent,        data,      fin,
        rst,         link_error, mpa_request,     mpa_reply, mpa_reject,
        mpa_invalid, rtr,        terminate,       timeout,   cm::Input{cm::kInputCount}}) {
    names.append(parse_cm_input(input)).append(" ");
  }
  EXPECT_EQ(names,
            "BIND CONNECT LISTEN ACCEPT REJECT DISCONNECT ABORT LISTENER_CLOSED EXIT SYN "
            "SYN_ACK ACK ACK_SENT DATA FIN RST LINK_ERROR MPA_REQUEST MPA_REPLY MPA_REJECT "
            "MPA_INVALID RTR TERMINATE TIMEOUT Unknown ");
}

TEST(ParseRdmaCmEvent, AgreesWithLibrdmacm) {
  std::vector<Enumerator> events;
  for (std::uint32_t event = 0; event <= RDMA_CM_EVENT_TIMEWAIT_EXIT; ++event) {
    events.push_back({event, rdma_event_str(static_cast<rdma_cm_event_type>(event))});
  }
  // Those of later releases.
  events.insert(events.end(), {{16, "RDMA_CM_EVENT_ADDRINFO_RESOLVED"},
                               {17, "RDMA_CM_EVENT_ADDRINFO_ERROR"},
                               {18, "RDMA_CM_EVENT_USER"},
                               {19, "RDMA_CM_EVENT_INTERNAL"}});
  expect_enumerators(parse_rdma_cm_event, events);
}

TEST(ParseWcStatus, AgreesWithTheVerbsHeader) {
  expect_enumerators(parse_wc_status, {NAMED(IBV_WC_SUCCESS),
                                       NAMED(IBV_WC_LOC_LEN_ERR),
                                       NAMED(IBV_WC_LOC_QP_OP_ERR),
                                       NAMED(IBV_WC_LOC_EEC_OP_ERR),
                                       NAMED(IBV_WC_LOC_PROT_ERR),
                                       NAMED(IBV_WC_WR_FLUSH_ERR),
                                       NAMED(IBV_WC_MW_BIND_ERR),
                                       NAMED(IBV_WC_BAD_RESP_ERR),
                                       NAMED(IBV_WC_LOC_ACCESS_ERR),
                                       NAMED(IBV_WC_REM_INV_REQ_ERR),
                                       NAMED(IBV_WC_REM_ACCESS_ERR),
                                       NAMED(IBV_WC_REM_OP_ERR),
                                       NAMED(IBV_WC_RETRY_EXC_ERR),
                                       NAMED(IBV_WC_RNR_RETRY_EXC_ERR),
                                       NAMED(IBV_WC_LOC_RDD_VIOL_ERR),
                                       NAMED(IBV_WC_REM_INV_RD_REQ_ERR),
                                       NAMED(IBV_WC_REM_ABORT_ERR),
                                       NAMED(IBV_WC_INV_EECN_ERR),
                                       NAMED(IBV_WC_INV_EEC_STATE_ERR),
                                       NAMED(IBV_WC_FATAL_ERR),
                                       NAMED(IBV_WC_RESP_TIMEOUT_ERR),
                                       NAMED(IBV_WC_GENERAL_ERR),
                                       NAMED(IBV_WC_TM_ERR),
                                       NAMED(IBV_WC_TM_RNDV_INCOMPLETE)});
}

TEST(ParseAsyncEvent, AgreesWithTheVerbsHeader) {
  expect_enumerators(parse_async_event, {NAMED(IBV_EVENT_CQ_ERR),
                                         NAMED(IBV_EVENT_QP_FATAL),
                                         NAMED(IBV_EVENT_QP_REQ_ERR),
                                         NAMED(IBV_EVENT_QP_ACCESS_ERR),
                                         NAMED(IBV_EVENT_COMM_EST),
                                         NAMED(IBV_EVENT_SQ_DRAINED),
                                         NAMED(IBV_EVENT_PATH_MIG),
                                         NAMED(IBV_EVENT_PATH_MIG_ERR),
                                         NAMED(IBV_EVENT_DEVICE_FATAL),
                                         NAMED(IBV_EVENT_PORT_ACTIVE),
                                         NAMED(IBV_EVENT_PORT_ERR),
                                         NAMED(IBV_EVENT_LID_CHANGE),
                                         NAMED(IBV_EVENT_PKEY_CHANGE),
                                         NAMED(IBV_EVENT_SM_CHANGE),
                                         NAMED(IBV_EVENT_SRQ_ERR),
                                         NAMED(IBV_EVENT_SRQ_LIMIT_REACHED),
                                         NAMED(IBV_EVENT_QP_LAST_WQE_REACHED),
                                         NAMED(IBV_EVENT_CLIENT_REREGISTER),
                                         NAMED(IBV_EVENT_GID_CHANGE),
                                         NAMED(IBV_EVENT_WQ_FATAL)});
}

TEST(ParseQpState, AgreesWithTheVerbsHeader) {
  expect_enumerators(parse_qp_state, {NAMED(IBV_QPS_RESET), NAMED(IBV_QPS_INIT), NAMED(IBV_QPS_RTR),
                                      NAMED(IBV_QPS_RTS), NAMED(IBV_QPS_SQD), NAMED(IBV_QPS_SQE),
                                      NAMED(IBV_QPS_ERR), NAMED(IBV_QPS_UNKNOWN)});
}

TEST(PrintRtrTypes, ListsThemOrSaysNone) {
  EXPECT_EQ(print_rtr_types({}), "none");
  EXPECT_EQ(print_rtr_types({.read = true}), "read");
  EXPECT_EQ(print_rtr_types({.send = true, .write = true, .read = true}), "send,write,read");
}

TEST(PrintHex, GivesTwoSmallDigitsForEachByte) {
  EXPECT_EQ(print_hex({}), "none");
  EXPECT_EQ(print_hex(test::hex("00 0F A0 FF")), "000fa0ff");
}

}  // namespace
}  // namespace iwarp::trace
