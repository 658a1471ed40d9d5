#include "tests/tools/probe/scripted_listener.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"
#include "tests/transport/wire/reference_framer.hpp"
#include "tools/probe/probe.hpp"
#include "tools/probe/report.hpp"

namespace iwarp::test {
namespace {

// False if the stream ends first.
bool append_from(int socket, Buffer& bytes, std::size_t size) {
  for (std::byte byte{}; size != 0; --size) {
    if (::recv(socket, &byte, 1, 0) != 1) return false;
    bytes.push_back(byte);
  }
  return true;
}

bool send_to(int socket, Bytes bytes) {
  return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

unsigned segments_received(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  checked(::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size), "getsockopt");
  return info.tcpi_data_segs_in;
}

// Follows the request: it asks for nothing, and has the depths that it is asked for, up to 64.
void prepare_answer(Call& call) {
  const RawFrame& request = call.request;
  call.replies = copy_of(Bytes{request.bytes}.first(16)) == ascii("MPA ID Req Frame") &&
                 (request.revision() == 1 || request.revision() == 2) && request.length() <= 512;
  call.reply = reply_frame(request.has(RawFrame::kEnhanced) ? "Z(2) 0004 Z(4)" : "Z(4)");
  call.reply.set_flags(request.flags() & (RawFrame::kCrc | RawFrame::kEnhanced));
  call.reply.set_revision(request.revision());
  const auto depth = [](std::uint32_t asked) {
    return asked == 0x3FFF ? asked : std::min(asked, 64U);
  };
  call.reply.change_mpa_parameters(0, (request.mpa_parameters() & 0xC000C000) |
                                          depth(request.ord()) << 16 | depth(request.ird()));
  call.outgoing = {.markers = request.has(RawFrame::kMarkers)};
}

class Conversation {
 public:
  Conversation(int socket, Call& call)
      : socket_{socket},
        call_{call},
        incoming_{.crc = call.request.has(RawFrame::kCrc) || call.reply.has(RawFrame::kCrc),
                  .markers = call.reply.has(RawFrame::kMarkers)} {
    call.outgoing.crc = incoming_.crc;
  }

  void run() {
    while (receive()) {
      while (call_.floods && send(hex("c140 Z(12)"))) {
      }
      answer(call_.received.back());
    }
    call_.stray_bytes += raw_.size();
  }

 private:
  // Skips markers, which stay in raw_.
  bool take(Buffer& bytes, std::size_t size) {
    for (; size != 0; --size) {
      const bool marker = incoming_.markers && (incoming_.offset + raw_.size()) % 512 == 0;
      if (!append_from(socket_, raw_, marker ? 5 : 1)) return false;
      bytes.push_back(raw_.back());
    }
    return true;
  }

  bool receive() {
    Buffer length, ulpdu, trailer;
    if (!take(length, 2) || !take(ulpdu, load_be<std::uint16_t>(length, 0)) ||
        !take(trailer, (4 - (2 + ulpdu.size()) % 4) % 4 + 4)) {
      return false;
    }
    call_.received.push_back({ulpdu, raw_ == reference_fpdu(incoming_, ulpdu)});
    incoming_.offset += std::exchange(raw_, {}).size();
    return true;
  }

  void answer(const Call::Received& fpdu) {
    const auto control = load_be<std::uint16_t>(fpdu.ulpdu, 0);
    if (!fpdu.well_framed) return fail("20020000");
    if ((control & 0x0300) != 0x0100) return fail("11040000");
    if ((control & 0x00C0) != 0x0040) return fail("02050000");
    if ((control & 0x000F) > 11) return fail("02060000");
    if (control == 0xC140) say(call_.answer_to_write, {});
    if (control == 0x4141) {
      say(join(hex("c142"), Bytes{fpdu.ulpdu}.subspan(18, 12)), call_.edit_response);
    }
  }

  void fail(std::string_view control) { say(terminate_ulpdu(control), call_.edit_terminate); }

  void say(Buffer ulpdu, const std::function<void(Buffer&)>& edit) {
    if (edit) edit(ulpdu);
    if (ulpdu.empty()) return;
    send(ulpdu);
    if (load_be<std::uint16_t>(ulpdu, 0) == 0x4147) ::shutdown(socket_, SHUT_WR);
  }

  bool send(Bytes ulpdu) {
    Buffer fpdu = reference_fpdu(call_.outgoing, ulpdu);
    if (call_.edit_fpdu) call_.edit_fpdu(fpdu);
    call_.outgoing.offset += fpdu.size();
    return send_to(socket_, fpdu);
  }

  int socket_;
  Call& call_;
  wire::Framing incoming_;
  Buffer raw_;  // of the FPDU that is coming in
};

}  // namespace

Buffer terminate_ulpdu(std::string_view control) {
  return join(hex("4147 Z(4) 00000002 00000001 Z(4)"), hex(control));
}

RawFrame reply_frame(std::string_view rest) { return {join(ascii("MPA ID Rep Frame"), hex(rest))}; }

ScriptedListener::ScriptedListener(Script script)
    : script_{std::move(script)},
      socket_{checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")} {
  const std::uint16_t port = free_port();
  const sockaddr_in local{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  checked(::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  checked(::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&local), sizeof local), "bind");
  checked(::listen(socket_.get(), 8), "listen");
  address_ = "127.0.0.1:" + std::to_string(port);
  thread_ = std::thread{[this] {
    while (const Descriptor socket{::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      serve(socket);
    }
  }};
}

const std::vector<Call>& ScriptedListener::stop() {
  ::shutdown(socket_.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
  return calls_;
}

void ScriptedListener::serve(const Descriptor& socket) {
  const int fd = socket.get();
  Call& call = calls_.emplace_back();
  call.number = static_cast<int>(calls_.size());
  if (!append_from(fd, call.request.bytes, 20) ||
      !append_from(fd, call.request.bytes, call.request.length())) {
    return;
  }
  call.request_segments = segments_received(fd);
  prepare_answer(call);
  if (script_) script_(call);

  if (call.is_last) ::shutdown(socket_.get(), SHUT_RDWR);
  const bool speaks = call.replies && !call.hangs;
  if (speaks) send_to(fd, join(call.reply.bytes, call.behind_reply));
  if (speaks && !call.hangs_up && !call.reply.has(RawFrame::kReject)) {
    return Conversation{fd, call}.run();
  }
  if (!call.hangs) ::shutdown(fd, SHUT_WR);
  for (Buffer stray; append_from(fd, stray, 1);) ++call.stray_bytes;
}

tools::probe::Settings test_settings(bool malformed) {
  return {.malformed = malformed, .timeout = kPatience, .pause = std::chrono::milliseconds{1}};
}

nlohmann::json survey(const ScriptedListener& listener, const tools::probe::Settings& settings) {
  return nlohmann::json::parse(as_json(tools::probe::survey(listener.address(), settings)));
}

nlohmann::json survey(const Script& script, const tools::probe::Settings& settings) {
  return survey(ScriptedListener{script}, settings);
}

std::vector<std::string> rules_in(const nlohmann::json& report) {
  std::vector<std::string> rules;
  for (const nlohmann::json& departure : report.at("departures")) {
    rules.push_back(departure.at("rule"));
  }
  return rules;
}

}  // namespace iwarp::test
