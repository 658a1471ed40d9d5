// The frames of a pcap or pcapng file, gzipped or not.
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
  // "-" is standard input. Throws if the file is no capture, or its link type is not supported.
  CaptureFile(const std::filesystem::path& path, const ProgressSink& progress);
  ~CaptureFile();

  // Valid until the next call. Nothing at the end, or where the file is damaged.
  std::optional<Frame> next();

  const std::string& name() const { return name_; }
  // A sentence, if next() stopped early.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  class Source;

  std::string name_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<pcap, void (*)(pcap*)> pcap_;
  Link link_{};
  std::uint64_t frames_ = 0;
  std::optional<std::string> damage_;
};

}  // namespace iwarp::tools::captures
