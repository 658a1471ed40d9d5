#include "tools/explain/evidence/queue_pair.hpp"

#include <fmt/format.h>

namespace iwarp::tools {

const char* name_of(Transport transport) {
  return std::array{"iwarp", "roce", "infiniband"}.at(static_cast<std::size_t>(transport));
}

const char* name_of(Service service) {
  return std::array{"RC", "UC", "UD", "XRC"}.at(static_cast<std::size_t>(service));
}

const char* name_of(Operation operation) {
  return std::array{"Send", "Write", "Read", "Atomic", "Flush"}.at(
      static_cast<std::size_t>(operation));
}

const char* name_of(CmMessage message) {
  return std::array{"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP"}.at(
      static_cast<std::size_t>(message));
}

const char* name_of_reject_reason(int reason) {
  static constexpr std::array kNames{"no queue pair available",
                                     "no EE context available",
                                     "no resources available",
                                     "timeout",
                                     "unsupported request",
                                     "invalid communication ID",
                                     "invalid communication instance",
                                     "invalid service ID",
                                     "invalid transport service type",
                                     "stale connection",
                                     "RDC does not exist",
                                     "primary remote GID rejected",
                                     "primary remote LID rejected",
                                     "invalid primary SL",
                                     "invalid primary traffic class",
                                     "invalid primary hop limit",
                                     "invalid primary packet rate",
                                     "alternate remote GID rejected",
                                     "alternate remote LID rejected",
                                     "invalid alternate SL",
                                     "invalid alternate traffic class",
                                     "invalid alternate hop limit",
                                     "invalid alternate packet rate",
                                     "port and CM redirection",
                                     "port redirection",
                                     "invalid path MTU",
                                     "insufficient responder resources",
                                     "consumer reject",
                                     "RNR retry count rejected",
                                     "duplicate local communication ID",
                                     "unsupported class version",
                                     "invalid primary flow label",
                                     "invalid alternate flow label",
                                     "not defined",
                                     "vendor option not supported"};
  return reason >= 1 && reason <= std::ssize(kNames) ? kNames.at(reason - 1) : "not defined";
}

std::string address_of(const QueuePairFacts& queue_pair) {
  if (!queue_pair.number) return queue_pair.host;
  return fmt::format("{} QP {:#x}", queue_pair.host, *queue_pair.number);
}

std::string without_queue_pair(const std::string& address) {
  return address.substr(0, address.find(" QP "));
}

}  // namespace iwarp::tools
