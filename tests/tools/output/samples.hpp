// Diagnosed connections with known times, so that tests of the output depend on no reader or rule.
#pragma once

#include <chrono>
#include <string>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::samples {

inline constexpr tools::Timestamp kStart = std::chrono::seconds{1'700'000'000};
// Markup, terminal controls, quotes, and a byte that is not UTF-8.
inline const std::string kAwkward = "</script><!--<script><img src=x>\x1b[2J\r\n\"\\\xff";

// From 192.0.2.1:40000. The handshake takes 100 us, the answer `answer`, and the RTR 50 us more.
tools::Connection closed(const std::string& responder = "192.0.2.2:7174",
                         std::chrono::microseconds answer = std::chrono::microseconds{400});
// Only its initiator is recorded.
tools::Connection refused(const std::string& responder = "192.0.2.3:7175", int attempts = 1);
// kAwkward in every place that holds text.
tools::Connection awkward();

}  // namespace iwarp::samples
