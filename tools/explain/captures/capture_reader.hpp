// Reads a packet capture. Its iWARP connections are replayed through the connection manager, and
// those of RoCE and InfiniBand are followed in infiniband/.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>

#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::tools {

bool begins_as_a_capture(const std::filesystem::path& file);

// "-" is standard input. Throws if the file cannot be read at all; of a damaged one it keeps what
// came before the damage. Connections on `ports_asked_for` are listed whatever they speak.
void read_capture(const std::filesystem::path& file, const std::set<std::uint16_t>& ports_asked_for,
                  Evidence& evidence, const ProgressSink& progress);

}  // namespace iwarp::tools
