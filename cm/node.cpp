#include "cm/node.hpp"

namespace iwarp::cm {
namespace {

Input input_for(const MpaReader& reader) {
  if (reader.error()) return Input::mpa_invalid;
  if (!reader.frame()) return Input::data;
  switch (reader.frame()->kind) {
    case MpaFrame::Kind::request: return Input::mpa_request;
    case MpaFrame::Kind::reply: return Input::mpa_reply;
    case MpaFrame::Kind::reject: break;
  }
  return Input::mpa_reject;
}

}  // namespace

Step Node::handle(Input input, Time now) { return handle(input, ConnParam{}, now); }

Step Node::handle(Input input, const ConnParam& offer, Time now) {
  context_.now = now;
  context_.new_offer = &offer;
  Step step{.input = input, .from = state()};
  context_.step = &step;
  machine_.process(input);
  context_.new_offer = nullptr;
  context_.step = nullptr;
  step.to = state_ = machine_.state();
  if (!step.row) {
    step.disposition = disposition_without_row(step.from, input).value_or(Disposition::refused);
  }
  return step;
}

Step Node::handle_link_error(int error, Time now) {
  context_.link_error = error;
  return handle(Input::link_error, now);
}

Step Node::handle_data(Bytes& data, Time now) {
  if (!awaits_frame()) return handle(Input::data, now);
  context_.reader.read(data);
  return handle(input_for(context_.reader), now);
}

void Node::restart_timer(Time now) {
  context_.now = now;
  context_.enter(state());
}

bool Node::awaits_frame() const {
  return state() == State::established || state() == State::mpareq_sent;
}

}  // namespace iwarp::cm
