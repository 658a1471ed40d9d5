#include "tools/explain/evidence/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/common/words.hpp"
#include "tools/explain/evidence/connection.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using Kind = Moment::Kind;

constexpr std::size_t kLongestTimeline = 200;
constexpr std::size_t kUsualTimeline = 24;
constexpr std::size_t kUsualVisits = 10;

Kind crossing(bool sent) { return sent ? Kind::sent : Kind::received; }

std::string_view segment_taken_as(const Named<Input>& input) {
  if (input == Input::syn_ack) return "SYN-ACK";
  return input == Input::syn || input == Input::fin || input == Input::rst ? input.name() : "";
}

std::string_view segment_sent_on_entering(const Named<State>& state) {
  if (state == State::syn_sent) return "SYN";
  if (state == State::syn_rcvd) return "SYN-ACK";
  return state == State::fin_wait1 || state == State::last_ack ? "FIN" : "";
}

const char* frame_name(cm::MpaFrame::Kind kind) {
  if (kind == cm::MpaFrame::Kind::request) return "MPA request";
  return kind == cm::MpaFrame::Kind::reply ? "MPA reply" : "MPA reject";
}

std::string frame_content(const cm::MpaFrame& frame) {
  std::string text = "revision " + std::to_string(frame.revision);
  if (frame.crc) text += ", CRC";
  if (frame.markers) text += ", markers";
  if (const auto& mpa_parameters = frame.enhanced) {
    text += fmt::format(", IRD {}, ORD {}", mpa_parameters->ird, mpa_parameters->ord);
    if (mpa_parameters->peer_to_peer)
      text += ", RTR " + trace::print_rtr_types(mpa_parameters->rtr);
  }
  if (!frame.private_data.empty()) text += ", private data " + quoted(frame.private_data);
  return text;
}

// The moment in the middle stands for all that were left out.
void shorten(std::vector<Moment>& timeline) {
  constexpr std::string_view left_out = "... more steps, not kept";
  const auto middle = timeline.begin() + kLongestTimeline / 2;
  if (middle->text != left_out) *middle = {.time = middle->time, .text = std::string{left_out}};
  middle->count += middle[1].count;
  timeline.erase(middle + 1);
}

}  // namespace

void record_moment(End& end, Moment moment) {
  std::vector<Moment>& timeline = end.timeline;
  if (timeline.empty()) {
    timeline.reserve(kUsualTimeline);
  } else if (Moment& last = timeline.back();
             last.kind == moment.kind && last.text == moment.text && last.aside == moment.aside) {
    last.count += moment.count;
    return;
  }
  if (timeline.size() == kLongestTimeline) shorten(timeline);
  timeline.push_back(std::move(moment));
}

void record_note(End& end, std::string_view note) {
  if (std::ranges::find(end.notes, note) == end.notes.end()) end.notes.emplace_back(note);
}

void record_transition(End& end, Timestamp time, const Transition& transition) {
  const auto& [from, to, input, inferred] = transition;
  if (const std::string_view segment = segment_taken_as(input); !segment.empty()) {
    record_moment(end, {time, Kind::received, std::string{segment}});
  }
  if (to == from) return;
  // A SYN may have found a peer even if no answer came, unless the answer was a reset.
  if (to == State::syn_sent && !end.request) end.connected_at = time;
  if (from == State::syn_sent && input == Input::rst && !end.request) end.connected_at.reset();
  if (to == State::syn_rcvd || to == State::one_side_established) {
    end.connected_at = time;
    end.request.reset();
    end.reply.reset();
  }
  if (end.visits.empty()) end.visits.reserve(kUsualVisits);
  end.visits.push_back({time, to, input, inferred});
  record_moment(end, {time, Kind::state, std::string{to.name()},
                      std::string{"on "}.append(input.name()).append(inferred ? "*" : "")});
  if (const std::string_view segment = segment_sent_on_entering(to); !segment.empty()) {
    record_moment(end, {time, Kind::sent, std::string{segment}});
  }
}

void record_reset_sent(End& end, Timestamp time) { record_moment(end, {time, Kind::sent, "RST"}); }

void record_end_status(End& end, EndStatus end_status) {
  record_moment(end,
                {end_status.time, is_failure(end_status.outcome) ? Kind::trouble : Kind::detail,
                 end_status.reason});
  end.end_status = std::move(end_status);
}

void record_frame(End& end, Timestamp time, bool sent, cm::MpaFrame frame) {
  Moment moment{time, crossing(sent), frame_name(frame.kind), frame_content(frame)};
  // A reject goes out ahead of the FIN that its transition has noted.
  std::optional<Moment> fin;
  if (sent && !end.timeline.empty() && end.timeline.back().text == "FIN") {
    fin = Moment{time, Kind::sent, "FIN"};
    end.timeline.pop_back();
  }
  record_moment(end, std::move(moment));
  if (fin) record_moment(end, std::move(*fin));
  (frame.kind == cm::MpaFrame::Kind::request ? end.request : end.reply) = std::move(frame);
}

void record_bad_frame(End& end, Timestamp time, BadFrame frame) {
  record_moment(end, {time, Kind::received, "no valid MPA frame", quoted(frame.start)});
  end.bad_frame = std::move(frame);
}

void record_terminate(End& end, Timestamp time, Terminate terminate) {
  const wire::Violation violation = terminate.violation;
  record_moment(end, {time, crossing(terminate.sent), "Terminate " + numbers_of(violation),
                      wire::describe(violation)});
  if (!end.terminate) end.terminate = std::move(terminate);
}

}  // namespace iwarp::tools
