// What `iwarp status` and a running program say to each other, through to the command's output.

#include <nlohmann/json.hpp>

#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/text.hpp"
#include "tools/status/output.hpp"

namespace iwarp::fuzz {

void fuzz_status(Bytes input) {
  // The number of the format leads every message, and would take long to find.
  std::vector<std::byte> message = status::encode(status::Request{});
  message.resize(sizeof(std::uint64_t));
  message.insert(message.end(), input.begin(), input.end());

  if (const auto request = status::decode_request(message)) {
    const std::vector<std::byte> again = status::encode(*request);
    require(std::ranges::equal(again, std::span{message}.first(again.size())),
            "a request is written as it was read");
  }

  const auto reply = status::decode_reply(message);
  if (!reply) return;
  const std::vector<std::byte> written = status::encode(*reply);
  const auto reread = status::decode_reply(written);
  require(reread && status::encode(*reread) == written, "a reply is read as it was written");

  const std::vector<tools::live::Program> programs{
      {.pid = 1, .name = reply->refusal, .replies = {*reply}}};
  require(is_printable(tools::live::as_text(programs)), "a program cannot drive the terminal");
  require(nlohmann::json::accept(tools::live::as_json(programs)), "the JSON of a status is valid");
}

}  // namespace iwarp::fuzz
