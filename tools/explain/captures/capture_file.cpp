#include "tools/explain/captures/capture_file.hpp"

#include <fmt/format.h>
#include <pcap/pcap.h>
#include <stdio_ext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "tools/common/words.hpp"
#include "tools/explain/captures/decompressor.hpp"
#include "tools/explain/captures/interfaces.hpp"

namespace iwarp::tools::captures {
namespace {

// In a file, DLT_RAW has this number.
constexpr int kLinkTypeRaw = 101;

std::optional<Link> link_of(int type) {
  switch (type) {
    case DLT_EN10MB: return Link::ethernet;
    case DLT_LINUX_SLL: return Link::cooked_v1;
    case DLT_LINUX_SLL2: return Link::cooked_v2;
    case DLT_NULL:
    case DLT_LOOP: return Link::loopback;
    case kLinkTypeRaw:
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6: return Link::raw_ip;
    case DLT_ERF: return Link::erf;
    case DLT_INFINIBAND: return Link::infiniband;
    default: return std::nullopt;
  }
}

// The file was opened for nanoseconds. A damaged time must not overflow later sums.
Timestamp time_of(const pcap_pkthdr& header) {
  return std::chrono::seconds{std::clamp<std::int64_t>(header.ts.tv_sec, 0, UINT32_MAX)} +
         Timestamp{header.ts.tv_usec};
}

}  // namespace

// Stands between the file and libpcap.
class CaptureFile::Source {
 public:
  Source(const std::filesystem::path& path, ProgressSink progress)
      : content_{path, std::move(progress)} {}

  // The caller closes it, before this object goes.
  std::FILE* open_stream() {
    const auto read = [](void* source, char* out, std::size_t size) {
      return static_cast<Source*>(source)->read(std::as_writable_bytes(std::span{out, size}));
    };
    std::FILE* stream = fopencookie(this, "r", {.read = read});
    if (stream == nullptr) throw std::bad_alloc{};
    std::setvbuf(stream, buffer_.data(), _IOFBF, buffer_.size());
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
  }

  Interfaces& interfaces() { return interfaces_; }
  bool is_empty() const { return is_empty_; }
  // Why reading failed, or empty.
  const std::string& problem() const { return content_.problem(); }

 private:
  ssize_t read(MutableBytes out) {
    const MutableBytes bytes = out.first(content_.read(out));
    interfaces_.normalise(bytes);
    is_empty_ &= bytes.empty();
    return std::ssize(bytes);
  }

  Decompressor content_;
  std::array<char, std::size_t{32} * 1024> buffer_;
  Interfaces interfaces_;
  bool is_empty_ = true;
};

CaptureFile::CaptureFile(const std::filesystem::path& path, const ProgressSink& progress)
    : name_{path == "-" ? "standard input" : path.string()},
      source_{std::make_unique<Source>(path, progress)},
      pcap_{nullptr, pcap_close} {
  std::FILE* stream = source_->open_stream();
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  pcap_.reset(
      pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error.data()));
  if (!pcap_) {
    std::fclose(stream);
    if (!source_->problem().empty()) {
      throw std::runtime_error{fmt::format("cannot read {}: {}", name_, source_->problem())};
    }
    if (source_->is_empty()) throw std::runtime_error{name_ + " is empty"};
    throw std::runtime_error{
        fmt::format("{} is not a pcap or pcapng capture: {}", name_, error.data())};
  }
}

CaptureFile::~CaptureFile() = default;

std::optional<Frame> CaptureFile::next() {
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  int status = 0;
  while ((status = pcap_next_ex(pcap_.get(), &header, &data)) == 1) {
    ++frames_;
    const int type = source_->interfaces().take_link_type().value_or(pcap_datalink(pcap_.get()));
    if (const std::optional<Link> link = link_of(type)) {
      return Frame{.time = time_of(*header),
                   .link = *link,
                   .bytes = std::as_bytes(std::span{data, header->caplen}),
                   .cut_off = header->len - std::min(header->len, header->caplen)};
    }
    ++frames_passed_over_;
    unsupported_link_type_ = type;
  }
  finish(status == PCAP_ERROR);
  return std::nullopt;
}

void CaptureFile::finish(bool libpcap_failed) {
  if (frames_passed_over_ != 0) {
    flaw_ = fmt::format(
        "{} has {} of the link type {}; only Ethernet, Linux cooked, loopback, raw IP, ERF and "
        "InfiniBand are read",
        name_, counted(frames_passed_over_, "packet"),
        pcap_datalink_val_to_description_or_dlt(unsupported_link_type_));
    if (frames_passed_over_ == frames_) throw std::runtime_error{*flaw_};
  }
  const std::string& problem = source_->problem();
  if (libpcap_failed || !problem.empty()) {
    damage_ = fmt::format("stopped reading {} after {}: {}", name_, counted(frames_, "packet"),
                          problem.empty() ? pcap_geterr(pcap_.get()) : problem);
  }
}

}  // namespace iwarp::tools::captures
