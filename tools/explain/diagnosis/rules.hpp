// Each cause is a rule: it recognises its cause and words it, or answers nothing.
// diagnose.cpp has their order.
#pragma once

#include "tools/explain/diagnosis/case.hpp"

namespace iwarp::tools::rules {

// injected.cpp: it was done on purpose.
Verdict injected_fault(const Case& c);

// adapter_rules.cpp: the software device refused what an adapter refuses.
Verdict adapter_rule(const Case& c);

// local.cpp: the trouble is on one side's own machine.
Verdict device_removed(const Case& c);
Verdict port_down(const Case& c);
Verdict resource_limit(const Case& c);
Verdict no_device(const Case& c);
Verdict address_in_use(const Case& c);
Verdict address_not_local(const Case& c);
Verdict no_route(const Case& c);
Verdict verb_failed(const Case& c);
Verdict call_failed(const Case& c);
Verdict gave_up(const Case& c);

// listeners.cpp: the request did not get through to a yes.
Verdict nothing_listening(const Case& c);
Verdict backlog_full(const Case& c);
Verdict listener_out_of_resources(const Case& c);
Verdict listener_closed(const Case& c);
Verdict never_accepted(const Case& c);
Verdict not_accepted_yet(const Case& c);  // and nobody has given up: a hang
Verdict rejected(const Case& c);

// mpa.cpp: the two sides do not agree.
Verdict not_iwarp(const Case& c);
Verdict mpa_revision(const Case& c);
Verdict private_data_too_long(const Case& c);
Verdict mpa_malformed(const Case& c);
Verdict ird_ord(const Case& c);
Verdict peer_to_peer(const Case& c);
Verdict rtr_type(const Case& c);
Verdict markers_refused(const Case& c);

// stream.cpp: an FPDU was wrong.
Verdict bad_crc(const Case& c);
Verdict bad_marker(const Case& c);
Verdict bad_fpdu(const Case& c);
Verdict wrong_rtr(const Case& c);
Verdict rtr_stag_zero(const Case& c);
Verdict terminated(const Case& c);

// completions.cpp: a traced request failed, or never completed.
Verdict cq_overrun(const Case& c);
Verdict access_denied(const Case& c);
Verdict request_invalid(const Case& c);
Verdict responder_failed(const Case& c);
Verdict no_receive(const Case& c);
Verdict responder_sent_first(const Case& c);
Verdict local_work_error(const Case& c);
Verdict work_failed(const Case& c);  // for any other reason

// attributes.cpp: the two traced queue pairs do not fit each other.
Verdict stale_qpn(const Case& c);
Verdict wrong_gid(const Case& c);
Verdict peer_not_ready(const Case& c);
Verdict peer_destroyed(const Case& c);
Verdict psns_disagree(const Case& c);
Verdict qp_access_flags(const Case& c);
Verdict mtus_disagree(const Case& c);
Verdict request_not_answered(const Case& c);  // although they do, or the peer was not traced

// endings.cpp: one side left, or never spoke.
Verdict peer_died(const Case& c);
Verdict work_cut_off(const Case& c);
Verdict mtu_black_hole(const Case& c);
Verdict peer_silent(const Case& c);
Verdict set_up_cut_off(const Case& c);
Verdict reset(const Case& c);
Verdict closed(const Case& c);
Verdict stalled(const Case& c);
Verdict open(const Case& c);

// infiniband_cm.cpp: InfiniBand's connection manager said no, or nothing. These and the next need
// both ends' queue pairs.
Verdict no_such_service(const Case& c);
Verdict cm_never_accepted(const Case& c);
Verdict cm_silent(const Case& c);
Verdict cm_gave_up(const Case& c);
Verdict cm_rejected(const Case& c);
Verdict cm_closed(const Case& c);
Verdict cm_stalled(const Case& c);
Verdict queue_pairs_open(const Case& c);

// queue_pairs.cpp: a send queue stopped.
Verdict remote_access_error(const Case& c);
Verdict invalid_request(const Case& c);
Verdict remote_operation_error(const Case& c);
Verdict receiver_not_ready(const Case& c);
Verdict psn_mismatch(const Case& c);
Verdict path_mtu(const Case& c);
Verdict answers_lost(const Case& c);
Verdict packet_lost(const Case& c);
Verdict peer_stopped_answering(const Case& c);
Verdict no_answer(const Case& c);
// These two take any connection.
Verdict waiting_for_receive(const Case& c);  // a hang
std::vector<std::string> remarks_on_queue_pairs(const Case& c);

// hangs.cpp: a program is stuck, whatever became of the connection.
Verdict event_not_acknowledged(const Case& c);
Verdict wait_after_end(const Case& c);

// remarks.cpp: worth a note, whatever the cause.
std::vector<std::string> remarks_on(const Case& c);
// Those faults that injected_fault() does not name.
std::vector<std::string> remarks_on_faults(const Case& c);

}  // namespace iwarp::tools::rules
