#include "tools/explain/diagnosis/no_verdict.hpp"

#include <fmt/format.h>

namespace iwarp::tools {

std::string why_no_verdict(const Usage& usage) {
  if (usage.used_datagrams) return {};
  if (!usage.has_traces) return "no RDMA traffic was captured";
  if (!usage.first_process) return "no process that was traced used RDMA";
  std::string who = usage.first_process->id ? usage.first_process->label() : "a program";
  if (usage.first_process->id && usage.processes > 1)
    who += fmt::format(" and {} more", usage.processes - 1);
  if (usage.listened) return who + " listened, but nothing connected over RDMA";
  return fmt::format(
      "{} {}, but made no connection and sent no datagram, as after a fall-back to TCP", who,
      usage.made_queue_pair ? "made queue pairs" : "looked for an RDMA device");
}

}  // namespace iwarp::tools
