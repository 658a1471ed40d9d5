// This process's mappings of the memory that it shares with peers.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "transport/system/descriptor.hpp"

namespace iwarp::test {

// The start and the end of each.
inline std::vector<std::pair<std::uintptr_t, std::uintptr_t>> shared_mappings() {
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> all;
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:iwarp") == std::string::npos) continue;
    all.emplace_back(std::stoull(line, nullptr, 16),
                     std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
  return all;
}

// Of the first.
inline std::size_t resident_bytes() {
  const auto [begin, end] = shared_mappings().at(0);
  const auto page = static_cast<std::size_t>(getpagesize());
  std::vector<unsigned char> pages((end - begin) / page);
  checked(mincore(reinterpret_cast<void*>(begin), end - begin, pages.data()), "mincore");
  return page * static_cast<std::size_t>(std::ranges::count(pages, 1));
}

}  // namespace iwarp::test
