#include "tools/explain/captures/replay.hpp"

#include <algorithm>
#include <utility>

#include "tools/explain/captures/replayed_end.hpp"
#include "tools/explain/captures/stream_facts.hpp"
#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/recording.hpp"

namespace iwarp::tools::captures {
namespace {

using cm::MpaFrame;
using Status = Opening::Status;

// What a node is given where the real frame is missing, or where the real side took one that the
// node would not.
std::vector<std::byte> placeholder_frame(MpaFrame::Kind kind) {
  return MpaFrame{.kind = kind}.emit();
}

bool is_of_known_revision(const MpaFrame& frame) {
  return frame.revision == 1 || frame.revision == 2;
}

// Acknowledgements say what a side had seen, even where the file is out of order.
bool comes_first(const StreamEvent& event, const StreamEvent& peers) {
  const bool was_seen = peers.stamp.acknowledged >= event.end;
  const bool had_seen = event.stamp.acknowledged >= peers.end;
  return was_seen != had_seen ? was_seen : event.stamp.time <= peers.stamp.time;
}

// Makes the initiator's node want what the real one did.
cm::Settings initiator_settings(const Flow& flow) {
  const Sent& sent = flow.sent_by(Role::initiator);
  const bool found_ird_short =
      sent.terminate && sent.terminate->violation == wire::kInsufficientIrd;
  cm::Settings settings{.refusal_grace = {}};
  settings.mpa.max_ird = found_ird_short ? 0 : cm::kUnnegotiated;
  const auto& request = sent.opening.frame();
  settings.mpa.rtr = request && request->enhanced ? request->enhanced->rtr : RtrTypes{};
  // A second attempt with revision 1 would be another connection of the capture.
  if (flow.sent_by(Role::responder).find(StreamEvent::Kind::opening) == nullptr)
    settings.mpa.revision = 1;
  return settings;
}

class Replay {
 public:
  Replay(const Flow& flow, Ends& ends)
      : flow_{flow},
        settings_{initiator_settings(flow)},
        initiator_{ends.initiator, settings_},
        responder_{ends.responder, cm::Settings{}},
        by_initiator_{flow.sent_by(Role::initiator)},
        by_responder_{flow.sent_by(Role::responder)} {}

  void run() {
    if (shake_hands()) {
      if (!flow_.shows_roles()) join_midway();
      play_events();
    }
    if (const auto& icmp = flow_.unreachable(); icmp && !lost_track_) {
      const bool to_initiator = icmp->source == flow_.side(Role::initiator).address();
      (to_initiator ? initiator_ : responder_).handle_link_error(icmp->error, at(icmp->time));
    }
  }

 private:
  ReplayedEnd& node(Role role) { return role == Role::initiator ? initiator_ : responder_; }

  // Time never runs backwards, whatever the file says.
  When at(std::optional<Timestamp> time, bool inferred = false) {
    now_ = std::max(now_, time.value_or(now_));
    return {now_, inferred || !time};
  }
  When unseen() const { return {now_, true}; }

  // False if the handshake never finished, and there is nothing more to play.
  bool shake_hands() {
    now_ = by_initiator_.first_syn.value_or(flow_.first_seen());
    initiator_.handle(Input::bind, at(by_initiator_.first_syn));
    initiator_.handle(Input::connect, at(by_initiator_.first_syn));
    const bool is_complete =
        by_initiator_.first_ack || by_responder_.first_ack || !flow_.shows_roles();
    if (!is_complete && !by_responder_.first_syn) {
      end_unanswered_syn();
      return false;
    }

    const When answer = at(by_responder_.first_syn);
    responder_.handle(Input::listen, answer);
    responder_.handle(Input::syn, answer);
    initiator_.handle(Input::syn_ack, answer);
    if (is_complete) {
      // A later packet must not stand in for the last one of the handshake.
      const StreamEvent* greeting = by_responder_.find(StreamEvent::Kind::opening);
      const bool is_late = greeting != nullptr && by_initiator_.first_ack > greeting->stamp.time;
      responder_.handle(Input::ack, is_late ? unseen() : at(by_initiator_.first_ack));
    } else if (flow_.repeated_syn(Role::responder) && by_initiator_.events.empty()) {
      responder_.handle(Input::timeout, at(by_responder_.last_syn, true));
    }
    return true;
  }

  void end_unanswered_syn() {
    if (const StreamEvent* refusal = by_responder_.find(StreamEvent::Kind::rst)) {
      initiator_.handle(Input::rst, at(refusal->stamp.time));
    } else if (const StreamEvent* reset = by_initiator_.find(StreamEvent::Kind::rst)) {
      initiator_.send_reset(at(reset->stamp.time));
    } else if (flow_.repeated_syn(Role::initiator) && !flow_.unreachable()) {
      initiator_.handle(Input::timeout, at(by_initiator_.last_syn, true));
    }
  }

  // Of the way to OFFLOADED nothing is known, so nothing is kept.
  void join_midway() {
    if (flow_.shows_fpdus()) {
      pass_request(unseen());
      pass_reply(unseen());
    }
    for (End* end : {&initiator_.end(), &responder_.end()}) {
      end->timeline.clear();
      end->visits.clear();
      if (flow_.shows_fpdus())
        record_transition(*end, now_, {{}, State::offloaded, Input::data, true});
    }
    if (!flow_.shows_fpdus()) lose_track("the capture has neither its start nor any FPDU of it");
  }

  void play_events() {
    std::span<const StreamEvent> initiators{by_initiator_.events};
    std::span<const StreamEvent> responders{by_responder_.events};
    while (!lost_track_ && (!initiators.empty() || !responders.empty())) {
      const bool initiator_is_next =
          responders.empty() || (!initiators.empty() && comes_first(initiators[0], responders[0]));
      std::span<const StreamEvent>& events = initiator_is_next ? initiators : responders;
      play(initiator_is_next ? Role::initiator : Role::responder, events.front());
      events = events.subspan(1);
    }
  }

  void play(Role role, const StreamEvent& event) {
    ReplayedEnd& sender = node(role);
    ReplayedEnd& receiver = node(other_than(role));
    if (event.kind == StreamEvent::Kind::opening) return play_opening(role, event);
    // An FPDU shows that the frames went before it, wherever the capture has them.
    if (event.kind <= StreamEvent::Kind::terminate && is_accepted()) {
      pass_request(unseen());
      pass_reply(unseen());
    }
    const When when = at(event.stamp.time, event.inferred);
    switch (event.kind) {
      case StreamEvent::Kind::first_fpdu:
        if (role == Role::initiator) responder_.handle(Input::rtr, when);
        break;
      case StreamEvent::Kind::bad_fpdu:
        record_violation(*flow_.sent_by(role).violation, when.time, receiver.end());
        break;
      case StreamEvent::Kind::terminate:
        record_terminate_between(flow_.sent_by(role), when.time, sender.end(), receiver.end());
        sender.handle(Input::terminate, when);
        receiver.handle(Input::terminate, when);
        break;
      case StreamEvent::Kind::ack_of_fin: receiver.handle(Input::ack, when); break;
      case StreamEvent::Kind::fin:
        sender.send_fin(when);
        receiver.handle(Input::fin, when);
        break;
      case StreamEvent::Kind::rst:
        sender.send_reset(when);
        receiver.handle(Input::rst, when);
        break;
      case StreamEvent::Kind::opening: break;
    }
  }

  void play_opening(Role role, const StreamEvent& event) {
    const bool is_missing = flow_.sent_by(role).opening.status() == Status::missing;
    if (role == Role::initiator) {
      if (is_missing && !is_answered()) return lose_track("the capture lacks the MPA request");
      return pass_request(is_missing ? unseen() : at(event.stamp.time));
    }
    if (is_missing && !is_accepted()) return lose_track("the capture lacks the MPA reply");
    // Servers of other protocols may speak first.
    pass_request(unseen());
    pass_reply(is_missing ? unseen() : at(event.stamp.time));
  }

  // Whether the responder agreed to the connection.
  bool is_accepted() const {
    const auto& reply = by_responder_.opening.frame();
    if (reply) return reply->kind == MpaFrame::Kind::reply;
    const bool request_is_followed = by_initiator_.opening.frame() && by_initiator_.fpdus != 0;
    return flow_.shows_fpdus() ||
           (request_is_followed && by_responder_.opening.status() == Status::missing);
  }

  bool is_answered() const {
    const auto& reply = by_responder_.opening.frame();
    return is_accepted() || (reply && reply->kind == MpaFrame::Kind::reject);
  }

  void pass_request(When when) {
    if (std::exchange(request_is_passed_, true)) return;
    const Opening& opening = by_initiator_.opening;
    const auto& frame = opening.frame();
    if (opening.status() != Status::foreign) initiator_.handle(Input::ack_sent, when);
    const bool is_request = frame && frame->kind == MpaFrame::Kind::request;
    if (is_request) record_frame_between(*frame, when.time, initiator_.end(), responder_.end());

    const bool is_sound = is_request && is_of_known_revision(*frame);
    if (is_answered() && !is_sound) {
      responder_.handle_data(placeholder_frame(MpaFrame::Kind::request), when);
    } else if (opening.status() != Status::awaited && opening.status() != Status::missing) {
      responder_.handle_data(opening.bytes(), when);
    }
  }

  void pass_reply(When when) {
    if (std::exchange(reply_is_passed_, true)) return;
    const Opening& opening = by_responder_.opening;
    const auto& frame = opening.frame();
    if (!is_answered()) return initiator_.handle_data(opening.bytes(), when);

    responder_.handle(is_accepted() ? Input::accept : Input::reject, when);
    if (frame) record_frame_between(*frame, when.time, responder_.end(), initiator_.end());
    if (frame && (!goes_on() || (is_of_known_revision(*frame) && !disagrees_with(*frame)))) {
      return initiator_.handle_data(opening.bytes(), when);
    }
    if (frame) {
      record_note(initiator_.end(),
                  "The terms of the MPA reply do not fit the request, yet the connection went on.");
    }
    initiator_.handle_data(placeholder_frame(MpaFrame::Kind::reply), when);
  }

  bool disagrees_with(const MpaFrame& reply) const {
    const auto& request = by_initiator_.opening.frame();
    return cm::check_reply(settings_.mpa, request.value_or(cm::make_request(settings_.mpa, 2, {})),
                           reply)
        .has_value();
  }

  // Whether the initiator put up with the reply: it sent data, or at least did not hang up.
  bool goes_on() const {
    if (!is_accepted()) return false;
    return !by_initiator_.opening.frame() ||
           by_initiator_.find(StreamEvent::Kind::first_fpdu) != nullptr ||
           std::ranges::none_of(by_initiator_.events, [](const StreamEvent& event) {
             return event.kind >= StreamEvent::Kind::terminate;
           });
  }

  void lose_track(const char* reason) {
    initiator_.lose_track(now_, reason);
    responder_.lose_track(now_, reason);
    lost_track_ = true;
  }

  const Flow& flow_;
  cm::Settings settings_;  // the initiator's
  ReplayedEnd initiator_;
  ReplayedEnd responder_;
  const Sent& by_initiator_;
  const Sent& by_responder_;
  Timestamp now_{};
  bool request_is_passed_ = false;
  bool reply_is_passed_ = false;
  bool lost_track_ = false;
};

}  // namespace

Ends replay(const Flow& flow) {
  Ends ends;
  Replay{flow, ends}.run();
  return ends;
}

}  // namespace iwarp::tools::captures
