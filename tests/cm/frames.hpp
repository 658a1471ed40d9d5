// What the peer says in the scripts. The bytes are spelled out, so that no script leans on the
// emitter under test. After the key come the flags, the revision and the length (RFC 5044 section
// 7.1.1), then IRD and ORD under the RTR flags (RFC 6581 section 9).
#pragma once

#include "tests/cm/hex.hpp"

namespace iwarp::test {

inline Buffer request(std::string_view fields) {
  return join(ascii("MPA ID Req Frame"), hex(fields));
}
inline Buffer reply(std::string_view fields) {
  return join(ascii("MPA ID Rep Frame"), hex(fields));
}

// Revision 2 with CRC, IRD 4 and ORD 4. Write and Read are offered as RTR, and Write is chosen.
inline const Buffer kRequest = request("50 02 0004 8004 c004");
inline const Buffer kReply = reply("50 02 0004 8004 8004");

// As Linux siw sends it by default: no CRC and no RTR.
inline const Buffer kRequestWithoutRtr = request("10 02 0004 0004 0004");

inline const Buffer kRevision1Request = request("40 01 0000");
inline const Buffer kRevision1Reply = reply("40 01 0000");

inline const Buffer kRejection = join(reply("70 02 0008 8004 8004"), ascii("busy"));
inline const Buffer kReplyWantingSendRtr = reply("50 02 0004 c004 0004");

}  // namespace iwarp::test
