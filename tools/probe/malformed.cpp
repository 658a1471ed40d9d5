// Checks with traffic that breaks the RFCs, one fault to a connection.
#include <fmt/format.h>

#include "tools/common/words.hpp"
#include "tools/probe/checks.hpp"

namespace iwarp::tools::probe {
namespace {

// An answer is recorded only once the control has shown that the listener is still there.
void record(Session& session, const MalformedTrial& trial) {
  try {
    session.repeat_control();
  } catch (const Stopped& stop) {
    throw Stopped{fmt::format("after the check {}, {}", trial.name, stop.what())};
  }
  session.report().malformed.push_back(trial);
}

// Returns the reply's revision if the listener accepted.
std::optional<std::uint8_t> send_bad_request(Session& session, std::string_view name,
                                             std::string expected, Bytes request) {
  const Opening opening = session.attempt_malformed(request);
  const bool accepted = opening.has_header() && opening.answer != Answer::rejected;
  record(session, {name, std::move(expected), accepted ? Answer::accepted : opening.answer});
  return accepted ? std::optional{opening.revision()} : std::nullopt;
}

Buffer request_with_revision(const Session& session, std::uint8_t revision) {
  return plain_request(session.control().crc, revision).emit();
}

void check_wrong_key(Session& session) {
  Buffer request = session.control().emit();
  request.front() = std::byte{'X'};
  if (send_bad_request(session, "wrong_key", "a close", request)) {
    session.report().depart(rule::kBadRequestAccepted, "a request with a wrong key is accepted");
  }
}

// Revision 0 is that of the RDMA Consortium's protocol, which a listener may speak as well.
void check_revision_0(Session& session) {
  send_bad_request(session, "revision_0", "a close, unless it speaks that revision",
                   request_with_revision(session, 0));
}

void check_revision_3(Session& session) {
  if (send_bad_request(session, "revision_3", "a close, or a reply in a lower revision",
                       request_with_revision(session, 3)) >= 3) {
    session.report().depart(rule::kBadRequestAccepted,
                            "a request is accepted in revision 3, which does not exist");
  }
}

void check_overlong_private_data(Session& session) {
  constexpr std::uint16_t kTooLong = cm::private_data_limit(false) + 1;
  Buffer request = session.control().emit();
  request.resize(mpa::kHeaderSize + kTooLong);
  store_be<std::uint16_t>(request, mpa::kLength, kTooLong);
  if (send_bad_request(session, "private_data_513", "a close", request)) {
    session.report().depart(rule::kBadRequestAccepted,
                            "a request with 513 bytes of private data is accepted");
  }
}

struct BadFpdu {
  std::string_view name;
  std::string_view words;
  wire::Violation cause;
  Rule rule;
  // Empty if the fault cannot be made on this stream.
  Buffer (*make)(Stream&);
};

// The bad FPDU comes after a good one, before which a responder may not even send a Terminate. The
// Read behind it is answered only by a listener that carries on.
void send_bad_fpdu(Session& session, const BadFpdu& bad) {
  MalformedTrial trial{bad.name, "Terminate " + numbers_of(bad.cause)};
  const auto send_malformed = [&](Stream& stream) {
    const Buffer fpdu = bad.make(stream);
    if (fpdu.empty()) return;
    stream.expect_terminate();
    stream.send(fpdu);
    trial.answer = stream.read() ? Answer::accepted : stream.ending();
    trial.terminate = stream.terminate();
  };
  if (session.accepts()) session.attempt({.request = session.control(), .then = send_malformed});
  record(session, trial);

  Report& report = session.report();
  if (trial.answer == Answer::accepted) {
    report.depart(bad.rule, fmt::format("the stream carries on after {}", bad.words));
  }
  // "Unspecified" is always a true cause.
  if (trial.terminate && trial.terminate != bad.cause &&
      trial.terminate != wire::kMalformedMessage) {
    report.depart(rule::kTerminateCause,
                  fmt::format("{} gets Terminate {} instead of {}", bad.words,
                              numbers_of(*trial.terminate), numbers_of(bad.cause)));
  }
}

Buffer write_with_flipped(Stream& stream, std::size_t control_byte, std::byte bits) {
  Buffer ulpdu = empty_write();
  ulpdu.at(control_byte) ^= bits;
  return stream.frame(ulpdu);
}

void check_bad_crc(Session& session) {
  const auto make = [](Stream& stream) {
    if (!stream.uses_crc()) return Buffer{};
    Buffer fpdu = stream.frame(empty_write());
    fpdu.back() ^= std::byte{0xFF};
    return fpdu;
  };
  send_bad_fpdu(session, {"bad_crc", "a bad CRC", wire::kBadCrc, rule::kBadCrcAccepted, make});
}

void check_ddp_version(Session& session) {
  send_bad_fpdu(
      session, {"ddp_version_2", "DDP version 2", wire::kBadTaggedVersion, rule::kBadHeaderAccepted,
                [](Stream& stream) { return write_with_flipped(stream, 0, std::byte{0x03}); }});
}

void check_rdmap_version(Session& session) {
  send_bad_fpdu(session, {"rdmap_version_2", "RDMAP version 2", wire::kBadRdmapVersion,
                          rule::kBadHeaderAccepted, [](Stream& stream) {
                            return write_with_flipped(stream, 1, std::byte{0xC0});
                          }});
}

void check_opcode(Session& session) {
  send_bad_fpdu(session,
                {"opcode_15", "opcode 15", wire::kUnexpectedOpcode, rule::kBadHeaderAccepted,
                 [](Stream& stream) { return write_with_flipped(stream, 1, std::byte{0x0F}); }});
}

}  // namespace

void run_malformed_checks(Session& session) {
  for (const auto check :
       {check_wrong_key, check_revision_0, check_revision_3, check_overlong_private_data,
        check_bad_crc, check_ddp_version, check_rdmap_version, check_opcode}) {
    check(session);
  }
}

}  // namespace iwarp::tools::probe
