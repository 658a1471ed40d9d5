// What to try for a status, whether a trace or a capture showed it.
#pragma once

namespace iwarp::tools::rules {

inline constexpr const char* kAdviceOnAccess =
    "Check the rkey, that its region is still registered and covers these bytes, and that both the "
    "region and the peer's qp_access_flags allow this kind of access.";
inline constexpr const char* kAdviceOnInvalidRequest =
    "Check that the receive is long enough, that the peer's qp_access_flags allow the operation, "
    "that both have the same path_mtu, and that max_rd_atomic is within the peer's "
    "max_dest_rd_atomic.";
inline constexpr const char* kAdviceOnOperationalError =
    "The cause is at the peer, whose first failed completion names it: a receive with a wrong lkey "
    "or, on Soft-RoCE, one that is too short.";
inline constexpr const char* kAdviceOnRnr =
    "Post receives before the peer sends, or set rnr_retry to 7, which waits for ever.";

}  // namespace iwarp::tools::rules
