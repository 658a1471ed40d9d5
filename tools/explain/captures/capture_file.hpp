// The frames of a pcap or pcapng file, compressed or not.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "tools/explain/captures/packet.hpp"
#include "tools/explain/evidence/evidence.hpp"

struct pcap;

namespace iwarp::tools::captures {

class CaptureFile {
 public:
  // "-" is standard input. Throws if the file is no capture.
  CaptureFile(const std::filesystem::path& path, const ProgressSink& progress);
  ~CaptureFile();

  // Valid until the next call. Nothing at the end, or where the file is damaged. Throws at the
  // end if no frame was of a supported link type.
  std::optional<Frame> next();

  const std::string& name() const { return name_; }
  // A sentence, if next() stopped early.
  const std::optional<std::string>& damage() const { return damage_; }
  // A sentence, if it passed over frames.
  const std::optional<std::string>& flaw() const { return flaw_; }

 private:
  class Source;

  void finish(bool libpcap_failed);

  std::string name_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<pcap, void (*)(pcap*)> pcap_;
  std::uint64_t frames_ = 0;
  std::uint64_t frames_passed_over_ = 0;
  int unsupported_link_type_ = 0;
  std::optional<std::string> damage_;
  std::optional<std::string> flaw_;
};

}  // namespace iwarp::tools::captures
