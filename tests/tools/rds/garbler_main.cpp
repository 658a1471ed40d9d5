// rds_garbler NODE OWN: greets an RDS node on 127.0.0.1 well, sends it a header with a wrong
// checksum, and waits to be dropped.
#include <array>
#include <iostream>
#include <iwarp/iwarp.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument{"expected NODE OWN"};
  const std::uint16_t own_port = iwarp::Address::parse(argv[2]).port;
  std::array<std::uint8_t, 32> greeting{127, 0, 0, 1, 127, 0, 0, 1, /*version*/ 3, 1, 0, 2};
  greeting[14] = static_cast<std::uint8_t>(own_port >> 8);
  greeting[15] = static_cast<std::uint8_t>(own_port);
  greeting[27] = 8;  // credits
  greeting[31] = 1;  // incarnation
  constexpr std::size_t header_size = 48;
  constexpr std::size_t frame_size = header_size + 16384;
  constexpr std::size_t receives = 8;
  std::array<std::byte, header_size + frame_size> memory{};
  memory[31] = std::byte{1};  // the checksum

  const iwarp::Device device;
  const iwarp::ProtectionDomain domain{device};
  const iwarp::MemoryRegion region{domain, memory, {.local_write = true}};
  iwarp::CompletionQueue completions{device, receives + 1};
  iwarp::QueuePair queue_pair{domain, completions, completions};
  const iwarp::Slice room = region.slice(header_size, frame_size);
  for (std::size_t posted = 0; posted < receives; ++posted) {
    queue_pair.post(iwarp::ReceiveRequest{.local = {&room, 1}});
  }
  const auto connection =
      iwarp::Connection::connect(queue_pair, iwarp::Address::parse(argv[1]),
                                 {.private_data = std::as_bytes(std::span{greeting})});
  const iwarp::Slice header = region.slice(0, header_size);
  queue_pair.post(iwarp::SendRequest{.local = {&header, 1}, .signaled = false});
  while (completions.wait(std::chrono::minutes{1}).value().status == iwarp::Status::success) {
  }
} catch (const std::exception& error) {
  std::cerr << "rds_garbler: " << error.what() << '\n';
  return 1;
}
