// One libFuzzer program for all targets: `iwarp-fuzz --target=NAME`, then libFuzzer's own
// arguments. `iwarp-fuzz --list` prints the names.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/fuzz/targets.hpp"

namespace iwarp::fuzz {
namespace {

struct Target {
  const char* name;
  void (*run)(Bytes input);
};

constexpr auto kTargets = std::to_array<Target>({
    {"capture", fuzz_capture},
    {"fault", fuzz_fault},
    {"inventory", fuzz_inventory},
    {"mpa", fuzz_mpa},
    {"rds", fuzz_rds},
    {"ring", fuzz_ring},
    {"roce", fuzz_roce},
    {"status", fuzz_status},
    {"stream", fuzz_stream},
    {"tcp", fuzz_tcp},
    {"trace", fuzz_trace},
});

const Target* chosen_target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string argument = *argc > 1 ? (*argv)[1] : "";
  for (const Target& target : kTargets) {
    if (argument == "--list") std::puts(target.name);
    if (argument == std::string{"--target="} + target.name) chosen_target = &target;
  }
  if (chosen_target != nullptr) return 0;
  if (argument == "--list") std::exit(0);
  std::fputs("iwarp-fuzz: begin with --target=NAME; --list prints the names\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target->run(std::as_bytes(std::span{data, size}));
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace iwarp::fuzz
