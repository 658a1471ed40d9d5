#include "transport/core/queues/verbs_values.hpp"

std::string_view iwarp::to_string(Status status) {
  const auto index = static_cast<std::size_t>(status);
  return index < core::kStatuses.size() ? core::kStatuses[index].name : "unknown";
}
