#include "tools/explain/captures/infiniband/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "tools/common/words.hpp"

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::size_t kStepsAtEachEnd = 8;

std::string text_of(const Step& step) {
  static constexpr std::array kNaks{"PSN sequence error", "invalid request", "remote access error",
                                    "remote operational error", "invalid RD request"};
  switch (step.kind) {
    case Step::Kind::request: return name_of(step.request.operation);
    case Step::Kind::sent_again: return "packet sent again";
    case Step::Kind::read_response: return "Read Response";
    case Step::Kind::ack: return "ACK";
    case Step::Kind::rnr_nak: return "RNR NAK";
    case Step::Kind::nak:
      return fmt::format("NAK, {}", step.code < kNaks.size() ? kNaks.at(step.code) : "reserved");
    case Step::Kind::cut_off: break;
  }
  return "ACK or NAK";
}

std::string aside_of(const Step& step) {
  std::string text = fmt::format("PSN {}", step.first_psn);
  if (step.last_psn != step.first_psn) text += fmt::format(" to {}", step.last_psn);
  if (step.kind == Step::Kind::request && step.count == 1 && step.request.length) {
    text += ", " + counted(*step.request.length, "byte");
  }
  return text;
}

}  // namespace

Step& Steps::extend(Step::Kind kind, const Packet& packet) {
  const std::uint8_t code = kind == Step::Kind::nak ? packet.code : 0;
  const Operation operation = packet.request.operation;
  if (steps_.empty() || steps_.back().kind != kind || steps_.back().code != code ||
      (kind == Step::Kind::request && steps_.back().request.operation != operation)) {
    if (steps_.size() == 2 * kStepsAtEachEnd) {
      if (left_out_++ == 0) left_out_from_ = steps_[kStepsAtEachEnd].time;
      steps_.erase(steps_.begin() + kStepsAtEachEnd);
    }
    steps_.push_back({.time = packet.time,
                      .kind = kind,
                      .code = code,
                      .first_psn = packet.psn,
                      .request = {operation},
                      .request_psn = packet.psn});
  }
  steps_.back().last_psn = packet.psn;
  return steps_.back();
}

std::optional<WorkRequest> Steps::request_at(std::uint32_t psn) const {
  for (const Step& step : std::views::reverse(steps_)) {
    if (step.kind != Step::Kind::request || psn_distance(step.first_psn, psn) < 0 ||
        psn_distance(psn, step.last_psn) < 0) {
      continue;
    }
    if (psn_distance(step.request_psn, psn) >= 0) return step.request;
    return WorkRequest{step.request.operation};
  }
  return std::nullopt;
}

void Steps::append_to(std::vector<Moment>& timeline) const {
  const auto shown = [](std::uint64_t count) {
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(count, 1, UINT32_MAX));
  };
  for (const Step& step : steps_) {
    timeline.push_back(
        {step.time, Moment::Kind::sent, text_of(step), aside_of(step), shown(step.count)});
  }
  if (left_out_ == 0) return;
  timeline.push_back(
      {.time = left_out_from_, .text = "... more steps, not kept", .count = shown(left_out_)});
}

}  // namespace iwarp::tools::captures::ib
