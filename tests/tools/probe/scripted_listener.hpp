// A listener that keeps to the RFCs unless a script says otherwise. It shares no framing or header
// code with the probe.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/cm/hex.hpp"
#include "tools/probe/settings.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::test {

// An MPA frame, whole or not, by its fields.
struct RawFrame {
  static constexpr int kMarkers = 0x80, kCrc = 0x40, kReject = 0x20, kEnhanced = 0x10;
  static constexpr std::uint32_t kPeerToPeer = 0x80000000, kSendRtr = 0x40000000;
  static constexpr std::uint32_t kWriteRtr = 0x8000, kReadRtr = 0x4000;
  static constexpr std::uint32_t kAnyRtr = kSendRtr | kWriteRtr | kReadRtr;

  int flags() const { return load_be<std::uint8_t>(bytes, 16); }
  bool has(int flag) const { return (flags() & flag) != 0; }
  int revision() const { return load_be<std::uint8_t>(bytes, 17); }
  std::size_t length() const { return load_be<std::uint16_t>(bytes, 18); }
  // The word with the IRD and the ORD; 0 in a plain frame.
  std::uint32_t mpa_parameters() const {
    return has(kEnhanced) ? load_be<std::uint32_t>(bytes, 20) : 0;
  }
  std::uint32_t ird() const { return mpa_parameters() >> 16 & 0x3FFF; }
  std::uint32_t ord() const { return mpa_parameters() & 0x3FFF; }

  void set_flags(int value) { bytes.at(16) = static_cast<std::byte>(value); }
  void set_revision(int value) { bytes.at(17) = static_cast<std::byte>(value); }
  // Does nothing to a plain frame.
  void change_mpa_parameters(std::uint32_t clear, std::uint32_t set) {
    if (has(kEnhanced)) store_be<std::uint32_t>(bytes, 20, (mpa_parameters() & ~clear) | set);
  }

  Buffer bytes;
};

// A Terminate's ULPDU, from its control word.
Buffer terminate_ulpdu(std::string_view control);
// `rest` is what follows the key.
RawFrame reply_frame(std::string_view rest);

// One connection. The script gets it once the request is in, with a correct answer prepared.
struct Call {
  struct Received {
    Buffer ulpdu;
    bool well_framed;
  };

  void close() { replies = false; }
  void reject() { reply.set_flags(reply.flags() | RawFrame::kReject); }

  int number = 0;  // from 1
  RawFrame request;
  unsigned request_segments = 0;

  bool replies = true;
  RawFrame reply;
  Buffer behind_reply;
  bool hangs = false;     // says nothing until the peer closes
  bool hangs_up = false;  // closes after the reply
  bool is_last = false;   // the listener closes its port first
  bool floods = false;    // sends empty Writes for as long as it can
  wire::Framing outgoing;
  Buffer answer_to_write;  // a ULPDU
  // Gets the correct answer to a Read or a fault, as a ULPDU. Emptying it makes it say nothing.
  std::function<void(Buffer&)> edit_response, edit_terminate;
  std::function<void(Buffer&)> edit_fpdu;

  std::vector<Received> received;
  std::size_t stray_bytes = 0;  // that belong to neither the request nor an FPDU
};

using Script = std::function<void(Call&)>;

class ScriptedListener {
 public:
  explicit ScriptedListener(Script script);
  ~ScriptedListener() { stop(); }
  ScriptedListener(const ScriptedListener&) = delete;
  ScriptedListener& operator=(const ScriptedListener&) = delete;

  const std::string& address() const { return address_; }
  // Returns the connections that it has served.
  const std::vector<Call>& stop();

 private:
  void serve(const Descriptor& socket);

  Script script_;
  Descriptor socket_;
  std::string address_;
  std::vector<Call> calls_;
  std::thread thread_;
};

// No wait runs out by accident, and the pauses are short.
tools::probe::Settings test_settings(bool malformed = false);
nlohmann::json survey(const ScriptedListener& listener, const tools::probe::Settings& settings);
nlohmann::json survey(const Script& script,
                      const tools::probe::Settings& settings = test_settings());
// The names of the rules that a report says were broken.
std::vector<std::string> rules_in(const nlohmann::json& report);

}  // namespace iwarp::test
