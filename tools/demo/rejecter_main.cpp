// iwarp-rejecter ADDRESS MESSAGE: the demo's listener that turns away the first peer to ask.
#include <chrono>
#include <exception>
#include <span>
#include <stdexcept>
#include <string_view>

#include "iwarp/iwarp.hpp"
#include "tools/common/errors.hpp"

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    if (argc != 3) throw std::invalid_argument{"this is a helper of `iwarp demo`"};
    const iwarp::Device device;
    iwarp::Listener listener{device, iwarp::Address::parse(argv[1])};
    auto request = listener.next_request(std::chrono::minutes{1});
    if (!request) throw std::runtime_error{"nobody connected"};
    request->reject(std::as_bytes(std::span{std::string_view{argv[2]}}));
    return kExitOk;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
