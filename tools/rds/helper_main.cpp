// iwarp-rds: does the work of `iwarp rds`, on whatever devices rdma-core shows it.
#include <cstdio>
#include <exception>

#include "tools/common/errors.hpp"
#include "tools/rds/commands.hpp"
#include "tools/rds/console.hpp"

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    const std::optional<rds::Request> request = rds::parse_request({argv + 1, argv + argc});
    if (!request) return kExitOk;
    const int exit_code = std::visit([](const auto& work) { return perform(work); }, request->work);
    rds::print_now("");
    return exit_code;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
